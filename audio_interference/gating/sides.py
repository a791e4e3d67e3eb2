"""Reading a candidate's folder and a reference's, and pairing their runs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from audio_interference.analysis.decoding import Decoding
from audio_interference.analysis.folder_scoring import score_folder
from audio_interference.analysis.grouping import grouped
from audio_interference.analysis.inventory import Inventory, take_inventory
from audio_interference.analysis.listed_run import ListedRun
from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.analysis.trials import Trial, trial_of
from audio_interference.provenance.differences import what_makes_another_model
from audio_interference.provenance.sources import share_a_version
from audio_interference.results.folder_names import DIRECT_FOLDER
from audio_interference.results.manifest import Manifest, read_manifest
from audio_interference.terminal.errors import UserError

_WITHOUT_A_FIX = re.compile(
    rf"\.|(-?({DIRECT_FOLDER}|temperature[\d.e+]+(-\d+)?|repeats\d+))+"
)  # as a sweep names them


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
    if (own := read_manifest(folder)).cells:
        return own
    return next((planned for sweep, path in _sweeps_above(folder) if (planned := sweep.within(path)).cells), Manifest())


def _sweeps_above(folder: Path) -> Iterator[tuple[Manifest, str]]:
    """With the folder's path in each. A sweep's list lies above the models' folders, which hold those of the fixes."""
    for place in folder.absolute(), folder.resolve():
        for top in place.parents[:2]:
            yield (sweep := read_manifest(top)), place.relative_to(top).as_posix()
            if sweep.cells:
                break


def refusals_of(folder: Path) -> Iterator[str]:
    reasons = [sweep.refused.get(path.partition("/")[0]) for sweep, path in _sweeps_above(folder)]
    for reason in filter(None, [*reasons, *read_manifest(folder).refused.values()]):
        yield (
            f"The last sweep of {folder} failed, so its results may be another model's. "
            f"They cannot pass until a sweep of that label succeeds. The cause was: {str(reason).removesuffix('.')}."
        )


def without_other_fixes(folder: Path, reference: Inventory, candidate: Inventory) -> tuple[Inventory, list[str]]:
    """The reference without its runs with a fix that the candidate lacks, finished or not, and their files."""

    def fix(run: ListedRun) -> tuple[str, float | None, bool]:
        return Decoding(run.description.mitigation, None).fix, run.description.temperature, run.description.direct

    wanted = set(map(fix, candidate.runs))
    kept = [run for run in reference.runs if not run.description.mitigation.parts or fix(run) in wanted]
    needed = {PurePosixPath(run.file).parent for run in kept + candidate.runs}
    files = [run.file for run in reference.runs if run not in kept]
    for file in _planned(folder).cells:  # one that was never run has no record to tell its fix
        subfolder = PurePosixPath(file).parent
        if not (file in files or subfolder in needed or _WITHOUT_A_FIX.fullmatch(str(subfolder))):
            files.append(file)
    gaps = [gap for gap in reference.gaps if not gap.startswith(tuple(files))]
    return replace(reference, runs=kept, gaps=gaps), files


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
    gaps += [  # two files that lack the same would otherwise pair as if they were whole
        f"{run.source.file} has no run record, so nothing shows its model, clips or decoding, or that it is whole. "
        "Restore its .run.json file, or make it with sweep.py."
        for run in runs.values()
        if not run.source.description.record
    ]
    return Side(folder, runs, [f"{folder}/{gap}" for gap in gaps])


def pair_sides(candidate: Side, reference: Side, skip_listening: bool) -> tuple[list[Pair], list[str]]:
    """The pairs, and in words the runs that have no partner."""
    pairs, alone = [], []
    for pair in (Pair(run, reference.runs[trial]) for trial, run in candidate.runs.items() if trial in reference.runs):
        if _have_one_fix(pair):
            pairs.append(pair)
        else:
            alone.append(
                f"The fix {pair.candidate.decoding.fix} is not the same code in {candidate.folder} and in "
                f"{reference.folder}, so its runs are not compared. Sweep both with one version of it."
            )
    alone += [
        f"{side.folder / run.source.file} has no partner in {other.folder}{_nearest(trial, side, other)}."
        for side, other in ((candidate, reference), (reference, candidate))
        for trial, run in side.runs.items()
        if trial not in other.runs and not (skip_listening and run.is_of_listening_task)
    ]
    return pairs, alone


def _have_one_fix(pair: Pair) -> bool:
    """A script's name says nothing of what it does."""
    mine, theirs = (record.mitigation_code if (record := run.source.description.record) else {} for run in pair)
    return all(share_a_version(mine[module], theirs[module]) for module in mine.keys() & theirs.keys())


def _nearest(trial: Trial, side: Side, other: Side) -> str:
    def unlike(rival: Trial) -> list[str]:
        return [
            name.replace("_of_", " of --")
            for name, mine, theirs in zip(Trial._fields, trial, rival, strict=True)
            if mine != theirs
        ]

    free = [each for each in other.runs if each not in side.runs and each.condition == trial.condition]
    if not (nearest := min(free, key=lambda each: len(unlike(each)), default=None)):
        return ". Run it for both models, or sweep both into new folders"
    return f": {other.runs[nearest].source.file} differs in its {' and '.join(unlike(nearest))}"
