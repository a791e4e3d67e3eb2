"""A scoreboard as rows and sentences, for the terminal and the page alike."""

from audio_interference.analysis.scoreboard import Board, Line
from audio_interference.reporting.numbers import change, multiple, percent
from audio_interference.reporting.table import Section, Table
from audio_interference.reporting.wording import first_caution, marked
from audio_interference.terminal.errors import shorten

SCOREBOARD_LEGEND = (
    "A flip is an answer that audio turns from right to wrong or back. The row none gives the percentage that flips, "
    "and each other row says how many points of that the mitigation avoids. The listening gain is the accuracy that a "
    "needed clip adds, and each mitigation retains a percentage of it. Cost is a multiple of the tokens or requests "
    "without a mitigation. Tasks count equally, and brackets are 95% intervals."
)


def scoreboard_table(board: Board) -> Table:
    plain, lines = board.plain, board.lines
    columns = {"Mitigation": [marked(shorten(line.name, 40), bool(line_cautions(line))) for line in (plain, *lines)]}
    for condition, effect in plain.effects.items() if any(line.effects for line in lines) else ():
        avoided = (change(line.effects.get(condition)) for line in lines)
        columns[f"{plain.decoding.measure.noun.capitalize()} avoided: {condition}"] = [
            f"has {percent(effect)}",
            *avoided,
        ]
    if board.tasks:
        if any(line.decoding.is_sampled for line in lines):
            columns["Noise floor"] = [percent(line.floor) for line in (plain, *lines)]
            columns["Harm avoided"] = ["", *(change(line.harm_avoided) for line in lines)]
        columns["Accuracy: text only"] = [percent(line.text_accuracy) for line in (plain, *lines)]
        columns["Accuracy: with audio"] = [percent(line.audio_accuracy) for line in (plain, *lines)]
    for task, gain in plain.listening.items():
        retained = (_retained(line, task) for line in lines)
        columns[f"Listening retained: {task}"] = [f"gains {percent(gain)}", *retained]
    if not plain.listening:
        columns["Listening retained"] = ["not checked"] * (1 + len(lines))
    columns["Cost"] = ["1×", *map(_cost, lines)]
    tasks = f" on {', '.join(board.tasks)}" if board.tasks else ""
    decoding = f" ({plain.decoding})" if str(plain.decoding) else ""
    rows = list(map(list, zip(*columns.values(), strict=True)))
    sentences = [*map(_verdict, lines), *_limits(board)]
    return Table(list(columns), [Section(rows)], f"Scoreboard for {board.model}{tasks}{decoding}", sentences)


def line_cautions(line: Line) -> list[str]:
    cautions = first_caution(line.runs)
    if line.lacking:
        cautions.append(
            f"it lacks {line.lacking} of the {line.lacking + len(line.runs)} runs, so its averages are over fewer"
        )
    return cautions + line.edits


def _retained(line: Line, task: str) -> str:
    if task not in line.listening:
        return "not checked"
    return percent(line.listening[task], digits=0) or "undefined"


def _cost(line: Line) -> str:
    if tokens := line.tokens:
        return multiple(tokens, "× tokens")
    return f"{round(line.requests, 1):g}× requests"


def _verdict(line: Line) -> str:
    """No mitigation is called the best: which price is fair depends on what the model is for."""
    sentences = [f"{line.name} {avoids(line)}."] if line.benefit else []
    sentences.append(f"{'It' if sentences else line.name} {listening_of(line)}{_what_retention_means(line)}.")
    for name, estimate in ("with text only", line.text_accuracy_change), ("with audio", line.audio_accuracy_change):
        if estimate and estimate.is_below_zero:
            sentences.append(f"Accuracy {name} changes by {percent(estimate, ' points')}.")
    if cautions := line_cautions(line):
        sentences.append(f"Caution: {'; '.join(cautions)}.")
    return " ".join(sentences)


def avoids(line: Line) -> str:
    assert line.benefit
    what = f"of {line.decoding.measure.noun}" if line.effect else "of the audio's harm to accuracy"
    on_average = " on average" if len(line.effects) > 1 else ""
    if not line.is_beyond_chance:
        return f"avoids {percent(line.benefit, ' points')} {what}{on_average}, which may be chance"
    if line.helps:
        return f"avoids {percent(line.benefit, ' points')} {what}{on_average}"
    return f"adds {percent(-line.benefit, ' points')} {what}{on_average}"


def listening_of(line: Line) -> str:
    if not line.listening:
        return "was not checked for listening"
    if not (retained := line.least_retained):
        return "cannot be judged on listening"
    tasks = [task for task, each in line.listening.items() if each is retained]
    return f"retains {percent(retained, '%', 0)} of the listening gain on {tasks[0]}"


def _what_retention_means(line: Line) -> str:
    if not line.listens_less:
        return ""
    return ", so nothing shows that the model still listens" if line.may_be_deaf else ", so the model listens less"


def _limits(board: Board) -> list[str]:
    found = [f"Caution: without a mitigation, {caution}." for caution in line_cautions(board.plain)]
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
