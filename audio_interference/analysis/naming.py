"""The names that runs get in the report, so that different things never share one."""

from collections import Counter
from collections.abc import Callable, Container, Iterator
from dataclasses import replace
from itertools import permutations
from pathlib import Path

from audio_interference.analysis.grouping import grouped
from audio_interference.analysis.listed_run import ListedRun
from audio_interference.conditions.condition import TEXT_ONLY, Condition
from audio_interference.provenance.differences import Differences, between_runs, what_makes_another_model
from audio_interference.results.description import PAPERS_CONDITIONS
from audio_interference.results.folder_names import decoding_folder
from audio_interference.results.manifest import CellName
from audio_interference.results.record import RunRecord
from audio_interference.results.settings import DECODING, PER_CELL
from audio_interference.tasks.benchmarks import BENCHMARKS
from audio_interference.tasks.task import Listening
from audio_interference.terminal.errors import shorten

_Differ = Callable[[RunRecord, RunRecord], Differences]


def name_unplanned(path: Path, folder: Path, record: RunRecord | None) -> CellName:
    """For a file that no sweep here planned: by its record, or else by the paper's <model>/<split>_<task>.jsonl."""
    place = path.parent
    if record and place != folder and _is_a_decodings_folder(place.name, record):
        place = place.parent
    model = place.relative_to(folder).as_posix() if place != folder else folder.resolve().name
    if record:
        return CellName(model, record.settings.task.name, record.settings.condition.brief)
    stem = _stem(path)
    # The shortest sibling that ends this name is the baseline: gsm8k, for noise_30s_gsm8k beside 30s_gsm8k.
    tasks = sorted(map(_stem, path.parent.glob("*.jsonl*")), key=len)
    has_audio_word = any(word in PAPERS_CONDITIONS for word in stem.split("_"))
    if has_audio_word or not any(name.endswith(f"_{stem}") for name in tasks):
        tasks += BENCHMARKS
    task = next((task for task in tasks if stem.endswith(f"_{task}")), stem)
    return CellName(model, task, stem.removesuffix(task).removesuffix("_") or str(TEXT_ONLY))


def _is_a_decodings_folder(name: str, record: RunRecord) -> bool:
    made = record.settings
    temperatures = None, made.sampling.temperature
    return any(name == decoding_folder(made.direct, made.mitigation, each, made.repeats) for each in temperatures)


def _stem(path: Path) -> str:
    return path.name.removesuffix(".gz").removesuffix(".jsonl")


def with_distinct_names(runs: list[ListedRun], planned: Container[str]) -> list[ListedRun]:
    runs = _tell_direct_runs_apart(_name_tasks_alike(runs, planned))
    # One folder may hold several checkpoints or token limits. No mean, curve or gain may mix them.
    runs = _tell_variants_apart(runs, lambda run: run.model, _unlike_models)
    runs = _tell_variants_apart(runs, lambda run: (run.model, run.task), _unlike_within_a_task)
    return _mark_namesakes(_tell_repeats_apart(runs))


def _name_tasks_alike(runs: list[ListedRun], planned: Container[str]) -> list[ListedRun]:
    """The same questions under two names are one task."""
    names: dict[tuple[str, Listening | None], str] = {}
    named = []
    for run in runs:
        task = run.task
        if run.file not in planned and (digest := run.description.questions_digest):
            task = names.setdefault((digest, run.description.listening), task)
        named.append(replace(run, task=task))
    return named


def _tell_direct_runs_apart(runs: list[ListedRun]) -> list[ListedRun]:
    """They are another measurement, so beside reasoned runs they count as another model."""
    if all(run.description.direct for run in runs if run.description.record):
        return runs
    return [replace(run, model=f"{run.model} (direct)") if run.description.direct else run for run in runs]


def _unlike_models(one: RunRecord, other: RunRecord) -> Differences:
    return what_makes_another_model(one.model, other.model)


def _unlike_within_a_task(one: RunRecord, other: RunRecord) -> Differences:
    return {name: values for name, values in between_runs(one, other).items() if name not in PER_CELL | DECODING}


def _tell_variants_apart(
    runs: list[ListedRun], key: Callable[[ListedRun], object], differences: _Differ
) -> list[ListedRun]:
    """Among the runs of one key, add to the model's name what sets each run's kind apart."""
    records = {run: record for run in runs if (record := run.description.record)}
    suffixes: dict[ListedRun, str] = {}
    for group in grouped(records, key).values():
        kinds: list[list[ListedRun]] = []
        for run in group:
            for kind in kinds:
                if not any(differences(records[run], records[other]) for other in kind):
                    kind.append(run)
                    break
            else:
                kinds.append([run])
        if len(kinds) > 1:
            for kind, suffix in zip(kinds, _suffixes([records[kind[-1]] for kind in kinds], differences), strict=True):
                suffixes |= dict.fromkeys(kind, suffix)
    return [replace(run, model=run.model + suffixes.get(run, "")) for run in runs]


def _suffixes(kinds: list[RunRecord], differences: _Differ) -> Iterator[str]:
    values: dict[str, dict[int, str]] = {}  # by what differs, and then by the kind's number
    for (number, one), (_, other) in permutations(enumerate(kinds), 2):
        for name, (value, _) in differences(one, other).items():
            values.setdefault(name, {})[number] = str(value)
    for number in range(len(kinds)):
        marks = [f" ({name} {_brief(values[name], number)})" for name in sorted(values) if number in values[name]]
        yield "".join(marks) or f" (#{number + 1})"


def _brief(values: dict[int, str], number: int) -> str:
    distinct = list(dict.fromkeys(values.values()))
    short = [shorten(value.rstrip("/").rpartition("/")[2], 30) for value in distinct]
    place = distinct.index(values[number])
    return short[place] if len(set(short)) == len(distinct) else f"#{place + 1}"


def _tell_repeats_apart(runs: list[ListedRun]) -> list[ListedRun]:
    """Runs with audio that differ in nothing else, such as those of several seeds, go by their files."""

    def names(run: ListedRun) -> tuple[object, ...]:
        made = run.description
        return run.model, run.task, run.condition, made.temperature, made.mitigation, made.repeats

    counts, named = Counter(map(names, runs)), []
    for run in runs:
        is_repeated = counts[names(run)] > 1 and not run.description.text_only
        named.append(replace(run, condition=f"{run.condition} ({_stem(run.description.path)})") if is_repeated else run)
    return named


def _mark_namesakes(runs: list[ListedRun]) -> list[ListedRun]:
    conditions: dict[tuple[str, str], set[Condition]] = {}
    for run in runs:
        conditions.setdefault((run.model, run.label), set()).add(run.description.condition)
    return [replace(run, has_namesake=len(conditions[run.model, run.label]) > 1) for run in runs]
