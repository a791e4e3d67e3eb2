"""Writing a folder's report into it."""

import os
import shlex
from pathlib import Path

from audio_interference.analysis.folder_analysis import Analysis, analyse_folder
from audio_interference.reporting.commands import Command, commands_for
from audio_interference.reporting.contents import Contents
from audio_interference.reporting.escaping import printable
from audio_interference.reporting.figures.files import draw_figures
from audio_interference.reporting.latex import long_latex
from audio_interference.reporting.ownership import ReportFolder
from audio_interference.reporting.paths import absolute, with_relative_paths
from audio_interference.reporting.scoreboard_files import scoreboard_files
from audio_interference.reporting.spreadsheet import summary_csv
from audio_interference.reporting.task_tables import task_tables
from audio_interference.reporting.terminal_report import in_brief, with_tables
from audio_interference.reporting.web.cells import cells_of, means_of
from audio_interference.reporting.web.page import EXAMPLE_BYTES, render_page
from audio_interference.reporting.web.playback import COPIES, Playback, playable_clips
from audio_interference.storage.locking import exclusive
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.messages import warn

_PAGE = "report.html"
_GAPS_SHOWN = 10


def write_report(
    results: Path,
    output_dir: Path | None = None,
    embed_clips: bool = False,
    is_brief: bool = False,
    reference: str | None = None,
) -> str:
    """Return the findings, the tables unless it is brief, and the page's path, for the terminal."""
    if not results.is_dir():
        raise UserError(f"{results} is not a folder. Give --input_dir the folder that holds the results")
    place = output_dir or results
    if place.is_dir() and not os.access(place, os.W_OK):
        raise UserError(f"{place} cannot be written to. Give --output_dir another folder for the report")
    # The results are read under the lock too, so that of sweeps side by side, the last to write has seen them all.
    with exclusive(place / _PAGE, wait=True):
        analysis = analyse_folder(results, EXAMPLE_BYTES, reference)
        runs, gaps = analysis.runs, analysis.gaps
        _warn_of(gaps + [f"{run.source.file}: {caution}." for run in runs for caution in run.cautions])
        if not runs:
            raise UserError(f"{results} holds no finished result files. Run a sweep first, or check --input_dir")
        folder = ReportFolder(place)
        playback = playable_clips(runs, folder, embed_clips)
        to_send, commands = with_relative_paths((analysis, commands_for(runs, results)), runs, results)
        page = _add_files(to_send, commands, absolute(results).name, playback, folder)
        folder.save()
    remarks = _on_other_files(folder)
    if copies := sum(link.startswith(COPIES) for link in playback.links.values()):
        remarks.insert(0, f"{place / COPIES} holds copies of {copies:,} of your clips, which the page plays.")
    if is_brief:
        flags = ["--input_dir", str(results), *(["--reference", reference] if reference else [])]
        remarks.insert(0, f"To print the tables, run report.py {shlex.join(flags)}")
    text = (in_brief if is_brief else with_tables)(Contents.of(analysis))
    return "\n".join([text, "", *map(printable, remarks), f"Report: {place / page}"])


def _add_files(
    analysis: Analysis, commands: dict[str, Command], results_name: str, playback: Playback, folder: ReportFolder
) -> str:
    """Return the page's name."""
    from audio_interference.reporting.figures.charts import charts

    contents = Contents.of(analysis)
    folder.add("summary.csv", summary_csv(analysis))
    folder.add("summary.md", contents.all_runs.as_markdown())
    folder.add("summary.tex", long_latex(contents.all_runs))
    for name, text in (*task_tables(analysis.task_overviews), *scoreboard_files(analysis)):
        folder.add(name, text)
    pictures = draw_figures(charts(analysis))
    for picture in pictures:
        folder.add(f"figures/{picture.name}.pdf", picture.pdf)
        folder.add(f"figures/{picture.name}.png", picture.png)
    data = {"cells": cells_of(analysis, commands), "results": results_name, **vars(playback)}
    data["means"] = means_of(analysis.overview)
    return folder.add(_PAGE, render_page(analysis, contents, pictures, data, _on_other_files(folder)))


def _on_other_files(folder: ReportFolder) -> list[str]:
    """Those that a reader could take for this report's."""
    remarks = []
    if displaced := folder.displaced:
        remarks.append(
            f"NOT UPDATED, being yours or edited: {', '.join(displaced)}. This report has "
            f"{', '.join(displaced.values())} instead. Move yours away to get the usual names back."
        )
    if folder.outdated:
        remarks.append(f"OUT OF DATE, but kept for your edits: {', '.join(folder.outdated)}.")
    return remarks


def _warn_of(gaps: list[str]) -> None:
    for gap in gaps[:_GAPS_SHOWN]:
        warn(gap)
    if gaps[_GAPS_SHOWN:]:
        warn(f"{len(gaps) - _GAPS_SHOWN} more gaps are listed in the report")
