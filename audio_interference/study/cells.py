"""Expanding grids into cells: one result file each, with the flags that a single script would take for it."""

from argparse import Namespace
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path, PurePosixPath

from audio_interference.errors import UserError
from audio_interference.grouping import grouped
from audio_interference.inference.planning import Stimuli, open_stimuli
from audio_interference.questions.sources import open_source
from audio_interference.results.manifest import CONTROL, TEXT_ONLY, CellName
from audio_interference.results.names import task_name
from audio_interference.study.flags import ChosenModel, Study
from audio_interference.study.labels import Labels
from audio_interference.study.presets import FSD, PROMPT, SELF_CONSISTENCY, VOTE_SAMPLES, VOTE_TEMPERATURE
from audio_interference.terminal import path_flag, warn


@dataclass(frozen=True)
class Cell:
    model: ChosenModel
    name: CellName
    file: PurePosixPath  # within the output folder
    options: Namespace


def expand(study: Study, labels: Labels) -> list[Cell]:
    """Opens every task and condition, and so checks them. Cells that grids share appear once."""
    options = study.options
    cells: dict[PurePosixPath, Cell] = {}
    without_fsd: dict[str, None] = {}
    for grid in study.grids:
        for model_text, task_id in product(grid.models, grid.tasks):
            model, source = study.models[model_text], open_source(task_id)
            folder = labels.of("model", _model_identity(model), _model_name(model), reserved="figures")
            task = labels.of("task", source.name, task_name(source.name))
            conditions = list(grid.conditions)
            if FSD in conditions and not (options.fsd_path or FSD in source.splits):
                if options.conditions:
                    raise UserError(f"{task} has no split {FSD}. Pass --fsd_path with FSD50K's audio folder")
                without_fsd[task] = None
                conditions.remove(FSD)
            runs = [_Audio(TEXT_ONLY, ""), _Audio(CONTROL, f"{CONTROL}_", seed_offset=1)]
            runs += [_audio(condition, task_id, task, options, labels) for condition in conditions]
            for temperature, mitigation, audio in product(grid.temperatures, grid.mitigations, runs):
                subfolder, decoding = _decoding(model, temperature, mitigation, options)
                file = PurePosixPath(folder, subfolder, f"{audio.prefix}{task}.jsonl")
                own = {
                    "model_id": model.model_id,
                    "task_id": task_id,
                    "task_split": audio.task_split,
                    "task_type": None,
                    "seed": (options.seed + audio.seed_offset) % 2**32,
                    "output_path": options.output_dir / file,
                }
                flags = Namespace(**vars(options) | vars(model.engine_options) | decoding | own)
                first = cells.setdefault(file, Cell(model, CellName(folder, task, audio.condition), file, flags))
                if first.name.task != task or first.model.script.path != model.script.path:
                    raise UserError(
                        f"two different cells would both write {file}. Rename one of their scripts or tasks"
                    )
    if without_fsd:
        warn(f"FSD50K is left out of {', '.join(without_fsd)}. To add it, pass --fsd_path with its audio folder")
    return list(cells.values())


@dataclass(frozen=True)
class _Audio:
    condition: str
    prefix: str  # of the file's name
    task_split: str | None = None
    seed_offset: int = 0


def _audio(condition: str, task_id: str, task: str, options: Namespace, labels: Labels) -> _Audio:
    split = f"clips:path={options.fsd_path}" if condition == FSD and options.fsd_path else condition
    selection = options.seed, options.limit, options.skip_bad_clips
    stimuli, baseline = open_stimuli(task_id, split, True, *selection), open_stimuli(task_id, None, False, *selection)
    if stimuli.split and {q.id for q in stimuli.questions} != {q.id for q in baseline.questions}:
        raise UserError(f"the splits of {task_id} hold different questions, so {split} has no baseline. Rebuild them")
    thing = str(stimuli.condition or f"split {stimuli.split}")
    wanted = FSD if condition == FSD else _condition_name(stimuli)
    return _Audio(condition, labels.of(f"audio of {task}", thing, wanted, reserved=CONTROL) + "_", split)


def by_model(cells: list[Cell]) -> dict[str, list[Cell]]:
    return grouped(cells, lambda cell: cell.name.model)


def _model_identity(model: ChosenModel) -> str:
    path = path_flag(model.model_id)
    return f"{model.script.name}={path.resolve() if path.exists() else model.model_id}"


def _model_name(model: ChosenModel) -> str:
    model_id = model.model_id.partition("@")[0]
    return (
        model.script.name if model_id == model.script.model.model_id else f"{model.script.name}-{Path(model_id).name}"
    )


def _condition_name(stimuli: Stimuli) -> str:
    condition = stimuli.condition
    if condition is None:
        return str(stimuli.split)
    if condition.path:
        return f"clips-{condition.path.name}"
    # Beside a dataset's own `silence`, generated silence needs another name.
    return condition.spell(defaults=condition.kind in stimuli.source.splits).replace("=", "")


def _decoding(
    model: ChosenModel, temperature: float | None, mitigation: str, options: Namespace
) -> tuple[str, dict[str, object]]:
    """The subfolder of a decoding setting, which is empty for the model's own, and its flags."""
    usual = model.script.model.sampling
    voting = mitigation == SELF_CONSISTENCY
    if voting:
        usual = replace(usual, temperature=VOTE_TEMPERATURE)
    if temperature is None or (voting and temperature == 0):  # greedy samples would all be the same
        temperature = usual.temperature
    parts = [mitigation] if mitigation in (PROMPT, SELF_CONSISTENCY) else []
    if temperature != usual.temperature:
        parts.append(f"temperature{temperature:.10g}")
    return "-".join(parts), {
        "temperature": temperature,
        "top_p": options.top_p or usual.top_p,
        "max_tokens": options.max_tokens or usual.max_tokens,
        "num_samples": (options.num_samples or VOTE_SAMPLES) if voting else 1,
        "mitigate_prompt": mitigation == PROMPT,
    }
