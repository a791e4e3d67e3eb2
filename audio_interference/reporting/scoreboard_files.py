"""For a paper: each scoreboard in Markdown, and in LaTeX as tables that fit a page."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from audio_interference.analysis.folder_analysis import Analysis
from audio_interference.analysis.scoreboard import Board
from audio_interference.reporting.booktabs import booktabs
from audio_interference.reporting.escaping import MARK, markdown
from audio_interference.reporting.fix_findings import line_cautions
from audio_interference.reporting.scoreboard_table import SCOREBOARD_LEGEND, limits_of, scoreboard_tables
from audio_interference.reporting.table import Section, Table
from audio_interference.reporting.task_tables import file_stems
from audio_interference.results.folder_names import folder_name


def scoreboard_files(analysis: Analysis, chosen: Sequence[str] = ()) -> Iterator[tuple[str, str]]:
    """Each file's name and its text."""
    names = file_stems([board.plain.runs[0].source.model for board in analysis.boards], folder_name)
    for name, board in zip(names, analysis.boards, strict=True):
        overall, details = scoreboard_tables(board, analysis.judged_lines, chosen)
        tables = [replace(overall, sentences=[SCOREBOARD_LEGEND, *overall.sentences]), *details]
        yield (
            f"scoreboard_{name}.md",
            "\n".join(f"**{markdown(each.title)}**\n\n{each.as_markdown()}" for each in tables),
        )
        floats = [booktabs(each, f"tab:scoreboard-{name}-{place}") for place, each in enumerate(details, 2)]
        yield (
            f"scoreboard_{name}.tex",
            "\n".join([booktabs(_narrow(overall, board), f"tab:scoreboard-{name}"), *floats]),
        )


def _narrow(overall: Table, board: Board) -> Table:
    """The verdict and the cost, which are its second column and its last, go with the fix's name."""
    rows = [
        [f"{name} ({verdict}; {cost.partition(' [')[0]})" if verdict else name, *figures]
        for name, verdict, *figures, cost in overall.rows
    ]
    cautions = list(dict.fromkeys(caution for line in board.lines for caution in line_cautions(line)))
    sentences = [SCOREBOARD_LEGEND, *limits_of(board), *(f"{MARK} Caution: {each}." for each in cautions[:2])]
    header = [name.replace(" avoided: (points)", ": avoided") for name in ("Fix", *overall.header[2:-1])]
    header = [name.removesuffix(" (%)") for name in header]
    return Table(header, [Section(rows)], f"{overall.title}, in percent and points", sentences)
