"""Finding a folder's result files, and those that it should have."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from audio_interference.analysis.baselines import with_baselines
from audio_interference.analysis.listed_run import ListedRun
from audio_interference.analysis.naming import name_unplanned, with_distinct_names
from audio_interference.results.answers_table import is_answers_table
from audio_interference.results.description import RunDescription
from audio_interference.results.journal import journal_path
from audio_interference.results.manifest import Manifest, version_of
from audio_interference.results.record import read_record
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.exits import explain


@dataclass(frozen=True)
class Inventory:
    runs: list[ListedRun]
    gaps: list[str]  # what is missing or unusable, in words


def take_inventory(folder: Path, manifest: Manifest) -> Inventory:
    planned = manifest.cells
    found = sorted(_walk(folder))
    present = [file for file in found if file.endswith((".jsonl", ".jsonl.gz"))]
    started = [file.removesuffix(".partial") for file in found if file.endswith(".jsonl.partial")]
    runs, gaps, listed = [], [], set()
    for file in dict.fromkeys([*planned, *sorted(present + started)]):
        path = folder / file
        if (real := path.parent.resolve() / path.name) in listed:  # once, though a link leads to its folder too
            continue
        listed.add(real)
        packed_twin = file.endswith(".gz") and file.removesuffix(".gz") in present
        if packed_twin or (file not in present and f"{file}.gz" in present):
            continue
        if not path.is_file():
            gaps.append(f"{file} is {'unfinished' if file in started else 'missing: it has not been run'}.")
            continue
        if journal_path(path).exists():
            gaps.append(f"{file} is from an earlier run: a later one at this path is unfinished.")
        elif file in manifest.to_replace and manifest.to_replace[file] == version_of(path):
            gaps.append(f"{file} is from an earlier run: the sweep that was to replace it has not finished.")
        try:
            record, size = read_record(path), path.stat().st_size
            if not record and is_answers_table(path):
                continue
        except (UserError, OSError) as error:
            gaps.append(f"{file} is left out: {explain(error)}")
            continue
        name = planned.get(file.removesuffix(".gz")) or name_unplanned(path, folder, record)
        description = (
            RunDescription.from_record(path, record) if record else RunDescription.from_name(path, name.condition)
        )
        runs.append(ListedRun(description, file, size, name.model, name.task, name.condition))
    runs = with_baselines(with_distinct_names(runs, planned))
    for run in runs:
        if not (run.description.text_only or run.baseline):
            gaps.append(f"{run.file} has no text-only run with its settings, so only its accuracy is given.")
    return Inventory(runs, gaps)


def _walk(folder: Path) -> Iterator[str]:
    """Through links, as to a model's folder on another disk, but each folder once, and by its own name if it can."""
    seen, tops = set(), [folder]
    for top in tops:
        for place, folders, files in os.walk(top):
            if (real := Path(place).resolve()) in seen:
                folders.clear()
                continue
            seen.add(real)
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            tops += [path for name in folders if (path := Path(place, name)).is_symlink()]
            yield from (Path(place, name).relative_to(folder).as_posix() for name in files if not name.startswith("."))
