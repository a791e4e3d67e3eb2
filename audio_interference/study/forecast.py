"""What `--dry_run` expects of a plan: the hours and tokens left, and the differences that it could detect."""

import functools
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import fmean, harmonic_mean

from audio_interference.results.manifest import read_manifest
from audio_interference.results.record import RunRecord, read_record
from audio_interference.results.settings import RunSettings
from audio_interference.scoring.statistics import detectable_difference
from audio_interference.storage import jsonl
from audio_interference.study.cells import Cell
from audio_interference.study.model_folders import files_of
from audio_interference.study.plan import Plan
from audio_interference.terminal.errors import UserError

_ROWS_COUNTED = 500  # of each finished cell
_USUAL_DISAGREEMENT = 0.1  # about the paper's influence rates


@dataclass(frozen=True)
class _Finished:
    path: Path
    record: RunRecord

    @property
    def settings(self) -> RunSettings:
        return self.record.settings

    def seconds(self, samples: int) -> float | None:
        """For one question with this many samples, here and below."""
        timing = self.record.timing
        return timing.seconds / timing.questions * samples / self.settings.num_samples if timing.questions else None

    def tokens(self, samples: int) -> float | None:
        if not (counts := self._token_counts):
            return None
        return fmean(prompt + completion * samples / self.settings.num_samples for prompt, completion in counts)

    @functools.cached_property
    def _token_counts(self) -> list[tuple[int, int]]:
        with suppress(UserError, OSError):
            step = -(-self.record.question_count // _ROWS_COUNTED)  # spread, as MMLU is sorted by subject
            rows = (row for _, row in islice(jsonl.read_rows(self.path, nan_as_null=True), 0, None, step))
            counted = (row for row in rows if type(row.get("completion_tokens")) is int)
            return [(row.get("prompt_tokens") or 0, row["completion_tokens"]) for row in counted]
        return []


def forecast(plan: Plan, folder: Path) -> Iterator[str]:
    manifest = read_manifest(folder)
    to_do = [cell for cell in plan.cells if plan.left[cell.file]]
    for model in dict.fromkeys(cell.model_folder for cell in to_do):
        finished = [each for file in files_of(model, manifest) if (each := _read_finished(folder / file))]
        left = [(cell, plan.left[cell.file]) for cell in to_do if cell.model_folder == model]
        yield f"{model}: {_cost(left, finished)}"
    if plan.question_counts:
        yield _detectable(plan.question_counts)


def _read_finished(path: Path) -> _Finished | None:
    with suppress(UserError, OSError):
        if path.is_file() and (record := read_record(path)):
            return _Finished(path, record)
    return None


def _cost(left: list[tuple[Cell, int]], finished: list[_Finished]) -> str:
    if not finished:
        return "no cell is finished, so its cost is unknown. A pilot with --limit shows it, and its answers are kept."
    seconds, tokens = _total(left, finished, _Finished.seconds), _total(left, finished, _Finished.tokens)
    hours = "an unknown time" if seconds is None else f"about {seconds / 3600:,.2f} hours"
    spent = "an unknown number of tokens" if tokens is None else f"about {float(f'{tokens:.3g}'):,.0f} tokens"
    sentence = f"{hours} and {spent} are left, without loading, judging by {len(finished):,} finished cells."
    tried = {each.settings.task.source for each in finished}
    if untried := dict.fromkeys(cell.name.task for cell, _ in left if cell.settings.task.source not in tried):
        sentence += f" None of them is of {', '.join(untried)}, so this is rough."
    return sentence


def _total(
    left: list[tuple[Cell, int]], finished: list[_Finished], cost: Callable[[_Finished, int], float | None]
) -> float | None:
    """Each cell costs what the finished cell that is most like it did."""
    total = 0.0
    for cell, questions in left:
        likest_first = sorted(finished, key=functools.partial(_likeness, cell.settings), reverse=True)
        costs = (cost(each, cell.settings.num_samples) for each in likest_first)
        if (known := next((each for each in costs if each is not None), None)) is None:
            return None
        total += known * questions
    return total


def _likeness(planned: RunSettings, finished: _Finished) -> tuple[bool, ...]:
    """The most telling sign first."""
    other = finished.settings
    return (
        planned.task.source == other.task.source,
        planned.early_stop == other.early_stop,
        planned.condition.role == other.condition.role,
        planned.num_samples == other.num_samples,
        planned.mitigation == other.mitigation,
        planned.condition == other.condition,
        planned.sampling == other.sampling,
    )


def _detectable(question_counts: dict[str, int]) -> str:
    def points(questions: float) -> str:
        return f"{100 * detectable_difference(_USUAL_DISAGREEMENT, round(questions), 1):.1f} points"

    parts = [f"{points(count)} on {task} ({count:,} questions)" for task, count in question_counts.items()]
    if len(parts) > 1:
        parts.append(f"{points(len(parts) * harmonic_mean(list(question_counts.values())))} pooled over the tasks")
    return (
        f"One comparison would detect a difference in accuracy or flips of about {', '.join(parts)}. "
        f"That is at 80% power, if the two sides disagree on {_USUAL_DISAGREEMENT:.0%} of the questions, "
        "or on more where the difference itself is larger."
    )
