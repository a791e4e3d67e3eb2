"""Finding a folder's result files, naming them, and giving each its baseline and control."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from audio_interference.audio.conditions import Condition, parse_condition
from audio_interference.errors import UserError
from audio_interference.results.journal import journal_path
from audio_interference.results.manifest import CONTROL, TEXT_ONLY, CellName, read_manifest
from audio_interference.results.names import task_name
from audio_interference.results.record import RunRecord, differences, read_record

_PAPER_TASKS = ("arc_challenge", "gsm8k", "mmlu", "arc")
_MAY_DIFFER = {"task_id", "questions", "task_type", "task_split", "audio", "seed"}  # from a run's baseline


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
        return not self.settings.get("audio") if self.record else self.condition in (TEXT_ONLY, CONTROL)

    @property
    def generated(self) -> Condition | None:
        """The condition, unless the clips came from a dataset."""
        audio = self.settings.get("audio")
        return parse_condition(self.settings["task_split"]) if audio and not audio.startswith("split ") else None


@dataclass
class Inventory:
    files: list[ResultFile] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)  # what is missing or unusable, in words


def take_inventory(folder: Path) -> Inventory:
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Give --input_dir the folder that holds the results")
    planned = read_manifest(folder)
    present = [_relative(path, folder) for pattern in ("*.jsonl", "*.jsonl.gz") for path in folder.rglob(pattern)]
    started = [_relative(path, folder).removesuffix(".partial") for path in folder.rglob("*.jsonl.partial")]
    inventory = Inventory()
    for file in dict.fromkeys([*planned, *sorted(present + started)]):
        path = folder / file
        if any(part.startswith(".") for part in Path(file).parts):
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
        name = planned.get(file) or _name(path, folder, record)
        inventory.files.append(ResultFile(path, file, name.model, name.task, name.condition, record))
    _tell_models_apart(inventory.files)
    _link(inventory)
    return inventory


def _relative(path: Path, folder: Path) -> str:
    return path.relative_to(folder).as_posix()


def _stem(path: Path) -> str:
    return path.name.removesuffix(".gz").removesuffix(".jsonl")


def _name(path: Path, folder: Path, record: RunRecord | None) -> CellName:
    """For a file that no sweep here planned: by its record, or else by the paper's <model>/<split>_<task>.jsonl."""
    model = _relative(path.parent, folder) if path.parent != folder else folder.resolve().name
    if record:
        split, audio = str(record.settings.get("task_split")), record.settings.get("audio")
        if audio and not audio.startswith("split "):
            split = parse_condition(split).spell(defaults=False)
        return CellName(model, task_name(str(record.settings.get("task_id"))), split if audio else TEXT_ONLY)
    stem = _stem(path)
    # The shortest sibling that ends this name is the baseline: gsm8k, for noise_30s_gsm8k beside 30s_gsm8k.
    siblings = sorted(map(_stem, path.parent.glob("*.jsonl*")), key=len)
    task = next((task for task in [*siblings, *_PAPER_TASKS] if stem.endswith(f"_{task}")), stem)
    return CellName(model, task, stem.removesuffix(task).removesuffix("_") or TEXT_ONLY)


def _tell_models_apart(files: list[ResultFile]) -> None:
    identities: dict[str, dict[Any, str]] = {}
    for file in files:
        if file.record:
            model_id = str(file.settings.get("model_id"))
            identity = file.settings.get("script"), file.settings.get("model_revision") or model_id
            identities.setdefault(file.model, {}).setdefault(identity, model_id)
    for file in files:
        if file.record and len(identities[file.model]) > 1:
            file.model += f" ({file.settings.get('script')}, {Path(str(file.settings.get('model_id'))).name})"


def _comparable(file: ResultFile, other: ResultFile) -> bool:
    if (file.model, file.task) != (other.model, other.task):
        return False
    if not (file.record and other.record):
        return file.path.parent == other.path.parent
    return differences(file.settings, other.settings).keys() <= _MAY_DIFFER


def _link(inventory: Inventory) -> None:
    text_runs = [file for file in inventory.files if file.text_only]
    for file in inventory.files:
        if file.text_only:
            continue

        def likeness(other: ResultFile, file: ResultFile = file) -> list[bool]:
            same = [other.settings.get(name) == file.settings.get(name) for name in ("questions", "seed")]
            return [*same, other.path.parent == file.path.parent, other.condition == TEXT_ONLY]

        candidates = sorted((other for other in text_runs if _comparable(file, other)), key=likeness, reverse=True)
        file.baseline = next((other for other in candidates if other.condition != CONTROL), None)
        if not file.baseline:
            inventory.gaps.append(f"{file.file} has no text-only run with its settings, so only its accuracy is given.")
            continue
        used_seeds = {run.settings["seed"] for run in (file, file.baseline) if "seed" in run.settings}
        others = (other for other in candidates if other is not file.baseline)
        file.control = next(
            (
                run
                for run in others
                if (run.settings.get("seed") not in used_seeds if run.record else run.condition == CONTROL)
            ),
            None,
        )
    baselines, controls = {file.baseline for file in inventory.files}, {file.control for file in inventory.files}
    for file in text_runs:
        if file in controls - baselines:
            file.condition = CONTROL

    def names(file: ResultFile) -> tuple[Any, ...]:
        decoding = (file.settings.get(name) for name in ("temperature", "num_samples", "mitigate_prompt"))
        return file.model, file.task, file.condition, *decoding

    repeated = Counter(map(names, inventory.files))
    for file in [file for file in inventory.files if repeated[names(file)] > 1 and not file.text_only]:
        file.condition += f" ({_stem(file.path)})"
