"""Writing a folder's report into it."""

import multiprocessing
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from audio_interference.reporting import tables
from audio_interference.reporting.analysis import analyse
from audio_interference.reporting.contrasts import correct_for_multiple_tests
from audio_interference.reporting.discovery import take_inventory
from audio_interference.reporting.grouping import grouped
from audio_interference.reporting.listing import Inventory
from audio_interference.reporting.page import EXAMPLE_BYTES, render_page
from audio_interference.reporting.scoreboard import Board, scoreboards, unheld
from audio_interference.reporting.scoreboard_text import as_table
from audio_interference.reporting.scored import ScoredRun
from audio_interference.reporting.spreadsheet import summary_csv
from audio_interference.storage.files import replacing, write_text
from audio_interference.storage.locking import exclusive
from audio_interference.terminal import progress, warn
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.processes import follow_parent

_GAPS_SHOWN = 10
_LARGE_BYTES = 20_000_000
_PROCESSES = 2  # each holds three files, and more would pass 1 GiB on full MMLU


def write_report(folder: Path, output_dir: Path | None = None) -> str:
    """Return the main table and the page's path, for the terminal."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Give --input_dir the folder that holds the results")
    page = (output_dir or folder) / "report.html"
    if page.parent.is_dir() and not os.access(page.parent, os.W_OK):
        raise UserError(f"{page.parent} cannot be written to. Give --output_dir another folder for the report")
    # The results are read under the lock too, so that of sweeps side by side, the last to write has seen them all.
    with exclusive(page, wait=True):
        runs, gaps = _analyse(take_inventory(folder))
        _warn_of(gaps)
        if not runs:
            raise UserError(f"{folder} holds no finished result files. Run a sweep first, or check --input_dir")
        sections = tables.main_table(runs)
        write_text(page.with_name("summary.csv"), summary_csv(runs))
        write_text(page.with_name("summary.md"), tables.markdown_table(sections))
        write_text(page.with_name("summary.tex"), tables.latex_table(sections))
        boards = scoreboards(runs)
        write_text(page, render_page(runs, boards, gaps, _write_charts(runs, boards, page.with_name("figures"))))
    printed = [tables.terminal_table(sections)]
    if boards:
        printed.append(tables.terminal_scoreboards(list(map(as_table, boards))))
    return "\n\n".join([*printed, *unheld(runs), f"Report: {page}"])


def _warn_of(gaps: list[str]) -> None:
    for gap in gaps[:_GAPS_SHOWN]:
        warn(gap)
    if gaps[_GAPS_SHOWN:]:
        warn(f"{len(gaps) - _GAPS_SHOWN} more gaps are listed in the report")


def _analyse(inventory: Inventory) -> tuple[list[ScoredRun], list[str]]:
    groups = grouped(inventory.runs, lambda run: (run.model, run.task))
    example_bytes = EXAMPLE_BYTES // max(1, sum(bool(run.baseline) for run in inventory.runs))
    runs, gaps = [], list(inventory.gaps)
    large = sum(run.size for run in inventory.runs) > _LARGE_BYTES
    with _mapper(large) as each, progress("Scoring", len(groups), "tasks", delay=2) as bar:
        for group_runs, group_gaps in each(partial(analyse, example_bytes=example_bytes), groups.values()):
            runs += group_runs
            gaps += group_gaps
            bar.update()
    correct_for_multiple_tests(runs)
    gaps += [f"{run.source.file}: {caution}." for run in runs for caution in run.cautions]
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


def _write_charts(runs: list[ScoredRun], boards: list[Board], folder: Path) -> list[tuple[str, bytes]]:
    from audio_interference.reporting.charts import charts, render

    folder.mkdir(exist_ok=True)
    pictures, planned = [], list(charts(runs, boards))
    with progress("Drawing", sum(bool(chart.draw) for chart in planned), "figures", delay=5) as bar:
        for chart in planned:
            if not chart.draw:
                for suffix in ("png", "pdf"):  # an earlier report's, which the data no longer supports
                    (folder / f"{chart.name}.{suffix}").unlink(missing_ok=True)
                continue
            files = render(chart.draw)
            for suffix, content in files.items():
                with replacing(folder / f"{chart.name}.{suffix}") as file:
                    file.write(content)
            pictures.append((chart.caption, files["png"]))
            bar.update()
    return pictures
