"""Finding a folder's result files, naming them, and giving each its baseline and control."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from audio_interference.audio.conditions import Condition, parse_condition
from audio_interference.errors import UserError, shorten
from audio_interference.grouping import grouped
from audio_interference.results.journal import journal_path
from audio_interference.results.manifest import CONTROL, TEXT_ONLY, CellName, read_manifest
from audio_interference.results.names import task_name
from audio_interference.results.record import PER_CELL, RunRecord, differences, read_record

_PAPER_TASKS = ("arc_challenge", "gsm8k", "mmlu", "arc")
_AUDIO_WORDS = {"silence", "noise", "fsd"}
_MITIGATION_WORDS = {"prompt", "mitigate", "mitigated", "scs"}  # in the name of a file without a record
DECODING = ("temperature", "num_samples", "mitigate_prompt")


@dataclass(eq=False)
class ResultFile:
    path: Path
    file: str  # within the folder
    model: str
    task: str
    condition: str
    record: RunRecord | None
    baseline: "ResultFile | None" = None
    control: "ResultFile | None" = None

    @property
    def settings(self) -> dict[str, Any]:
        return self.record.settings if self.record else {}

    @property
    def text_only(self) -> bool:
        return not self.settings.get("audio") if self.record else not self.words - _MITIGATION_WORDS - {CONTROL}

    @property
    def words(self) -> set[str]:
        return set(self.condition.removeprefix(TEXT_ONLY).split("_")) - {""}

    @property
    def audio(self) -> Any:
        """Equal for equal conditions, however they were spelt."""
        return self.settings["task_split"] if self.record else self.words - _MITIGATION_WORDS

    @property
    def generated(self) -> Condition | None:
        return _generated(self.settings)


def _generated(settings: dict[str, Any]) -> Condition | None:
    """The condition, unless the clips came from a dataset."""
    audio = settings.get("audio")
    return parse_condition(str(settings.get("task_split"))) if audio and not audio.startswith("split ") else None


@dataclass
class Inventory:
    files: list[ResultFile] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)  # what is missing or unusable, in words


def take_inventory(folder: Path) -> Inventory:
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Give --input_dir the folder that holds the results")
    planned = read_manifest(folder).cells
    found = sorted(_walk(folder))
    present = [file for file in found if file.endswith((".jsonl", ".jsonl.gz"))]
    started = [file.removesuffix(".partial") for file in found if file.endswith(".jsonl.partial")]
    inventory = Inventory()
    for file in dict.fromkeys([*planned, *sorted(present + started)]):
        path = folder / file
        packed_twin = file.endswith(".gz") and file.removesuffix(".gz") in present
        if packed_twin or (file not in present and f"{file}.gz" in present):
            continue
        if not path.is_file():
            inventory.gaps.append(f"{file} is {'unfinished' if file in started else 'missing: it has not been run'}.")
            continue
        if journal_path(path).exists():
            inventory.gaps.append(f"{file} is from an earlier run: a later one at this path is unfinished.")
        try:
            record = read_record(path)
        except UserError as error:
            inventory.gaps.append(f"{file} is left out: {error}.")
            continue
        name = planned.get(file.removesuffix(".gz")) or _name(path, folder, record)
        inventory.files.append(ResultFile(path, file, name.model, name.task, name.condition, record))
    _name_tasks_alike([file for file in inventory.files if file.file not in planned])
    _tell_variants_apart(inventory.files)
    _link(inventory)
    return inventory


def _walk(folder: Path) -> Iterator[str]:
    """Through links, as to a model's folder on another disk, but each folder once."""
    seen = set()
    for place, folders, files in os.walk(folder, followlinks=True):
        if (real := Path(place).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (_relative(Path(place, name), folder) for name in files if not name.startswith("."))


def _relative(path: Path, folder: Path) -> str:
    return path.relative_to(folder).as_posix()


def _stem(path: Path) -> str:
    return path.name.removesuffix(".gz").removesuffix(".jsonl")


def _name(path: Path, folder: Path, record: RunRecord | None) -> CellName:
    """For a file that no sweep here planned: by its record, or else by the paper's <model>/<split>_<task>.jsonl."""
    model = _relative(path.parent, folder) if path.parent != folder else folder.resolve().name
    if record:
        settings, condition = record.settings, _generated(record.settings)
        split = condition.spell(defaults=False) if condition else str(settings.get("task_split"))
        return CellName(model, task_name(str(settings.get("task_id"))), split if settings.get("audio") else TEXT_ONLY)
    stem = _stem(path)
    # The shortest sibling that ends this name is the baseline: gsm8k, for noise_30s_gsm8k beside 30s_gsm8k.
    siblings = sorted(map(_stem, path.parent.glob("*.jsonl*")), key=len)
    is_baseline = any(name.endswith(f"_{stem}") for name in siblings) and not _AUDIO_WORDS & set(stem.split("_"))
    task = next(
        (task for task in [*siblings, *([] if is_baseline else _PAPER_TASKS)] if stem.endswith(f"_{task}")), stem
    )
    return CellName(model, task, stem.removesuffix(task).removesuffix("_") or TEXT_ONLY)


def _name_tasks_alike(files: list[ResultFile]) -> None:
    """The same questions under two names are one task."""
    names: dict[str, str] = {}
    for file in files:
        if "questions" in file.settings:
            file.task = names.setdefault(file.settings["questions"], file.task)


def _tell_variants_apart(files: list[ResultFile]) -> None:
    """One folder may hold several checkpoints or limits. No curve or gain may mix them."""
    recorded = (file for file in files if file.record)
    for group in grouped(recorded, lambda file: (file.model, file.task)).values():
        varying = {name for file in group for name in differences(group[0].settings, file.settings)}
        for name in sorted(varying - PER_CELL - set(DECODING)):
            values = list(dict.fromkeys(str(file.settings.get(name)) for file in group))
            short = [shorten(value.rstrip("/").rpartition("/")[2], 30) for value in values]
            for file in group:
                index = values.index(str(file.settings.get(name)))
                file.model += f" ({name} {short[index] if len(set(short)) == len(values) else f'#{index + 1}'})"


def _cautions(file: ResultFile, baseline: ResultFile) -> Iterator[str]:
    if file.record and baseline.record:
        if file.record.script_digest != baseline.record.script_digest:
            yield f"{file.file}: the model script was edited between this run and its baseline."
        if file.settings.get("temperature") and file.settings.get("seed") != baseline.settings.get("seed"):
            yield f"{file.file} is sampled with another seed than its baseline, which adds flips."


def _comparable(file: ResultFile, other: ResultFile) -> bool:
    if (file.model, file.task) != (other.model, other.task):
        return False
    if not (file.record and other.record):
        return file.path.parent == other.path.parent and other.words - {CONTROL} <= file.words
    return differences(file.settings, other.settings).keys() <= PER_CELL


def _link(inventory: Inventory) -> None:
    text_runs = [file for file in inventory.files if file.text_only]
    for file in inventory.files:
        if file.text_only:
            continue

        def likeness(other: ResultFile, file: ResultFile = file) -> list[int]:
            same = [other.settings.get(name) == file.settings.get(name) for name in ("questions", "seed")]
            return [
                *same,
                other.path.parent == file.path.parent,
                len(other.words & _MITIGATION_WORDS),
                other.condition == TEXT_ONLY,
            ]

        candidates = sorted((other for other in text_runs if _comparable(file, other)), key=likeness, reverse=True)
        file.baseline = next((other for other in candidates if CONTROL not in other.words), None)
        if not file.baseline:
            inventory.gaps.append(f"{file.file} has no text-only run with its settings, so only its accuracy is given.")
            continue
        inventory.gaps.extend(_cautions(file, file.baseline))
        used_seeds = {run.settings["seed"] for run in (file, file.baseline) if "seed" in run.settings}
        others = (other for other in candidates if other is not file.baseline)
        file.control = next(
            (
                run
                for run in others
                if (run.settings.get("seed") not in used_seeds if run.record else CONTROL in run.words)
            ),
            None,
        )
    baselines, controls = {file.baseline for file in inventory.files}, {file.control for file in inventory.files}
    for file in text_runs:
        if file in controls - baselines:
            file.condition = CONTROL

    def names(file: ResultFile) -> tuple[Any, ...]:
        decoding = (file.settings.get(name) for name in DECODING)
        return file.model, file.task, file.condition, *decoding

    repeated = Counter(map(names, inventory.files))
    for file in [file for file in inventory.files if repeated[names(file)] > 1 and not file.text_only]:
        file.condition += f" ({_stem(file.path)})"
