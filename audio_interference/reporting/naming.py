"""The names that runs get in the report, so that different things never share one."""

from collections.abc import Callable
from itertools import permutations
from pathlib import Path

from audio_interference.conditions.condition import TEXT_ONLY
from audio_interference.conditions.spelling import Spelt
from audio_interference.provenance.differences import Differences, between_runs, what_makes_another_model
from audio_interference.reporting.grouping import grouped
from audio_interference.reporting.listing import ListedRun
from audio_interference.results.description import PAPERS_CONDITIONS
from audio_interference.results.manifest import CellName
from audio_interference.results.record import RunRecord
from audio_interference.results.settings import DECODING, PER_CELL
from audio_interference.tasks.benchmarks import BENCHMARKS
from audio_interference.tasks.task import Listening
from audio_interference.terminal.errors import shorten


def name_unplanned(path: Path, folder: Path, record: RunRecord | None) -> CellName:
    """For a file that no sweep here planned: by its record, or else by the paper's <model>/<split>_<task>.jsonl."""
    model = path.parent.relative_to(folder).as_posix() if path.parent != folder else folder.resolve().name
    if record:
        condition = record.settings.condition
        spelling = condition.brief if isinstance(condition, Spelt) else str(condition)
        return CellName(model, record.settings.task.name, spelling)
    stem = _stem(path)
    # The shortest sibling that ends this name is the baseline: gsm8k, for noise_30s_gsm8k beside 30s_gsm8k.
    tasks = sorted(map(_stem, path.parent.glob("*.jsonl*")), key=len)
    has_audio_word = any(word in PAPERS_CONDITIONS for word in stem.split("_"))
    if has_audio_word or not any(name.endswith(f"_{stem}") for name in tasks):
        tasks += BENCHMARKS
    task = next((task for task in tasks if stem.endswith(f"_{task}")), stem)
    return CellName(model, task, stem.removesuffix(task).removesuffix("_") or str(TEXT_ONLY))


def _stem(path: Path) -> str:
    return path.name.removesuffix(".gz").removesuffix(".jsonl")


def name_tasks_alike(runs: list[ListedRun]) -> None:
    """The same questions under two names are one task."""
    names: dict[tuple[str, Listening | None], str] = {}
    for run in runs:
        if digest := run.description.questions_digest:
            run.task = names.setdefault((digest, run.description.listening), run.task)


def tell_variants_apart(runs: list[ListedRun]) -> None:
    """One folder may hold several checkpoints or limits. No mean, curve or gain may mix them."""
    records = {run: record for run in runs if (record := run.description.record)}
    for group in grouped(records, lambda run: run.model).values():
        _name_kinds(group, lambda one, other: what_makes_another_model(records[one].model, records[other].model))
    for group in grouped(records, lambda run: (run.model, run.task)).values():
        _name_kinds(group, lambda one, other: _unlike_within_a_task(records[one], records[other]))


def _unlike_within_a_task(one: RunRecord, other: RunRecord) -> Differences:
    return {name: values for name, values in between_runs(one, other).items() if name not in PER_CELL | DECODING}


def _name_kinds(runs: list[ListedRun], differences: Callable[[ListedRun, ListedRun], Differences]) -> None:
    """Add to the model's name what sets each run's kind apart."""
    kinds: list[list[ListedRun]] = []
    for run in runs:
        alike = next((kind for kind in kinds if not any(differences(run, other) for other in kind)), None)
        if alike is None:
            kinds.append(alike := [])
        alike.append(run)
    values: dict[str, dict[int, str]] = {}  # by what differs, and then by the kind's number
    for (number, one), (_, other) in permutations(enumerate(kinds), 2):
        for name, (value, _) in differences(one[-1], other[-1]).items():
            values.setdefault(name, {})[number] = str(value)
    for number, kind in enumerate(kinds):
        marks = [f" ({name} {_brief(values[name], number)})" for name in sorted(values) if number in values[name]]
        for run in kind:
            run.model += "".join(marks) or (f" (#{number + 1})" if len(kinds) > 1 else "")


def _brief(values: dict[int, str], number: int) -> str:
    distinct = list(dict.fromkeys(values.values()))
    short = [shorten(value.rstrip("/").rpartition("/")[2], 30) for value in distinct]
    place = distinct.index(values[number])
    return short[place] if len(set(short)) == len(distinct) else f"#{place + 1}"


def tell_repeats_apart(runs: list[ListedRun]) -> None:
    """Runs with audio that differ in nothing else, such as those of several seeds, go by their files."""

    def names(run: ListedRun) -> tuple[object, ...]:
        return (
            run.model,
            run.task,
            run.condition,
            run.description.temperature,
            run.description.mitigation,
            run.description.repeats,
        )

    for group in grouped(runs, names).values():
        for run in group:
            if len(group) > 1 and not run.description.text_only:
                run.condition += f" ({_stem(run.description.path)})"
    for group in grouped(runs, lambda run: (run.model, run.label)).values():
        for run in group:
            run.has_namesake = len({other.description.condition for other in group}) > 1
