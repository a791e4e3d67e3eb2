"""For a paper: each scoreboard, in Markdown as a whole, and in LaTeX as two tables that fit a page."""

from collections.abc import Iterator
from dataclasses import replace

from audio_interference.analysis.decoding import Measure
from audio_interference.analysis.fix_verdicts import JudgedLine
from audio_interference.analysis.folder_analysis import Analysis
from audio_interference.analysis.scoreboard import Board, Line
from audio_interference.reporting.booktabs import booktabs
from audio_interference.reporting.escaping import MARK, markdown
from audio_interference.reporting.fix_findings import VERDICTS, line_cautions
from audio_interference.reporting.numbers import change, percent
from audio_interference.reporting.scoreboard_table import SCOREBOARD_LEGEND, audio_averaged, limits_of, scoreboard_table
from audio_interference.reporting.table import Section, Table
from audio_interference.reporting.task_tables import file_stems
from audio_interference.reporting.wording import marked


def scoreboard_files(analysis: Analysis) -> Iterator[tuple[str, str]]:
    """Each file's name and its text."""
    judged = {each.line: each for fix in analysis.judged_fixes for each in fix.lines}
    names = file_stems([board.plain.runs[0].source.model for board in analysis.boards])
    for name, board in zip(names, analysis.boards, strict=True):
        whole = scoreboard_table(board, judged)
        explained = replace(whole, sentences=[SCOREBOARD_LEGEND, *whole.sentences])
        yield f"scoreboard_{name}.md", f"**{markdown(whole.title)}**\n\n{explained.as_markdown()}"
        tables = [booktabs(_overall(board, judged, whole.title), f"tab:scoreboard-{name}")]
        if any(line.benefits for line in board.lines):
            tables.append(booktabs(_by_condition(board, whole.title), f"tab:scoreboard-{name}-conditions"))
        yield f"scoreboard_{name}.tex", "\n".join(tables)


def _overall(board: Board, judged: dict[Line, JudgedLine], title: str) -> Table:
    lines = [board.plain, *board.lines]
    names = [f"{line.name} ({VERDICTS[judged[line].verdict]})" if line in judged else line.name for line in lines]
    columns = {"Fix": [marked(name, bool(line_cautions(line))) for name, line in zip(names, lines, strict=True)]}
    for line_place, line in enumerate(lines):
        if line.benefit:
            heading = f"{_noun(line.measure if line.effect else None).capitalize()} avoided: (points)"
            columns.setdefault(heading, [""] * len(lines))[line_place] = change(line.benefit)
    sentences = ["Brackets are 95% intervals, and tasks count equally."]
    if board.tasks:
        columns["Accuracy,: text (%)"] = [percent(line.text_accuracy) for line in lines]
        columns["Accuracy,: audio (%)"] = [percent(line.audio_accuracy) for line in lines]
        sentences.append(f"Figures with audio are means over the conditions with {audio_averaged(board)}.")
    if board.plain.listening:
        retained = (percent(line.least_retained, digits=0) or "unknown" for line in board.lines)
        columns["Listening: retained (%)"] = ["", *retained]
        sentences.append(
            "Listening retained is the share kept of what a needed clip adds, on the task where it is least."
        )
    if cautions := list(dict.fromkeys(caution for line in board.lines for caution in line_cautions(line))):
        sentences.append(f"{MARK} Caution: {'; '.join(cautions[:2])}.")
    rows = list(map(list, zip(*columns.values(), strict=True)))
    return Table(list(columns), [Section(rows)], title, [*sentences, *limits_of(board)])


def _by_condition(board: Board, title: str) -> Table:
    sections: dict[str, list[list[str]]] = {}
    for line in board.lines:
        for condition, benefit in line.benefits.items():
            name = marked(line.name, bool(line_cautions(line)))
            row = [name, _noun(benefit.measure), percent(benefit.before), change(benefit.avoided)]
            sections.setdefault(condition, []).append(row)
    header = ["Fix", "Measure", "Without the fix: (%)", "Avoided: (points)"]
    sentences = [f"Brackets are 95% intervals. A {MARK} marks a caution, which the table of all conditions gives."]
    return Table(header, [Section(rows, name) for name, rows in sections.items()], f"{title}, by condition", sentences)


def _noun(measure: Measure | None) -> str:
    return measure.noun if measure else "harm"
