"""Scoring all of a folder's runs, in two processes where it is large."""

import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

from audio_interference.analysis.flips import with_examples_within
from audio_interference.analysis.grouping import grouped
from audio_interference.analysis.inventory import Inventory
from audio_interference.analysis.run_scoring import score_runs
from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.terminal.messages import progress
from audio_interference.terminal.processes import follow_parent

_LARGE_BYTES = 20_000_000
_FEWEST_SHARES = 4  # of the examples' bytes, so that no run prepares many that are then dropped
_PROCESSES = 2  # each holds two files, and more would pass 1 GiB on full MMLU


def score_folder(inventory: Inventory, example_bytes: int = 0) -> tuple[list[ScoredRun], list[str]]:
    """The runs, and in words what is missing, failed or unreadable."""
    groups = grouped(inventory.runs, lambda run: (run.model, run.task))
    room = example_bytes // max(1, min(_FEWEST_SHARES, sum(bool(run.baseline) for run in inventory.runs)))
    runs: list[ScoredRun] = []
    gaps = list(inventory.gaps)
    large = sum(run.size for run in inventory.runs) > _LARGE_BYTES
    with _mapper(large) as each, progress("Scoring", len(groups), "tasks", delay=2) as bar:
        for group_runs, group_gaps in each(partial(score_runs, example_bytes=room), groups.values()):
            runs = with_examples_within(example_bytes, runs + group_runs)
            gaps += group_gaps
            bar.update()
    return runs, list(dict.fromkeys(gaps))


@contextmanager
def _mapper(parallel: bool) -> Iterator[Callable[..., Iterator[Any]]]:
    if not parallel:
        yield map
        return
    with ProcessPoolExecutor(_PROCESSES, multiprocessing.get_context("spawn"), follow_parent) as pool:
        try:
            yield pool.map
        except BaseException:
            for child in multiprocessing.active_children():  # or leaving the pool would wait for all its work
                child.terminate()
            raise
