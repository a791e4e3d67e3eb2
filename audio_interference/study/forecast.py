"""What `--dry_run` expects of a plan: the hours and tokens left, and the differences that it could detect."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import fmean, harmonic_mean

from audio_interference.conditions.condition import CONTROL, Role
from audio_interference.gating.power import DEFAULT_MARGIN, Hurdle, questions_to_clear
from audio_interference.results.manifest import read_manifest
from audio_interference.results.record import RunRecord, read_record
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

    def tokens(self) -> float | None:
        """For one request."""
        counts, samples = [], self.record.settings.num_samples
        step = -(-self.record.question_count // _ROWS_COUNTED)  # spread, as MMLU is sorted by subject
        with suppress(UserError, OSError):
            for _, row in islice(jsonl.read_rows(self.path, nan_as_null=True), 0, None, step):
                if type(row.get("completion_tokens")) is int:
                    counts.append((row.get("prompt_tokens") or 0) + row["completion_tokens"] / samples)
        return fmean(counts) if counts else None


def forecast(plan: Plan, folder: Path) -> Iterator[str]:
    manifest = read_manifest(folder)
    to_do = [cell for cell in plan.cells if plan.left[cell.file]]
    for model in dict.fromkeys(cell.model_folder for cell in to_do):
        finished = [each for file in files_of(model, manifest) if (each := _read_finished(folder / file))]
        cells = [cell for cell in to_do if cell.model_folder == model]
        for direct in sorted({cell.settings.direct for cell in cells}):  # one token costs far less than reasoning
            left = [(cell, plan.left[cell.file]) for cell in cells if cell.settings.direct == direct]
            alike = [each for each in finished if each.record.settings.direct == direct]
            yield f"{model}{' (direct)' if direct else ''}: {_cost(left, alike, plan.may_need_fewer)}"
    if plan.question_counts:
        yield _detectable(plan.question_counts)
        yield _for_a_release_check(plan.cells)


def _read_finished(path: Path) -> _Finished | None:
    with suppress(UserError, OSError):
        if path.is_file() and (record := read_record(path)):
            return _Finished(path, record)
    return None


def _cost(left: list[tuple[Cell, int]], finished: list[_Finished], may_need_fewer: bool) -> str:
    if not finished:
        return "no cell is finished, so its cost is unknown. A pilot with --limit shows it, and its answers are kept."
    requests = sum(questions * cell.settings.num_samples for cell, questions in left)
    # Pooled, since a run that reused most of its answers spent its time on few requests.
    timed = sum(each.record.timing.questions * each.record.settings.num_samples for each in finished)
    seconds = requests * sum(each.record.timing.seconds for each in finished) / timed if timed else None
    costs = [cost for each in finished if (cost := each.tokens()) is not None]
    tokens = requests * fmean(costs) if costs else None
    hours = "an unknown time" if seconds is None else f"about {seconds / 3600:,.2f} hours"
    spent = "an unknown number of tokens" if tokens is None else f"about {float(f'{tokens:.3g}'):,.0f} tokens"
    bound = "at most " if may_need_fewer else ""
    sentence = f"{bound}{hours} and {spent} are left, without loading, judging by {len(finished):,} finished cells."
    tried = {each.record.settings.task.source for each in finished}
    if untried := dict.fromkeys(cell.name.task for cell, _ in left if cell.settings.task.source not in tried):
        sentence += f" None of them is of {', '.join(untried)}, so this is rough."
    return sentence


def _for_a_release_check(cells: list[Cell]) -> str:
    """Accuracy is checked in each condition, and flips in each that should change nothing."""
    tasks: dict[tuple[str, str, str], set[str]] = {}
    for cell in cells:
        role = cell.settings.condition.role
        if cell.name.condition == CONTROL or (cell.settings.task.listening and role is Role.BASELINE):
            continue
        if cell.model_folder == cells[0].model_folder:
            for measure in ("accuracy", "flips") if role in (Role.DISTRACTOR, Role.PLACEBO) else ("accuracy",):
                tasks.setdefault((str(cell.file.parent), cell.name.condition, measure), set()).add(cell.name.task)
    needed = questions_to_clear([Hurdle(_USUAL_DISAGREEMENT / len(each), DEFAULT_MARGIN) for each in tasks.values()])
    return (
        f"compare.py would make {len(tasks)} checks. For two equally good models that disagree as much, passing all of "
        f"them four times in five takes about {float(f'{needed:.2g}'):,.0f} questions in each task, "
        "at its default margin."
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
