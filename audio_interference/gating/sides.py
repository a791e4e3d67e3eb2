"""Reading a candidate's folder and a reference's, and pairing their runs."""

from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from audio_interference.analysis.folder_scoring import score_folder
from audio_interference.analysis.grouping import grouped
from audio_interference.analysis.inventory import Inventory, take_inventory
from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.analysis.trials import Trial, trial_of
from audio_interference.provenance.differences import what_makes_another_model
from audio_interference.results.manifest import Manifest, read_manifest
from audio_interference.terminal.errors import UserError


@dataclass(frozen=True)
class Side:
    folder: Path
    runs: dict[Trial, ScoredRun]
    gaps: list[str]  # what is missing, failed or unreadable


class Pair(NamedTuple):
    candidate: ScoredRun
    reference: ScoredRun


def list_side(folder: Path, flag: str) -> Inventory:
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Give {flag} one model's folder of results, such as outputs/new")
    planned = _planned(folder)
    inventory = take_inventory(folder, planned)
    if not (inventory.runs or inventory.gaps):
        raise UserError(f"{folder} holds no result files. Give {flag} the folder that a sweep made for the model")
    models = [run.description.record.model for run in inventory.runs if run.description.record]
    is_mixed = any(what_makes_another_model(one, other) for one, other in combinations(models, 2))
    if is_mixed or len({cell.model for cell in planned.cells.values()}) > 1:
        raise UserError(f"{folder} holds the results of more than one model. Give {flag} the folder of one")
    return inventory


def _planned(folder: Path) -> Manifest:
    """A sweep lists its cells one folder above the models'."""
    if (own := read_manifest(folder)).cells:
        return own
    for place in folder.absolute(), folder.resolve():
        if (planned := read_manifest(place.parent).within(place.name)).cells:
            return planned
    return Manifest()


def score_side(folder: Path, inventory: Inventory) -> Side:
    scored, gaps = score_folder(inventory)
    usable = (run for run in scored if run.outcomes and not run.source.is_control)
    baselines = {run.source.baseline.file for run in scored if run.source.baseline}
    runs = {}
    for trial, group in grouped(usable, trial_of).items():
        group.sort(
            key=lambda run: (-run.decoding.repeats, run.source.file not in baselines, run.source.description.seed)
        )
        runs[trial] = first = group[0]
        for other in group[1:] if not first.source.description.text_only else ():
            if (other.decoding, other.source.description.seed) == (first.decoding, first.source.description.seed):
                raise UserError(
                    f"{folder / first.source.file} and {other.source.file} are runs of the same test. "
                    "Give the folder of one model, or move one of the two away"
                )
    return Side(folder, runs, [f"{folder}/{gap}" for gap in gaps])


def pair_sides(candidate: Side, reference: Side) -> tuple[list[Pair], list[str]]:
    """The pairs, and in words the runs that have no partner."""
    pairs = [Pair(run, reference.runs[trial]) for trial, run in candidate.runs.items() if trial in reference.runs]
    alone = [
        f"{side.folder / run.source.file} has no partner in {other.folder}{_nearest(trial, side, other)}."
        for side, other in ((candidate, reference), (reference, candidate))
        for trial, run in side.runs.items()
        if trial not in other.runs
    ]
    return pairs, alone


def _nearest(trial: Trial, side: Side, other: Side) -> str:
    def unlike(rival: Trial) -> list[str]:
        return [name for name, mine, theirs in zip(Trial._fields, trial, rival, strict=True) if mine != theirs]

    free = [each for each in other.runs if each not in side.runs and each.condition == trial.condition]
    if not (nearest := min(free, key=lambda each: len(unlike(each)), default=None)):
        return ". Run it for both models, or sweep both into new folders"
    return f": {other.runs[nearest].source.file} differs in its {' and '.join(unlike(nearest))}"
