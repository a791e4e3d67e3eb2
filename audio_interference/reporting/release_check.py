"""What `compare.py` prints: tables and a verdict, or the same as JSON."""

from collections.abc import Iterator
from typing import Any

from audio_interference.analysis.grouping import grouped
from audio_interference.gating.checks import Check, Checked, OnTask, Verdict, figures_of
from audio_interference.gating.decision import EXIT_CODES, Decision
from audio_interference.reporting.escaping import printable
from audio_interference.reporting.numbers import change, number, percent
from audio_interference.reporting.table import Section, Table
from audio_interference.reporting.wording import counted
from audio_interference.scoring.estimates import Estimate

_SIDES = ("candidate", "reference")
_HEADER = [
    "Check",
    "Task",
    "Candidate / reference",
    "Difference",
    "Verdict",
    "Accuracy",
    "Noise floor",
    "Listening gain",
]
_SENTENCES_SHOWN = 8  # of each kind
_LEGEND = (
    "Figures are percentages, the candidate's before the reference's. The difference is in points, with its 95% "
    "interval.\nTasks count equally. A check passes when its interval rules out a loss of more than the margin."
)


def as_json(decision: Decision) -> dict[str, Any]:
    return {
        "verdict": decision.verdict,
        "exit_code": EXIT_CODES[decision.verdict],
        "candidate": str(decision.candidate),
        "reference": str(decision.reference),
        "margin": decision.margin,
        "questions_needed": decision.questions_needed,
        "checks": list(map(_check_json, decision.checks)),
        "problems": decision.problems,
        "cautions": decision.cautions,
    }


def _check_json(check: Check) -> dict[str, Any]:
    return {
        "measure": check.measure,
        "condition": check.run.source.condition,
        "decoding": str(check.run.decoding),
        "verdict": check.verdict,
        "obstacle": check.obstacle,
        "questions_needed": check.questions_needed,
        **figures_of(check.tasks),
        "p_value_holm": check.adjusted_p_value,
        "tasks": [
            {
                "task": task.pair.candidate.source.task,
                **figures_of([task]),
                **{f"{side}_path": run.source.file for side, run in zip(_SIDES, task.pair, strict=True)},
            }
            for task in check.tasks
        ],
    }


def as_text(decision: Decision) -> str:
    blocks = [printable(f"{decision.candidate} against {decision.reference}, with a margin of {_margin(decision)}")]
    for decoding, checks in grouped(decision.checks, lambda check: str(check.run.decoding)).items():
        columns = zip(_HEADER, *(row for check in checks for row in _rows(check)), strict=True)
        header, *rows = map(list, zip(*(column for column in columns if any(column[1:])), strict=True))
        blocks.append(Table(header, [Section(rows, f"Decoding: {decoding}" if decoding else "")]).as_text())
    if decision.checks:
        blocks.append(_LEGEND)
    blocks.append("\n".join(printable(f"Caution: {each}") for each in _first(decision.cautions)))
    blocks.append("\n".join(map(printable, _verdict(decision))))
    return "\n\n".join(filter(None, blocks))


def _rows(check: Check) -> Iterator[list[str]]:
    def row(task: str, tasks: list[OnTask], difference: Estimate | None, verdict: str) -> list[str]:
        figures = figures_of(tasks)

        def both(suffix: str) -> str:
            values = [figures[side + suffix] for side in _SIDES]
            shown = (number(value) or "?" for value in values)
            return "" if values == [None, None] else " / ".join(shown)

        beside = ["" if check.measure.is_accuracy else both("_accuracy"), both("_noise_floor"), both("_listening_gain")]
        return [_name(check), task, both(""), change(difference), verdict, *beside]

    for task in check.tasks:
        verdict = check.verdict if len(check.tasks) == 1 else ""
        yield row(task.pair.candidate.source.task, [task], task.difference, verdict)
    if len(check.tasks) > 1:
        yield row("pooled", check.tasks, check.difference, check.verdict)


def _name(check: Check) -> str:
    if check.measure is Checked.TEXT_ACCURACY:
        return "text-only accuracy"
    return "listening accuracy" if check.measure.is_accuracy else f"{check.measure} with {check.run.label}"


def _margin(decision: Decision) -> str:
    return f"{100 * decision.margin:g} point{'' if decision.margin == 0.01 else 's'}"


def _first(sentences: list[str]) -> list[str]:
    if len(sentences) <= _SENTENCES_SHOWN + 1:
        return sentences
    return [*sentences[:_SENTENCES_SHOWN], f"{len(sentences) - _SENTENCES_SHOWN} more are in the output of --json."]


def _verdict(decision: Decision) -> Iterator[str]:
    checks = decision.checks
    if decision.verdict is Verdict.PASS:
        yield f"PASS: in all {len(checks)} checks, the candidate is no worse by more than {_margin(decision)}."
        return
    failing = [check for check in checks if check.verdict is decision.verdict]
    if decision.verdict is Verdict.WORSE:
        yield f"WORSE: the candidate is detectably worse in {len(failing)} of {counted(len(checks), 'check')}."
    else:
        yield "UNDECIDED: the candidate is not shown to be within the margin, and is not detectably worse."
    has_several_decodings = len({check.run.decoding for check in checks}) > 1
    names = [f"{_name(check)} ({check.run.decoding})" if has_several_decodings else _name(check) for check in failing]
    reasons = [f"{name}: {_reason(check)}." for name, check in zip(names, failing, strict=True)]
    yield from (f"- {sentence}" for sentence in _first(reasons) + _first(decision.problems))
    if needed := decision.questions_needed:
        yield f"About {float(f'{needed:.2g}'):,.0f} questions in each task would settle it."


def _reason(check: Check) -> str:
    harm = check.harm
    if check.verdict is Verdict.WORSE and harm:
        return f"worse by {percent(harm, ' points')}"
    if check.obstacle or not harm:
        return check.obstacle or "its runs have no answered question in common"
    questions = sum(task.questions for task in check.tasks)
    return f"on {questions:,} questions, it could be worse by up to {number(harm.high)} points"
