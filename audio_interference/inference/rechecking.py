"""Asking an endpoint a few saved questions again, since other weights can come to stand behind its name."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from audio_interference.conditions.condition import ClipIdentity
from audio_interference.engines.endpoint.complaints import NoAudioError
from audio_interference.engines.interface import Engine
from audio_interference.inference.direct import as_direct_answer, letters_of
from audio_interference.inference.mitigating import stopping
from audio_interference.inference.planning import Run
from audio_interference.inference.requesting import prepare
from audio_interference.provenance.reproduction import Signs, Witness, any_has_changed, examine, signs_of
from audio_interference.requests.request import Request
from audio_interference.results.record import RunRecord
from audio_interference.results.saved import answered_rows
from audio_interference.storage.jsonl import Row
from audio_interference.tasks.seeds import derive_seed
from audio_interference.terminal.errors import ModelUnavailableError, UserError, shorten
from audio_interference.terminal.messages import say, warn
from audio_interference.terminal.secrets import hide

_ROWS_CONSIDERED = 256  # from the start of each file, since a dataset's clips are read from its start
_CLIPS_READ = 48  # of a run that this command has no other use for
_WITH_AUDIO_FOR_ONE_WITHOUT = 3  # tuning may change only how a model hears


class _Asked(NamedTuple):
    request: Request
    row: Row


class SavedAnswers(NamedTuple):
    path: Path
    record: RunRecord
    run: Run | None = None  # where this command has its questions and clips at hand


class _Asker:
    """It notes what the replies say of the server."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.names: set[str] = set()
        self.outcomes: dict[bool, list[str | None]] = {False: [], True: []}  # each error or None, by whether with audio

    def __call__(self, questions: Sequence[_Asked]) -> list[Signs | None]:
        requests = [replace(each.request, id=f"{each.row['id']}#{number}") for number, each in enumerate(questions)]
        replies = {reply.id: reply for reply in self._engine.generate(iter(requests))}
        signs = []
        for question, request in zip(questions, requests, strict=True):
            reply = as_direct_answer(replies[request.id], request.letters)
            self.outcomes[request.audio is not None].append(reply.error)
            self.names |= {hide(reply.served_model)} if reply.served_model else set()
            said = hide(reply.text), reply.finish_reason, reply.option_probabilities
            signs.append(None if reply.error else signs_of(question.row, *said))
        return signs


def contradiction(saved: Sequence[SavedAnswers], engine: Engine, ignore_names: bool) -> str | None:
    """In words, what shows that the engine is not the model that gave these answers."""
    say(f"Asking a few saved questions again, to see that {saved[0].record.model.id} is still the same model ...")
    with stopping(*(each.run.settings.mitigation for each in saved if each.run)):
        try:
            testimony = examine(_witnesses(saved), ask := _Asker(engine))
        except NoAudioError as error:
            return str(error)
    failures = [shorten(errors[0], 400) for errors in ask.outcomes.values() if errors and all(errors)]
    if failures and not testimony.asked:
        raise ModelUnavailableError(f"the server failed on questions that it has answered: {failures[0]}")
    if failures and len(ask.outcomes[True]) > 1 and all(ask.outcomes[True]):
        return f"the server answers text, and now fails on their audio ({failures[-1]})"
    if testimony.is_another_model:
        return f"of {testimony.asked} that were asked again, {testimony.changed} got another reply each time"
    earlier = [name for each in saved for name in each.record.model.served_models]
    if earlier and not ignore_names and (names := sorted(ask.names - set(earlier))):
        return (
            f"the server now answers as {names[0]}, and they came from {earlier[-1]}. "
            "If those are two names of one model, pass --ignore_edits"
        )
    return None


def repeats_all(saved: Sequence[SavedAnswers], engine: Engine) -> bool:
    """Whether not one of many saved answers has changed, which even a close relative would show."""
    return not any_has_changed(_witnesses(saved), _Asker(engine))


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
    # With more context, the same model finishes an answer that its server cut.
    rows = [row for row in islice(answered_rows(saved.path), _ROWS_CONSIDERED) if not row.get("cut_by_server")]
    rows.sort(key=lambda row: derive_seed(0, "witness", saved.path.name, row["id"]))
    for request, row in _made_again(saved.run, rows) if saved.run else _read_back(saved.record, rows):
        seed = derive_seed(saved.record.settings.seed, "sampling", row["id"], 0)
        signs = signs_of(
            row, _first(row["response"]), _first(row.get("finish_reason")), row.get("option_probabilities")
        )
        # With the cap that it had: under a higher one, the same model finishes an answer that was cut.
        yield Witness(_Asked(replace(request, seed=seed, sampling=saved.record.settings.sampling), row), signs)


def _first(samples: Any) -> Any:
    return samples[0] if isinstance(samples, list) else samples


def _made_again(run: Run, rows: list[Row]) -> Iterator[_Asked]:
    questions = {question.id: question for question in run.stimuli.questions}
    for row in rows:
        if question := questions.get(row["id"]):
            run.stimuli.prepare([question])
            if request := prepare(run, question)[1]:
                yield _Asked(request, row)


def _read_back(record: RunRecord, rows: list[Row]) -> Iterator[_Asked]:
    """Those whose row tells all that the model got, with a clip that can still be found."""
    settings = record.settings
    usable = [row for row in rows if row.get("mitigated_clip") not in ("changed", "added")]
    with_clips = [row for row in usable if row.get("clip") and row.get("mitigated_clip") != "dropped"][:_CLIPS_READ]
    heard = [(row["id"], ClipIdentity(row["clip"], row["clip_fingerprint"])) for row in with_clips]
    clips = {}
    with suppress(UserError, OSError):
        for clip, samples, *_ in settings.condition.replay(heard, settings.task, settings.seed) if heard else ():
            clips[clip.fingerprint] = samples
    for row in usable:
        is_silent = not row.get("clip") or row.get("mitigated_clip") == "dropped"
        if is_silent or row["clip_fingerprint"] in clips:
            audio = None if is_silent else clips[row["clip_fingerprint"]]
            letters = letters_of(row["choices"]) if settings.direct else ""
            yield _Asked(Request(id=row["id"], text=row["query"], audio=audio, letters=letters), row)
