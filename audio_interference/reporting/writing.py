"""Writing a folder's report into it."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from audio_interference.analysis.folder_analysis import Analysis, analyse_folder
from audio_interference.reporting.answers_table import check_answers_path, write_answers
from audio_interference.reporting.booktabs import booktabs
from audio_interference.reporting.chosen_conditions import labels_of
from audio_interference.reporting.commands import Command, commands_for
from audio_interference.reporting.contents import Contents
from audio_interference.reporting.escaping import printable
from audio_interference.reporting.figures.files import draw_figures
from audio_interference.reporting.ownership import ReportFolder
from audio_interference.reporting.paths import absolute, with_relative_paths
from audio_interference.reporting.runs_table import runs_table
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


@dataclass(frozen=True, kw_only=True)
class Wishes:
    """Each field is the flag of its name in report.py."""

    output_dir: Path | None = None
    embed_clips: bool = False
    reference: str | None = None
    conditions: Sequence[str] = ()
    answers: Path | None = None


def write_report(results: Path, wishes: Wishes, is_brief: bool = False) -> str:
    """Return the findings, the tables unless it is brief, and the page's path, for the terminal."""
    if not results.is_dir():
        raise UserError(f"{results} is not a folder. Give --input_dir the folder that holds the results")
    if wishes.answers:
        check_answers_path(wishes.answers)
    place, reference = wishes.output_dir or results, wishes.reference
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
        playback = playable_clips(runs, folder, wishes.embed_clips)
        to_send, commands = with_relative_paths((analysis, commands_for(runs, results)), runs, results)
        _add_tables(to_send, labels_of(wishes.conditions, runs, to_send.runs), folder)
        page = _add_page(to_send, commands, absolute(results).name, playback, folder)
        folder.save()
        if wishes.answers:
            write_answers(wishes.answers, runs, to_send.runs)
    remarks = _on_other_files(folder) + ([f"Answers: {wishes.answers}"] if wishes.answers else [])
    if copies := sum(link.startswith(COPIES) for link in playback.links.values()):
        remarks.insert(0, f"{place / COPIES} holds copies of {copies:,} of your clips, which the page plays.")
    if is_brief:
        flags = ["--input_dir", str(results), *(["--reference", reference] if reference else [])]
        remarks.insert(0, f"To print the tables, run report.py {shlex.join(flags)}")
    text = (in_brief if is_brief else with_tables)(Contents.of(analysis))
    return "\n".join([text, "", *map(printable, remarks), f"Report: {place / page}"])


def _add_tables(analysis: Analysis, chosen: Sequence[str], folder: ReportFolder) -> None:
    folder.add("summary.csv", summary_csv(analysis))
    folder.add("summary.md", (all_runs := runs_table(analysis, chosen)).as_markdown())
    folder.add("summary.tex", booktabs(replace(all_runs, title="The effect of irrelevant audio"), "tab:interference"))
    for name, text in (*task_tables(analysis.task_overviews, chosen), *scoreboard_files(analysis, chosen)):
        folder.add(name, text)


def _add_page(
    analysis: Analysis, commands: dict[str, Command], results_name: str, playback: Playback, folder: ReportFolder
) -> str:
    """Return the page's name."""
    from audio_interference.reporting.figures.charts import charts

    contents = Contents.of(analysis)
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
        warn(f"{len(gaps) - _GAPS_SHOWN} more warnings are in the report")
