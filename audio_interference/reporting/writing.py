"""Writing a folder's report into it."""

import os
from pathlib import Path

from audio_interference.reporting.contents import Contents
from audio_interference.reporting.discovery import take_inventory
from audio_interference.reporting.escaping import printable
from audio_interference.reporting.figures.files import draw_figures
from audio_interference.reporting.folder import score_folder
from audio_interference.reporting.ownership import ReportFolder
from audio_interference.reporting.paths import with_relative_paths
from audio_interference.reporting.printing import printed
from audio_interference.reporting.spreadsheet import summary_csv
from audio_interference.reporting.tables import latex_table, markdown_table
from audio_interference.reporting.task_tables import task_tables
from audio_interference.reporting.web.page import EXAMPLE_BYTES, render_page
from audio_interference.reporting.web.playback import COPIES, Playback, playable_clips
from audio_interference.results.manifest import read_manifest
from audio_interference.storage.locking import exclusive
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.messages import warn

_PAGE = "report.html"
_GAPS_SHOWN = 10


def write_report(results: Path, output_dir: Path | None = None, embed_clips: bool = False) -> str:
    """Return the tables, the findings and the page's path, for the terminal."""
    if not results.is_dir():
        raise UserError(f"{results} is not a folder. Give --input_dir the folder that holds the results")
    place = output_dir or results
    if place.is_dir() and not os.access(place, os.W_OK):
        raise UserError(f"{place} cannot be written to. Give --output_dir another folder for the report")
    # The results are read under the lock too, so that of sweeps side by side, the last to write has seen them all.
    with exclusive(place / _PAGE, wait=True):
        runs, gaps = score_folder(take_inventory(results, read_manifest(results)), EXAMPLE_BYTES)
        _warn_of(gaps + [f"{run.source.file}: {caution}." for run in runs for caution in run.cautions])
        if not runs:
            raise UserError(f"{results} holds no finished result files. Run a sweep first, or check --input_dir")
        contents, folder = Contents.of(runs, gaps, results), ReportFolder(place)
        playback = playable_clips(runs, folder, embed_clips)
        page = _add_files(with_relative_paths(contents, runs, results), playback, folder)
        folder.save()
    remarks = _on_other_files(folder)
    if copies := sum(link.startswith(COPIES) for link in playback.links.values()):
        remarks.insert(0, f"{place / COPIES} holds copies of {copies:,} of your clips, which the page plays.")
    return "\n".join([printed(contents), "", *map(printable, remarks), f"Report: {place / page}"])


def _add_files(contents: Contents, playback: Playback, folder: ReportFolder) -> str:
    """Return the page's name."""
    from audio_interference.reporting.figures.charts import charts

    folder.add("summary.csv", summary_csv(contents.runs))
    folder.add("summary.md", markdown_table(contents.sections))
    folder.add("summary.tex", latex_table(contents.sections))
    for name, text in task_tables(contents.runs):
        folder.add(name, text)
    pictures = draw_figures(charts(contents.runs, contents.overview, contents.boards))
    for picture in pictures:
        folder.add(f"figures/{picture.name}.pdf", picture.pdf)
        folder.add(f"figures/{picture.name}.png", picture.png)
    return folder.add(_PAGE, render_page(contents, pictures, playback, _on_other_files(folder)))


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
