"""Asking an endpoint a few saved questions again, since other weights can come to stand behind its name."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from audio_interference.conditions.kinds import Generated
from audio_interference.engines.interface import Engine
from audio_interference.inference.mitigating import stopping
from audio_interference.inference.planning import Run
from audio_interference.inference.requesting import prepare
from audio_interference.provenance.reproduction import Signs, Witness, examine, signs_of
from audio_interference.requests.request import Request
from audio_interference.results.record import RunRecord
from audio_interference.results.saved import answered_rows
from audio_interference.storage.jsonl import Row
from audio_interference.tasks.seeds import derive_seed
from audio_interference.terminal import say, warn
from audio_interference.terminal.errors import ModelUnavailableError, shorten
from audio_interference.terminal.secrets import hide

_ROWS_CONSIDERED = 256  # from the start of each file, since a dataset's clips are read from its start
_WITH_AUDIO_FOR_ONE_WITHOUT = 3  # tuning may change only how a model hears


class _Asked(NamedTuple):
    request: Request
    row: Row


class SavedAnswers(NamedTuple):
    path: Path
    record: RunRecord
    run: Run | None = None  # where this command has its questions and clips at hand


def contradiction(saved: Sequence[SavedAnswers], engine: Engine, ignore_names: bool) -> str | None:
    """In words, what shows that the engine is not the model that gave these answers."""
    names: list[str] = []
    failures: list[str] = []

    def ask(questions: Sequence[_Asked]) -> list[Signs | None]:
        requests = [replace(each.request, id=f"{each.row['id']}#{number}") for number, each in enumerate(questions)]
        replies = {reply.id: reply for reply in engine.generate(iter(requests))}
        names.extend(hide(reply.served_model) for reply in replies.values() if reply.served_model)
        failures.extend(reply.error for reply in replies.values() if reply.error)
        return [
            None if reply.error else signs_of(question.row, hide(reply.text), reply.finish_reason)
            for question, reply in zip(questions, (replies[request.id] for request in requests), strict=True)
        ]

    say(f"Asking a few saved questions again, to see that {saved[0].record.model.id} is still the same model ...")
    with stopping(*(each.run.settings.mitigation for each in saved if each.run)):
        testimony = examine(_witnesses(saved), ask)
    if failures and not testimony.asked:
        raise ModelUnavailableError(f"the server failed on questions that it has answered: {shorten(failures[0], 400)}")
    earlier = [name for each in saved for name in each.record.model.served_models]
    if earlier and not ignore_names and (name := next((name for name in names if name not in earlier), None)):
        return f"the server now answers as {name}, and they came from {earlier[-1]}"
    if testimony.is_another_model:
        return f"of {testimony.asked} that were asked again, {testimony.changed} got another reply each time"
    return None


def warn_of_unchecked_answers(model_id: str, problem: str) -> None:
    """Nothing is added to them, so they are still one model's. That server may simply be gone."""
    warn(f"the saved answers are those of what {model_id} was then. What it is now cannot be checked: {problem}")


def _witnesses(saved: Sequence[SavedAnswers]) -> Iterator[Witness[_Asked]]:
    """From all runs in turn. Greedy ones tell most."""
    saved = [each for each in saved if not each.record.settings.sampling.temperature] or saved
    with_audio = _in_turn(_witnesses_of(each) for each in saved if each.record.settings.condition.audio)
    without = _in_turn(_witnesses_of(each) for each in saved if not each.record.settings.condition.audio)
    return _in_turn([*[with_audio] * _WITH_AUDIO_FOR_ONE_WITHOUT, without])


def _in_turn(sources: Iterable[Iterator[Witness[_Asked]]]) -> Iterator[Witness[_Asked]]:
    waiting = deque(sources)
    while waiting:
        source = waiting.popleft()
        if witness := next(source, None):
            yield witness
            waiting.append(source)


def _witnesses_of(saved: SavedAnswers) -> Iterator[Witness[_Asked]]:
    rows = list(islice(answered_rows(saved.path), _ROWS_CONSIDERED))
    rows.sort(key=lambda row: derive_seed(0, "witness", saved.path.name, row["id"]))
    for row in rows:
        if request := _made_again(saved.run, row) if saved.run else _read_back(saved.record, row):
            seed = derive_seed(saved.record.settings.seed, "sampling", row["id"], 0)
            signs = signs_of(row, _first(row["response"]), _first(row.get("finish_reason")))
            yield Witness(_Asked(replace(request, seed=seed), row), signs)


def _first(samples: Any) -> Any:
    return samples[0] if isinstance(samples, list) else samples


def _made_again(run: Run, row: Row) -> Request | None:
    for question in run.stimuli.questions:
        if question.id == row["id"]:
            run.stimuli.prepare([question])
            return prepare(run, question)[1]
    return None


def _read_back(record: RunRecord, row: Row) -> Request | None:
    """None unless the row itself tells all that the model got."""
    settings, audio = record.settings, None
    if row.get("mitigated_clip") in ("changed", "added"):
        return None
    if row.get("clip") and row.get("mitigated_clip") != "dropped":
        if not isinstance(settings.condition, Generated):
            return None
        audio = settings.condition.clips(settings.seed).make(row["id"])
    return Request(id=row["id"], text=row["query"], audio=audio, sampling=settings.sampling)
