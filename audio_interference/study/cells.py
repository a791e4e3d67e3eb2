"""Expanding grids into cells: one result file each, with the flags that a single script would take for it."""

from argparse import Namespace
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path, PurePosixPath

from audio_interference.errors import UserError
from audio_interference.inference.planning import Stimuli, open_stimuli
from audio_interference.questions.loading import digest
from audio_interference.questions.sources import open_source
from audio_interference.results.manifest import CONTROL, TEXT_ONLY, CellName
from audio_interference.results.names import file_name, task_name
from audio_interference.study.flags import ChosenModel, Study
from audio_interference.study.presets import FSD, PROMPT, SELF_CONSISTENCY, VOTE_SAMPLES, VOTE_TEMPERATURE
from audio_interference.terminal import warn


@dataclass(frozen=True)
class Cell:
    model: ChosenModel
    name: CellName
    file: PurePosixPath  # within the output folder
    options: Namespace


class _Labels:
    """One file name for each thing, however it is spelt. A second thing of the same name gets a digest."""

    def __init__(self, *reserved: str) -> None:
        self._labels: dict[Hashable, str] = {name: name for name in reserved}

    def of(self, identity: tuple[object, ...], wanted: str) -> str:
        if identity not in self._labels:
            label = file_name(wanted)
            taken = label.lower() in map(str.lower, self._labels.values())
            self._labels[identity] = f"{label}-{digest(list(map(str, identity)))[:6]}" if taken else label
        return self._labels[identity]


def expand(study: Study) -> list[Cell]:
    """Opens every task and condition, and so checks them. Cells that grids share appear once."""
    options = study.options
    if options.num_samples and not any(SELF_CONSISTENCY in grid.mitigations for grid in study.grids):
        raise UserError("--num_samples sets the size of the vote. Add --mitigations self_consistency")
    if options.num_samples == 1:
        raise UserError("a vote needs --num_samples of 2 or more")
    models, tasks = _Labels("figures"), _Labels()
    conditions: dict[str, _Labels] = {}
    cells: dict[PurePosixPath, Cell] = {}
    without_fsd: dict[str, None] = {}
    for grid in study.grids:
        for model_text, task_id in product(grid.models, grid.tasks):
            model, source = study.models[model_text], open_source(task_id)
            folder = models.of((model.script.path, model.model_id), _model_name(model))
            task = tasks.of((source.name,), task_name(source.name))
            runs: list[tuple[str, str, str | None]] = [(TEXT_ONLY, "", None), (CONTROL, f"{CONTROL}_", None)]
            for condition in grid.conditions:
                split = condition
                if condition == FSD and options.fsd_path:
                    split = f"clips:path={options.fsd_path}"
                elif condition == FSD and FSD not in source.splits and not options.conditions:
                    without_fsd[task] = None
                    continue
                stimuli = open_stimuli(task_id, split, True, options.seed, options.limit, options.skip_bad_clips)
                labels = conditions.setdefault(task, _Labels(CONTROL))
                wanted = FSD if condition == FSD else _condition_name(stimuli)
                runs.append((condition, labels.of((stimuli.condition, stimuli.split), wanted) + "_", split))
            for temperature, mitigation in product(grid.temperatures, grid.mitigations):
                subfolder, decoding = _decoding(model, temperature, mitigation, options)
                for condition, prefix, task_split in runs:
                    file = PurePosixPath(folder, subfolder, f"{prefix}{task}.jsonl")
                    values = vars(options) | vars(model.engine_options) | decoding
                    values |= {
                        "model_id": model.model_id,
                        "task_id": task_id,
                        "task_split": task_split,
                        "task_type": None,
                        "seed": (options.seed + (prefix == f"{CONTROL}_")) % 2**32,
                        "output_path": options.output_dir / file,
                    }
                    cell = cells.setdefault(
                        file, Cell(model, CellName(folder, task, condition), file, Namespace(**values))
                    )
                    if cell.name.task != task:
                        raise UserError(f"the tasks {task} and {cell.name.task} would both write {file}. Rename one")
    if without_fsd:
        warn(f"FSD50K is left out of {', '.join(without_fsd)}. To add it, pass --fsd_path with its audio folder")
    return list(cells.values())


def by_model(cells: list[Cell]) -> Iterator[tuple[str, list[Cell]]]:
    for name in dict.fromkeys(cell.name.model for cell in cells):
        yield name, [cell for cell in cells if cell.name.model == name]


def _model_name(model: ChosenModel) -> str:
    own = model.model_id == model.script.model.model_id
    return model.script.name if own else f"{model.script.name}-{Path(model.model_id).name}"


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
