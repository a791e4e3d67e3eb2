"""Writing a folder's report into it."""

import os
from pathlib import Path

from audio_interference.reporting import tables
from audio_interference.reporting.discovery import take_inventory
from audio_interference.reporting.folder import score_folder
from audio_interference.reporting.page import EXAMPLE_BYTES, render_page
from audio_interference.reporting.ranking import rank_models
from audio_interference.reporting.ranking_text import RANKING_LEGEND, ranking_table
from audio_interference.reporting.scoreboard import Board, scoreboards, unheld
from audio_interference.reporting.scoreboard_text import LEGEND, as_table
from audio_interference.reporting.scored import ScoredRun
from audio_interference.reporting.spreadsheet import summary_csv
from audio_interference.results.manifest import read_manifest
from audio_interference.storage.files import replacing, write_text
from audio_interference.storage.locking import exclusive
from audio_interference.terminal import progress, warn
from audio_interference.terminal.errors import UserError

_GAPS_SHOWN = 10


def write_report(folder: Path, output_dir: Path | None = None) -> str:
    """Return the main table and the page's path, for the terminal."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Give --input_dir the folder that holds the results")
    page = (output_dir or folder) / "report.html"
    if page.parent.is_dir() and not os.access(page.parent, os.W_OK):
        raise UserError(f"{page.parent} cannot be written to. Give --output_dir another folder for the report")
    # The results are read under the lock too, so that of sweeps side by side, the last to write has seen them all.
    with exclusive(page, wait=True):
        runs, gaps = score_folder(take_inventory(folder, read_manifest(folder).cells), EXAMPLE_BYTES)
        gaps += [f"{run.source.file}: {caution}." for run in runs for caution in run.cautions]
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
    if ranking := rank_models(runs):
        printed.append(tables.terminal_tables([ranking_table(ranking)], RANKING_LEGEND))
    if boards:
        printed.append(tables.terminal_tables(list(map(as_table, boards)), LEGEND))
    return "\n\n".join([*printed, *unheld(runs), f"Report: {page}"])


def _warn_of(gaps: list[str]) -> None:
    for gap in gaps[:_GAPS_SHOWN]:
        warn(gap)
    if gaps[_GAPS_SHOWN:]:
        warn(f"{len(gaps) - _GAPS_SHOWN} more gaps are listed in the report")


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
