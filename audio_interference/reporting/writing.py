"""Writing a folder's report into it."""

import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from audio_interference.errors import UserError
from audio_interference.files import replacing, write_text
from audio_interference.grouping import grouped
from audio_interference.locking import exclusive
from audio_interference.processes import follow_parent
from audio_interference.reporting import tables
from audio_interference.reporting.analysis import analyse
from audio_interference.reporting.cells import Cell
from audio_interference.reporting.contrasts import correct_for_multiple_tests
from audio_interference.reporting.discovery import Inventory, take_inventory
from audio_interference.reporting.page import EXAMPLE_BYTES, render_page
from audio_interference.terminal import progress, warn

_GAPS_SHOWN = 10
_LARGE_BYTES = 20_000_000
_PROCESSES = 2  # each holds three files, and more would pass 1 GiB on full MMLU


def write_report(folder: Path) -> str:
    """Return the main table and the page's path, for the terminal."""
    inventory = take_inventory(folder)
    cells, gaps = _analyse(inventory)
    for gap in gaps[:_GAPS_SHOWN]:
        warn(gap)
    if gaps[_GAPS_SHOWN:]:
        warn(f"{len(gaps) - _GAPS_SHOWN} more gaps are listed in the report")
    if not cells:
        raise UserError(f"{folder} holds no finished result files. Run a sweep first, or check --input_dir")
    page, sections = folder / "report.html", tables.main_table(cells)
    with exclusive(page):
        write_text(folder / "summary.csv", tables.summary_csv(cells))
        write_text(folder / "summary.md", tables.markdown_table(sections))
        write_text(folder / "summary.tex", tables.latex_table(sections))
        write_text(page, render_page(cells, gaps, _write_charts(cells, folder / "figures")))
    return f"{tables.terminal_table(sections)}\n\nReport: {page}"


def _analyse(inventory: Inventory) -> tuple[list[Cell], list[str]]:
    groups = grouped(inventory.files, lambda file: (file.model, file.task))
    example_bytes = EXAMPLE_BYTES // max(1, sum(bool(file.baseline) for file in inventory.files))
    cells, gaps = [], list(inventory.gaps)
    large = sum(file.path.stat().st_size for file in inventory.files) > _LARGE_BYTES
    with _mapper(large) as each, progress("Scoring", len(groups), "tasks", delay=2) as bar:
        for group_cells, group_gaps in each(partial(analyse, example_bytes=example_bytes), groups.values()):
            cells += group_cells
            gaps += group_gaps
            bar.update()
    correct_for_multiple_tests(cells)
    return cells, list(dict.fromkeys(gaps))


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


def _write_charts(cells: list[Cell], folder: Path) -> list[tuple[str, bytes]]:
    from audio_interference.reporting.charts import charts, render

    folder.mkdir(exist_ok=True)
    pictures, planned = [], list(charts(cells))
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
