"""Writing a folder's report into it."""

import os
from pathlib import Path

from audio_interference.reporting.contents import Contents
from audio_interference.reporting.discovery import take_inventory
from audio_interference.reporting.figures.files import write_figures
from audio_interference.reporting.folder import score_folder
from audio_interference.reporting.printing import printed
from audio_interference.reporting.spreadsheet import summary_csv
from audio_interference.reporting.tables import latex_table, markdown_table
from audio_interference.reporting.task_tables import task_tables
from audio_interference.reporting.web.page import EXAMPLE_BYTES, render_page
from audio_interference.results.manifest import read_manifest
from audio_interference.storage.files import write_text
from audio_interference.storage.locking import exclusive
from audio_interference.terminal import warn
from audio_interference.terminal.errors import UserError

_GAPS_SHOWN = 10


def write_report(folder: Path, output_dir: Path | None = None) -> str:
    """Return the tables, the findings and the page's path, for the terminal."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Give --input_dir the folder that holds the results")
    page = (output_dir or folder) / "report.html"
    if page.parent.is_dir() and not os.access(page.parent, os.W_OK):
        raise UserError(f"{page.parent} cannot be written to. Give --output_dir another folder for the report")
    # The results are read under the lock too, so that of sweeps side by side, the last to write has seen them all.
    with exclusive(page, wait=True):
        runs, gaps = score_folder(take_inventory(folder, read_manifest(folder)), EXAMPLE_BYTES)
        _warn_of(gaps + [f"{run.source.file}: {caution}." for run in runs for caution in run.cautions])
        if not runs:
            raise UserError(f"{folder} holds no finished result files. Run a sweep first, or check --input_dir")
        _write(contents := Contents.of(runs, gaps), page)
    return f"{printed(contents)}\n\nReport: {page}"


def _write(contents: Contents, page: Path) -> None:
    from audio_interference.reporting.figures.charts import charts

    write_text(page.with_name("summary.csv"), summary_csv(contents.runs))
    write_text(page.with_name("summary.md"), markdown_table(contents.sections))
    write_text(page.with_name("summary.tex"), latex_table(contents.sections))
    for name, text in task_tables(contents.runs):
        write_text(page.with_name(name), text)
    pictures = write_figures(charts(contents.runs, contents.overview, contents.boards), page.with_name("figures"))
    write_text(page, render_page(contents, pictures))


def _warn_of(gaps: list[str]) -> None:
    for gap in gaps[:_GAPS_SHOWN]:
        warn(gap)
    if gaps[_GAPS_SHOWN:]:
        warn(f"{len(gaps) - _GAPS_SHOWN} more gaps are listed in the report")
