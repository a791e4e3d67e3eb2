"""A scoreboard as rows and sentences, for the terminal, the page and a paper alike."""

from collections.abc import Sequence
from typing import NamedTuple

from audio_interference.analysis.decoding import Measure
from audio_interference.analysis.fix_verdicts import JudgedLine
from audio_interference.analysis.scoreboard import Board, Line
from audio_interference.reporting.fix_findings import VERDICTS, line_cautions, verdict_in_words
from audio_interference.reporting.numbers import change, multiple, percent
from audio_interference.reporting.table import Section, Table
from audio_interference.reporting.wording import SHIFT_MEANING, marked

SCOREBOARD_LEGEND = (
    "A flip is an answer that audio turns from right to wrong or back. Listening retained is the share that a fix "
    "keeps of the accuracy that a needed clip adds, on the task where it is least. Cost is a multiple of the tokens or "
    "requests with no fix. Tasks count equally, and brackets are 95% intervals."
)


class BoardTables(NamedTuple):
    overall: Table  # a few columns, with the verdicts
    details: list[Table]


def scoreboard_tables(board: Board, judged: dict[Line, JudgedLine], chosen: Sequence[str] = ()) -> BoardTables:
    """`chosen` has the labels of the conditions to show, in their order."""
    tasks = f" on {', '.join(board.tasks)}" if board.tasks else ""
    decoding = f" ({board.plain.decoding})" if str(board.plain.decoding) else ""
    subject = f"{board.model}{tasks}{decoding}"
    details = _by_condition(board, subject, chosen), _beside(board, subject), _listening(board, subject)
    return BoardTables(_overall(board, judged, subject), [table for table in details if table.rows])


def _name(line: Line) -> str:
    return marked(line.name, bool(line_cautions(line)))


def _noun(measure: Measure | None) -> str:
    return measure.noun.capitalize() if measure else "Harm"


def _overall(board: Board, judged: dict[Line, JudgedLine], subject: str) -> Table:
    lines = [board.plain, *board.lines]
    columns = {"Fix": list(map(_name, lines)), "Verdict": ["", *(VERDICTS[judged[line].verdict] for line in lines[1:])]}
    for place, line in enumerate(lines):
        if line.benefit:
            heading = f"{_noun(line.measure if line.effect else None)} avoided: (points)"
            columns.setdefault(heading, [""] * len(lines))[place] = change(line.benefit)
    sentences = [verdict_in_words(judged[line]) for line in board.lines]
    if board.tasks:
        columns["Accuracy: text only (%)"] = [percent(line.text_accuracy) for line in lines]
        columns["Accuracy: with audio (%)"] = [percent(line.audio_accuracy) for line in lines]
    columns["Listening: retained (%)"] = ["", *map(_least_retained, board.lines)]
    columns["Cost"] = ["1×", *map(_cost, board.lines)]
    return Table.of_columns(columns, f"Scoreboard for {subject}", [*sentences, *limits_of(board)])


def _by_condition(board: Board, subject: str, chosen: Sequence[str]) -> Table:
    sections: dict[str, list[list[str]]] = {label: [] for label in chosen}
    for line in board.lines:
        for label, benefit in line.benefits.items():
            if not chosen or label in chosen:
                row = [_name(line), _noun(benefit.measure).lower(), percent(benefit.before), change(benefit.avoided)]
                sections.setdefault(label, []).append(row)
    header = ["Fix", "Effect", "With no fix: (%)", "Avoided: (points)"]
    shown = [Section(rows, label) for label, rows in sections.items() if rows]
    return Table(header, shown, f"What each fix avoids, by condition, for {subject}")


def _beside(board: Board, subject: str) -> Table:
    """What a shift, or a sampled answer, must be read with."""
    lines = [board.plain, *board.lines]
    columns = {"Fix": list(map(_name, lines))}
    if board.tasks and board.plain.decoding.measure is Measure.SHIFT:
        columns["Noise floor: of the shift (%)"] = [percent(line.floor) for line in lines]
        columns["Flips: with audio (%)"] = [percent(line.flips) for line in lines]
        columns["Right option: change (points)"] = [change(line.right_probability_change) for line in lines]
    elif board.tasks and any(line.decoding.is_sampled for line in board.lines):
        columns["Noise floor: (%)"] = [percent(line.floor) for line in lines]
    return Table.of_columns(columns, f"More figures of each fix, for {subject}")


def _listening(board: Board, subject: str) -> Table:
    sections = [
        Section([[_name(line), percent(gain), _retained(line, task)] for line in board.lines], task)
        for task, gain in board.plain.listening.items()
    ]
    return Table(["Fix", "Gain with no fix: (points)", "Retained: (%)"], sections, f"Listening, by task, for {subject}")


def _least_retained(line: Line) -> str:
    return percent(line.least_retained, digits=0) or ("unknown" if line.listening else "not checked")


def _retained(line: Line, task: str) -> str:
    if task not in line.listening:
        return "not checked"
    return percent(line.listening[task], digits=0) or "unknown"


def _cost(line: Line) -> str:
    if tokens := line.tokens:
        return multiple(tokens, "× tokens")
    return f"{round(line.requests, 1):g}× requests"


def limits_of(board: Board) -> list[str]:
    found = [f"Caution: with no fix, {caution}." for caution in line_cautions(board.plain)]
    if any(run.is_hint for run in board.plain.runs):
        has_others = any(run.is_irrelevant for run in board.plain.runs)
        found.append(f"The figures with audio {'leave out' if has_others else 'are those of'} the wrong hints.")
    if board.plain.decoding.measure is Measure.SHIFT:
        found.append(f"These are direct runs, so each fix is judged by the shift that it avoids. {SHIFT_MEANING}")
    if any(line.benefit and not line.effect for line in board.lines):
        found.append(
            "Where answers are sampled, many flips are chance, and a vote avoids those even in a model that cannot "
            "hear. Such rows are judged by harm avoided: the accuracy that audio costs without the fix, minus "
            "the accuracy that it costs with it."
        )
    if board.tasks and not board.plain.decoding.measure.isolates_audio:
        found.append("This model samples. Add --repeats 4 to the sweep to see how much disturbance a fix avoids.")
    for task in board.plain.listening:
        if any(line.listening.get(task, True) is None for line in board.lines):
            found.append(
                f"On {task}, the clips do not clearly help even with no fix, so the listening retained is unknown. "
                "Use more questions, or a task that this model can hear."
            )
    if not board.plain.listening:
        found.append(
            "Listening was not checked, so a fix that only throws the audio away would look perfect here. "
            "Add --listening to the sweep."
        )
    elif board.only_speech:
        found.append(
            "Listening was checked only on speech. A fix that drops music and other sounds passes that check, "
            "so add a task such as MMAU to --listening."
        )
    return found
