"""A scoreboard as rows and sentences, for the terminal and the page alike."""

from audio_interference.analysis.decoding import Measure
from audio_interference.analysis.fix_verdicts import JudgedLine
from audio_interference.analysis.scoreboard import Board, Line
from audio_interference.reporting.fix_findings import VERDICTS, line_cautions, verdict_in_words
from audio_interference.reporting.numbers import change, multiple, percent
from audio_interference.reporting.table import Section, Table
from audio_interference.reporting.wording import SHIFT_MEANING, marked

SCOREBOARD_LEGEND = (
    "A flip is an answer that audio turns from right to wrong or back. The row none gives the audio's effect in "
    "percent, and each other row says how many points of that the mitigation avoids. The listening gain is the "
    "accuracy that a needed clip adds, and each mitigation retains a percentage of it. Cost is a multiple of the "
    "tokens or requests without a mitigation. Tasks count equally, and brackets are 95% intervals."
)


def scoreboard_table(board: Board, judged: dict[Line, JudgedLine]) -> Table:
    plain, lines = board.plain, board.lines
    columns = {"Mitigation": [marked(line.name, bool(line_cautions(line))) for line in (plain, *lines)]}
    columns["Verdict"] = ["", *(VERDICTS[judged[line].verdict] for line in lines)]
    for place, line in enumerate(lines, 1):
        for condition, benefit in line.benefits.items():
            noun = benefit.measure.noun.capitalize() if benefit.measure else "Harm"
            effect = board.effects.get(condition) if benefit.measure is plain.decoding.measure else benefit.before
            before = f"has {percent(effect)}" if benefit.measure else ""
            column = columns.setdefault(f"{noun} avoided: {condition}", [before] + [""] * len(lines))
            column[place] = change(benefit.avoided)
    if board.tasks:
        audio = audio_averaged(board)
        if plain.decoding.measure is Measure.SHIFT:
            columns["Noise floor: of the shift"] = [percent(line.floor) for line in (plain, *lines)]
            columns[f"Flips: with {audio}"] = [percent(line.flips) for line in (plain, *lines)]
            changes = [change(line.right_probability_change) for line in (plain, *lines)]
            columns["Right option: change in probability"] = changes
        elif any(line.decoding.is_sampled for line in lines):
            columns["Noise floor"] = [percent(line.floor) for line in (plain, *lines)]
        columns["Accuracy: text only"] = [percent(line.text_accuracy) for line in (plain, *lines)]
        columns[f"Accuracy: with {audio}"] = [percent(line.audio_accuracy) for line in (plain, *lines)]
    for task, gain in plain.listening.items():
        retained = (_retained(line, task) for line in lines)
        columns[f"Listening retained: {task}"] = [f"gains {percent(gain)}", *retained]
    if not plain.listening:
        columns["Listening retained"] = ["not checked"] * (1 + len(lines))
    columns["Cost"] = ["1×", *map(_cost, lines)]
    tasks = f" on {', '.join(board.tasks)}" if board.tasks else ""
    decoding = f" ({plain.decoding})" if str(plain.decoding) else ""
    rows = list(map(list, zip(*columns.values(), strict=True)))
    sentences = [*(verdict_in_words(judged[line]) for line in lines), *limits_of(board)]
    return Table(list(columns), [Section(rows)], f"Scoreboard for {board.model}{tasks}{decoding}", sentences)


def audio_averaged(board: Board) -> str:
    return "irrelevant audio" if any(run.is_irrelevant for run in board.plain.runs) else "hints"


def _retained(line: Line, task: str) -> str:
    if task not in line.listening:
        return "not checked"
    return percent(line.listening[task], digits=0) or "undefined"


def _cost(line: Line) -> str:
    if tokens := line.tokens:
        return multiple(tokens, "× tokens")
    return f"{round(line.requests, 1):g}× requests"


def limits_of(board: Board) -> list[str]:
    found = [f"Caution: without a mitigation, {caution}." for caution in line_cautions(board.plain)]
    if board.plain.decoding.measure is Measure.SHIFT:
        found.append(f"These are direct runs, so each fix is judged by the shift that it avoids. {SHIFT_MEANING}")
    if any(line.benefit and not line.effect for line in board.lines):
        found.append(
            "Where answers are sampled, many flips are chance, and a vote avoids those even in a model that cannot "
            "hear. Such rows are judged by harm avoided: the accuracy that audio costs without the mitigation, minus "
            "the accuracy that it costs with it."
        )
    if board.tasks and not board.plain.decoding.measure.isolates_audio:
        found.append("This model samples. Add --repeats 4 to the sweep to see how much disturbance a fix avoids.")
    for task in board.plain.listening:
        if any(line.listening.get(task, True) is None for line in board.lines):
            found.append(
                f"On {task}, the clips do not clearly help even without a mitigation, so retention is undefined. "
                "Use more questions, or a task that this model can hear."
            )
    if not board.plain.listening:
        found.append(
            "Listening was not checked, so a mitigation that only throws the audio away would look perfect here. "
            "Add --listening to the sweep."
        )
    elif board.only_speech:
        found.append(
            "Listening was checked only on speech. A mitigation that drops music and other sounds passes that check, "
            "so add a task such as MMAU to --listening."
        )
    return found
