"""What `compare.py` prints: tables and a verdict, for a terminal, as Markdown or as JSON."""

import re
from collections.abc import Iterator
from typing import Any

from audio_interference.analysis.grouping import grouped
from audio_interference.gating.checks import SIDES, Check, Checked, OnTask, Verdict, figures_of
from audio_interference.gating.decision import EXIT_CODES, Decision
from audio_interference.reporting.escaping import markdown, printable
from audio_interference.reporting.numbers import change, number, percent
from audio_interference.reporting.table import Section, Table
from audio_interference.reporting.wording import counted, listed
from audio_interference.scoring.estimates import Estimate

_HEADER = [
    "Check",
    "Task",
    "Candidate / reference",
    "Difference",
    "Verdict",
    "Accuracy",
    "Noise floor",
    "Listening gain",
    "Probability shift",
    "Floor of the shift",
    "Right option's probability",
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
        "left_out": decision.left_out,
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
                **{f"{side}_path": run.source.file for side, run in zip(SIDES, task.pair, strict=True)},
            }
            for task in check.tasks
        ],
    }


def as_text(decision: Decision) -> str:
    blocks = [printable(_title(decision)), *(table.as_text() for table in _tables(decision))]
    if decision.checks:
        blocks.append(_LEGEND)
    blocks.append("\n".join(map(printable, _notes(decision))))
    verdict = [_headline(decision), *(f"- {reason}" for reason in _reasons(decision)), *_questions(decision)]
    blocks.append("\n".join(map(printable, verdict)))
    return "\n\n".join(filter(None, blocks))


def as_markdown(decision: Decision) -> str:
    """For a pull request's comment, which is read from the top."""
    blocks = [
        f"**{_as_block(_headline(decision))}**",
        "\n".join(f"- {_as_block(reason)}" for reason in _reasons(decision)),
        *map(_as_block, [*_questions(decision), f"{_title(decision)}."]),
        *(table.as_markdown().rstrip() for table in _tables(decision)),
        _as_block(_LEGEND) if decision.checks else "",
        "\n".join(f"- {_as_block(note)}" for note in _notes(decision)),
    ]
    # An invisible space keeps a name from becoming a mention, a reference to an issue, an emoji or a link.
    return re.sub(r"@|#(?=\w)|:(?=[\w/+])|www(?=\.)", r"\g<0>&#8203;", "\n\n".join(filter(None, blocks)))


def _as_block(text: str) -> str:
    """A name at its start must not open a heading or a list."""
    return re.sub(r"^(\d*)([-+#.)\[])", r"\1\\\2", markdown(text).strip())


def _title(decision: Decision) -> str:
    return f"{decision.candidate} against {decision.reference}, with a margin of {_margin(decision)}"


def _tables(decision: Decision) -> Iterator[Table]:
    for decoding, checks in grouped(decision.checks, lambda check: str(check.run.decoding)).items():
        columns = zip(_HEADER, *(row for check in checks for row in _rows(check)), strict=True)
        header, *rows = map(list, zip(*(column for column in columns if any(column[1:])), strict=True))
        yield Table(header, [Section(rows, f"Runs: {decoding}" if decoding else "")])


def _notes(decision: Decision) -> Iterator[str]:
    if any("probability_shift" in check.run.estimates for check in decision.checks):
        yield "The probability shift and the audio's change to the right option's probability decide nothing here."
    if places := grouped(decision.left_out, lambda file: file.partition("/")[0]):
        names = [f"{place} ({counted(len(files), 'file')})" for place, files in places.items()]
        yield f"Left out, since only the reference was run with their fix: {listed(names, _SENTENCES_SHOWN)}."
    yield from (f"Caution: {each}" for each in _first(decision.cautions))


def _rows(check: Check) -> Iterator[list[str]]:
    def row(task: str, tasks: list[OnTask], difference: Estimate | None, verdict: str) -> list[str]:
        figures = figures_of(tasks)

        def both(suffix: str, sign: str = "") -> str:
            values = [figures.get(side + suffix) for side in SIDES]
            shown = (number(value, sign=sign) or "?" for value in values)
            return "" if values == [None, None] else " / ".join(shown)

        beside = ["" if check.measure.is_accuracy else both("_accuracy"), both("_noise_floor"), both("_listening_gain")]
        if check.measure.is_accuracy:
            beside += ["", "", both("_right_probability_change", "+")]
        else:
            beside += [both("_probability_shift"), both("_probability_shift_floor"), ""]
        return [_name(check), task, both(""), change(difference), verdict, *beside]

    for task in check.tasks:
        verdict = check.verdict if len(check.tasks) == 1 else ""
        yield row(task.pair.candidate.source.task, [task], task.difference, verdict)
    if len(check.tasks) > 1:
        yield row("pooled", check.tasks, check.difference, check.verdict)


def _name(check: Check) -> str:
    if check.measure is Checked.TEXT_ACCURACY:
        return "text-only accuracy"
    if check.measure is Checked.LISTENING_ACCURACY:
        return "listening accuracy"
    return f"{'accuracy' if check.measure.is_accuracy else check.measure} with {check.run.label}"


def _margin(decision: Decision) -> str:
    return f"{100 * decision.margin:g} point{'' if decision.margin == 0.01 else 's'}"


def _first(sentences: list[str]) -> list[str]:
    if len(sentences) <= _SENTENCES_SHOWN + 1:
        return sentences
    return [*sentences[:_SENTENCES_SHOWN], f"{len(sentences) - _SENTENCES_SHOWN} more are in the output of --json."]


def _headline(decision: Decision) -> str:
    checks = counted(len(decision.checks), "check")
    if decision.verdict is Verdict.PASS:
        line = f"PASS: in all {checks}, the candidate is no worse by more than {_margin(decision)}."
    elif decision.verdict is Verdict.WORSE:
        line = f"WORSE: the candidate is detectably worse in {len(_deciding(decision))} of {checks}."
    else:
        line = "UNDECIDED: these results show neither that the candidate is within the margin nor that it is worse."
    return " ".join([line, *decision.qualifiers])


def _deciding(decision: Decision) -> list[Check]:
    if decision.verdict is Verdict.PASS or decision.is_stale:
        return []
    return [check for check in decision.checks if check.verdict is decision.verdict]


def _reasons(decision: Decision) -> list[str]:
    has_several_decodings = len({check.run.decoding for check in decision.checks}) > 1

    def name(check: Check) -> str:
        return f"{_name(check)} ({check.run.decoding})" if has_several_decodings else _name(check)

    by_reason = grouped(_deciding(decision), _reason)
    reasons = _first([f"{'; '.join(map(name, checks))}: {reason}." for reason, checks in by_reason.items()])
    problems = _first(decision.problems)
    return reasons + problems if decision.verdict is Verdict.WORSE else problems + reasons


def _questions(decision: Decision) -> Iterator[str]:
    if needed := decision.questions_needed:
        count = f"{float(f'{needed:.2g}'):,.0f} questions in each task"
        if decision.problems or any(check.obstacle for check in decision.checks):
            yield f"More questions alone would not settle it. Once the rest is mended, it needs about {count}."
        else:
            yield f"About {count} would settle it."


def _reason(check: Check) -> str:
    harm = check.harm
    if check.verdict is Verdict.WORSE and harm:
        worse = f"worse by {percent(harm, ' points')}"
        if not (cut := check.candidate_share_cut):
            return worse
        return f"{worse}. Up to {number(cut)}% of the candidate's answers were cut at --max_tokens"
    if check.obstacle or not harm:
        return check.obstacle or "its runs have no answered question in common"
    questions = sum(task.questions for task in check.tasks)
    return f"on {questions:,} questions, it could be worse by up to {number(harm.high)} points"
