"""Writing a folder's report into it."""

import gc
from pathlib import Path

from audio_interference.errors import UserError
from audio_interference.files import replacing, write_text
from audio_interference.locking import exclusive
from audio_interference.reporting import tables
from audio_interference.reporting.analysis import GroupAnalysis, correct_for_multiple_tests
from audio_interference.reporting.cells import Cell, in_reading_order
from audio_interference.reporting.discovery import Inventory, ResultFile, take_inventory
from audio_interference.reporting.page import EXAMPLE_BYTES, render_page
from audio_interference.terminal import progress, warn

_GAPS_SHOWN = 10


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
    groups: dict[tuple[str, str], list[ResultFile]] = {}
    for file in inventory.files:
        groups.setdefault((file.model, file.task), []).append(file)
    example_bytes = EXAMPLE_BYTES // max(1, sum(bool(file.baseline) for file in inventory.files))
    cells, gaps = [], list(inventory.gaps)
    gc.disable()  # it would scan every row's grade again and again
    try:
        with progress("Scoring", len(inventory.files), "files", delay=2) as bar:
            for files in groups.values():
                analysis = GroupAnalysis(files, example_bytes)
                cells += in_reading_order(analysis.cells)
                gaps += analysis.gaps
                del analysis
                gc.collect()
                bar.update(len(files))
    finally:
        gc.enable()
    correct_for_multiple_tests(cells)
    return cells, list(dict.fromkeys(gaps))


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
