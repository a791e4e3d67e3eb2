"""Expanding grids into cells: one model, one run's settings and one result file each."""

from argparse import Namespace
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path, PurePosixPath

from audio_interference.conditions.condition import CONTROL, TEXT_ONLY, Condition
from audio_interference.conditions.kinds import DatasetSplit
from audio_interference.conditions.materials import Materials
from audio_interference.inference.loading import ChosenModel
from audio_interference.requests.mitigations import PROMPT, Mitigation
from audio_interference.requests.request import Sampling
from audio_interference.results.manifest import CellName, Manifest
from audio_interference.results.settings import RunSettings
from audio_interference.study.flags import Study
from audio_interference.study.labels import Labels
from audio_interference.study.model_folders import label_model
from audio_interference.study.presets import FSD
from audio_interference.tasks.task import Task
from audio_interference.terminal import warn
from audio_interference.terminal.errors import UserError


@dataclass(frozen=True)
class Cell:
    model: ChosenModel
    settings: RunSettings
    name: CellName
    file: PurePosixPath  # within the output folder
    task_id: str  # this and the next as they were typed
    task_split: str | None

    def model_for(self, path: Path) -> ChosenModel:
        """A backend may read any flag of a single script, so in a sweep too it finds those of its run."""
        flags = {
            **asdict(self.settings.sampling),
            "task_id": self.task_id,
            "task_split": self.task_split,
            "task_type": None,
            "mitigate_prompt": self.settings.mitigation.name == PROMPT.name,
            "num_samples": self.settings.num_samples,
            "seed": self.settings.seed,
            "output_path": path,
        }
        return replace(self.model, options=Namespace(**vars(self.model.options) | flags))


@dataclass(frozen=True)
class _Arm:
    """The baseline, the control or one condition, which each decoding of a task repeats."""

    name: str
    prefix: str  # of the file's name
    task: Task
    condition: Condition
    seed: int
    task_split: str | None = None


def expand(study: Study, manifest: Manifest, labels: Labels, materials: Materials) -> list[Cell]:
    """Opens every task and condition, and so checks them. Cells that grids share appear once."""
    cells: dict[PurePosixPath, Cell] = {}
    without_fsd: dict[str, None] = {}
    for grid in study.grids:
        for model_text, task_id in product(grid.models, grid.tasks):
            model, task = study.models[model_text], materials.task(task_id)
            folder = label_model(model, labels, manifest, study.output_dir)
            task_name = labels.of("task", task.source, task.name)
            conditions = list(grid.conditions)
            if FSD in conditions and not (study.fsd_path or FSD in materials.splits(task)):
                if study.needs_fsd:
                    raise UserError(f"{task_name} has no split {FSD}. Pass --fsd_path with FSD50K's audio folder")
                without_fsd[task_name] = None
                conditions.remove(FSD)
            arms = [
                _Arm(str(TEXT_ONLY), "", task, TEXT_ONLY, study.seed),
                _Arm(CONTROL, f"{CONTROL}_", task, TEXT_ONLY, (study.seed + 1) % 2**32),
                *(_arm(name, task, task_name, study, labels, materials) for name in conditions),
            ]
            for temperature, mitigation, arm in product(grid.temperatures, grid.mitigations, arms):
                subfolder, sampling = _decoding(model, temperature, mitigation, study)
                if mitigation.votes > 1 and study.votes:
                    mitigation = replace(mitigation, votes=study.votes)
                settings = RunSettings(
                    task=arm.task,
                    condition=arm.condition,
                    mitigation=mitigation,
                    sampling=sampling,
                    seed=arm.seed,
                    limit=study.limit,
                )
                file = PurePosixPath(folder, subfolder, f"{arm.prefix}{task_name}.jsonl")
                name = CellName(folder, task_name, arm.name)
                first = cells.setdefault(file, Cell(model, settings, name, file, task_id, arm.task_split))
                if first.name.task != task_name:
                    raise UserError(f"two different cells would both write {file}. Rename one of their tasks")
    if without_fsd:
        warn(f"FSD50K is left out of {', '.join(without_fsd)}. To add it, pass --fsd_path with its audio folder")
    return list(cells.values())


def _arm(name: str, task: Task, task_name: str, study: Study, labels: Labels, materials: Materials) -> _Arm:
    spelling = f"clips:path={study.fsd_path}" if name == FSD and study.fsd_path else name
    own_task, condition = materials.choose(task, spelling)
    if condition == TEXT_ONLY:
        raise UserError("one of --conditions is empty. Name it, or drop it")
    own = materials.stimuli(own_task, condition, study.seed, study.limit)
    baseline = materials.stimuli(task, TEXT_ONLY, study.seed, study.limit)
    if own_task != task and {each.id for each in own.questions} != {each.id for each in baseline.questions}:
        raise UserError(
            f"the splits of {task.source} hold different questions, so {name} has no baseline. Rebuild them"
        )
    thing = condition.audio if isinstance(condition, DatasetSplit) else str(condition)
    wanted = FSD if name == FSD else condition.short_name(taken=materials.splits(task))
    prefix = labels.of(f"audio of {task_name}", thing, wanted, reserved=CONTROL) + "_"
    return _Arm(name, prefix, own_task, condition, study.seed, spelling)


def _decoding(
    model: ChosenModel, temperature: float | None, mitigation: Mitigation, study: Study
) -> tuple[str, Sampling]:
    """The sampling, and its subfolder, which is empty for the model's own without a mitigation."""
    own = model.script.model.sampling
    usual = own.temperature if mitigation.temperature is None else mitigation.temperature
    if temperature is None or (mitigation.votes > 1 and temperature == 0):  # greedy samples would all be the same
        temperature = usual
    parts = mitigation.parts
    if temperature != usual:
        parts.append(f"temperature{temperature:.10g}")
    sampling = Sampling(
        temperature=float(temperature),
        top_p=float(study.top_p or own.top_p),
        max_tokens=study.max_tokens or own.max_tokens,
    )
    return "-".join(parts), sampling
