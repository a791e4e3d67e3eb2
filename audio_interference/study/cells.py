"""Expanding grids into cells: one model, one run's settings and one result file each."""

from dataclasses import dataclass, replace
from itertools import product, zip_longest
from pathlib import PurePosixPath

from audio_interference.conditions.condition import CONTROL, TEXT_ONLY, Condition
from audio_interference.conditions.kinds import DatasetSplit
from audio_interference.conditions.materials import Materials
from audio_interference.conditions.mixture import Mixture
from audio_interference.conditions.needed import LISTENING
from audio_interference.conditions.scripted import Scripted
from audio_interference.inference.direct import asked_directly
from audio_interference.inference.flags import choose_sampling
from audio_interference.inference.loading import ChosenModel
from audio_interference.requests.mitigations import Mitigation
from audio_interference.requests.request import Sampling
from audio_interference.results.folder_names import decoding_folder
from audio_interference.results.manifest import CellName, Manifest
from audio_interference.results.settings import RunSettings
from audio_interference.study.copies import Copies
from audio_interference.study.flags import Study
from audio_interference.study.labels import Labels
from audio_interference.study.model_folders import name_model
from audio_interference.study.presets import FSD, Grid
from audio_interference.tasks.task import Task
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.messages import warn


@dataclass(frozen=True)
class Cell:
    model: ChosenModel
    settings: RunSettings
    name: CellName
    file: PurePosixPath  # within the output folder

    @property
    def model_folder(self) -> str:
        return self.file.parts[0]


@dataclass(frozen=True)
class _Arm:
    """The baseline, the control or one condition, which each decoding of a task repeats."""

    task_name: str
    task: Task
    seed: int
    name: str = str(TEXT_ONLY)
    prefix: str = ""  # of the file's name
    condition: Condition = TEXT_ONLY


def expand(study: Study, manifest: Manifest, labels: Labels, materials: Materials) -> list[Cell]:
    """Opens every task and condition, and so checks them. Cells that grids share appear once."""
    cells: dict[PurePosixPath, Cell] = {}
    copies = Copies(study.output_dir, manifest, materials)
    for grid in study.grids:
        tasks = [_text_arms(task_id, grid, study, labels, copies) for task_id in grid.tasks]
        tasks += [_listening_arms(task_id, study, labels, copies) for task_id in grid.listening]
        for (model_text, label), arms in product(zip_longest(grid.models, study.labels or ()), tasks):
            model = study.models[model_text]
            model_name = name_model(model, label, labels, manifest, study.output_dir)
            for temperature, mitigation_text, arm in product(grid.temperatures, grid.mitigations, arms):
                mitigation = study.mitigations[mitigation_text]
                subfolder, sampling, repeats = _decoding(model, temperature, mitigation, grid.direct, study)
                if mitigation.votes > 1 and study.votes:
                    mitigation = replace(mitigation, votes=study.votes)
                settings = RunSettings(
                    task=arm.task,
                    condition=arm.condition,
                    mitigation=mitigation,
                    sampling=sampling,
                    seed=arm.seed,
                    limit=grid.limit,
                    repeats=repeats,
                    early_stop=study.early_stop and mitigation.votes > 1,
                    direct=grid.direct,
                )
                file = PurePosixPath(model_name.folder, subfolder, f"{arm.prefix}{arm.task_name}.jsonl")
                name = CellName(model_name.shown, arm.task_name, arm.name)
                first = cells.setdefault(file, Cell(model, settings, name, file))
                if (first.name.task, first.settings.mitigation, first.settings.direct) != (
                    arm.task_name,
                    mitigation,
                    grid.direct,
                ):
                    raise UserError(f"two different cells would both write {file}. Rename a task or a fix")
    if without_fsd := _lacking_fsd(study, materials):
        warn(f"FSD50K is left out of {', '.join(without_fsd)}. To add it, pass --fsd_path with its audio folder")
    if study.repeats > 1 and all(cell.settings.repeats == 1 for cell in cells.values()):
        warn("--repeats changes nothing here, since every cell is greedy or a vote")
    return list(cells.values())


def _lacks_fsd(task: Task, study: Study, materials: Materials) -> bool:
    return not study.fsd_path and FSD not in materials.splits(task)


def _lacking_fsd(study: Study, materials: Materials) -> list[str]:
    tasks = (materials.task(task_id) for grid in study.grids if FSD in grid.conditions for task_id in grid.tasks)
    return list(dict.fromkeys(task.name for task in tasks if _lacks_fsd(task, study, materials)))


def _text_arms(task_id: str, grid: Grid, study: Study, labels: Labels, copies: Copies) -> list[_Arm]:
    task = copies.materials.task(task_id)
    baseline = _Arm(labels.of("task", task.source, task.name, inherits=copies.of_task(task)), task, study.seed)
    conditions = list(grid.conditions)
    if FSD in conditions and _lacks_fsd(task, study, copies.materials):
        if study.needs_fsd:
            raise UserError(f"{baseline.task_name} has no split {FSD}. Pass --fsd_path with FSD50K's audio folder")
        conditions.remove(FSD)
    control = replace(baseline, name=CONTROL, prefix=f"{CONTROL}_", seed=(study.seed + 1) % 2**32)
    return [baseline, control, *(_arm(name, baseline, grid.limit, study, labels, copies) for name in conditions)]


def _listening_arms(task_id: str, study: Study, labels: Labels, copies: Copies) -> list[_Arm]:
    """Without its clips, and with them. No flips are counted, so it needs no control."""
    task, condition = copies.materials.listening(task_id)
    name = labels.of("task", f"{task.listening}={task.source}", task.name, inherits=copies.of_task(task))
    without = _Arm(name, task, study.seed)
    return [without, replace(without, name=LISTENING, prefix=f"{LISTENING}_", condition=condition)]


def _arm(name: str, text_only: _Arm, limit: int | None, study: Study, labels: Labels, copies: Copies) -> _Arm:
    task, materials = text_only.task, copies.materials
    spelling = f"clips:path={study.fsd_path}" if name == FSD and study.fsd_path else name
    own_task, condition = materials.choose(task, spelling)
    if condition == TEXT_ONLY:
        raise UserError("one of --conditions is empty. Name it, or drop it")
    own = materials.stimuli(own_task, condition, study.seed, limit)
    baseline = materials.stimuli(task, TEXT_ONLY, study.seed, limit)
    if own_task != task and {each.id for each in own.questions} != {each.id for each in baseline.questions}:
        raise UserError(
            f"the splits of {task.source} hold different questions, so {name} has no baseline. Rebuild them"
        )
    thing = condition.audio if isinstance(condition, DatasetSplit) else str(condition)
    wanted = FSD if name == FSD else condition.short_name(taken=materials.splits(task))
    inherits = copies.of_audio(text_only.task_name, own_task, condition)
    prefix = labels.of(f"audio of {text_only.task_name}", thing, wanted, reserved=CONTROL, inherits=inherits) + "_"
    name = condition.brief if isinstance(condition, Scripted | Mixture) else name
    return replace(text_only, task=own_task, name=name, prefix=prefix, condition=condition)


def _decoding(
    model: ChosenModel, temperature: float | None, mitigation: Mitigation, direct: bool, study: Study
) -> tuple[str, Sampling, int]:
    """The subfolder, which is empty for the model's own decoding, the sampling, and the number of repeats."""
    if mitigation.votes > 1 and temperature == 0:  # greedy samples would all be the same
        temperature = None
    own = asked_directly(model.script.model) if direct else model.script.model
    usual = choose_sampling(own, model.options, mitigation, None, study.top_p, study.max_tokens)
    sampling = choose_sampling(own, model.options, mitigation, temperature, study.top_p, study.max_tokens)
    repeats = study.repeats if sampling.temperature and mitigation.votes == 1 else 1
    unusual = None if sampling == usual else sampling.temperature
    return decoding_folder(direct, mitigation, unusual, repeats), sampling, repeats
