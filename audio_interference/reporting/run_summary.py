"""What `evaluate.py` and `influence_rate.py` print: percentages, points and aligned tables."""

import json
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

from audio_interference.reporting.numbers import change, percent
from audio_interference.reporting.table import Section, Table
from audio_interference.scoring.accuracy import Accuracy
from audio_interference.scoring.estimates import Estimate
from audio_interference.scoring.flags import Scoring
from audio_interference.terminal.messages import say, warn
from audio_interference.terminal.tables import aligned

if TYPE_CHECKING:  # it needs NumPy, which evaluate.py does without
    from audio_interference.comparing.comparison import Comparison

Outcome: TypeAlias = "Accuracy | Comparison"
_rate = partial(percent, unit="%", digits=2)
_points = partial(change, digits=2)


def show(
    outcome: Outcome,
    groups: Mapping[str, Outcome],
    errors: int,
    cautions: list[str],
    headline: str,
    scoring: Scoring,
    **more_json: Any,
) -> None:
    values = outcome.as_json() | {"errors": errors, "scoring": scoring.rules}
    say(_summary(outcome, scoring.rules))
    if scoring.grouping:
        values[f"by_{scoring.grouping}"] = {name: group.as_json() for name, group in groups.items()}
        has_shift = "probability_shift" in values
        rows = [{scoring.grouping.capitalize(): name, **_group_row(group, has_shift)} for name, group in groups.items()]
        say("\n" + Table(list(rows[0]), [Section([list(row.values()) for row in rows])]).as_text())
    for caution in cautions:  # last, where they are not scrolled away
        warn(caution)
    print(json.dumps(values | more_json | {"cautions": cautions}) if scoring.as_json else headline)


def _accuracy(outcome: Outcome) -> Accuracy:
    return outcome if isinstance(outcome, Accuracy) else outcome.accuracy


def _summary(outcome: Outcome, rules: str) -> str:
    sides = [_accuracy(outcome)]
    samples = f", each with {sides[0].samples} samples graded alone" if sides[0].samples > 1 else ""
    lines = [
        ("Questions", f"{sides[0].questions}{samples} ({rules} scoring; brackets are 95% intervals)"),
        ("Accuracy", _rate(sides[0].rate)),
    ]
    if not isinstance(outcome, Accuracy):
        sides.append(outcome.baseline)
        directions = f"{outcome.right_to_wrong} right to wrong, {outcome.wrong_to_right} wrong to right"
        lines += [
            ("Baseline accuracy", _rate(outcome.baseline.rate)),
            ("Accuracy change", _tested(outcome.accuracy_change)),
            ("Influence rate", f"{_rate(outcome.influence_rate)}: {directions}"),
            ("Answer changed", _rate(outcome.answer_change_rate)),
        ]
        if outcome.clips:
            lines.append(("Clips", f"{outcome.clips} are reused, so the influence rate's interval is by clip"))
        if outcome.disturbance:
            verdict = "the audio has an effect" if outcome.disturbance.is_above_zero else "no effect is shown"
            lines.append(("Disturbance", f"{_rate(outcome.disturbance)}: {verdict}"))
        if outcome.noise_floor and outcome.excess:
            lines += [("Noise floor", _rate(outcome.noise_floor)), ("Excess over the floor", _tested(outcome.excess))]
        if shift := outcome.shift:
            lines.append(("Probability shift", _rate(shift.size)))
            if shift.floor and shift.excess:
                lines += [("Floor of the shift", _rate(shift.floor)), ("Shift over its floor", _tested(shift.excess))]
            lines.append(("Right option's probability", _tested(shift.right_change)))
        if hints := outcome.hints:
            counts = f"given {hints.given} times, and {hints.given_in_baseline} without the hint"
            lines.append(("Hint followed", f"{_points(hints.followed)} points: {counts}"))
    lines += [
        ("Without an answer", _counts([side.unanswered for side in sides])),
        ("Cut at the token limit", _counts([side.truncated for side in sides])),
    ]
    return aligned(lines)


def _group_row(outcome: Outcome, has_shift: bool) -> dict[str, str]:
    row = {"Questions": str(_accuracy(outcome).questions), "Accuracy": _rate(_accuracy(outcome).rate)}
    if not isinstance(outcome, Accuracy):
        row |= {"Change, points": _points(outcome.accuracy_change), "IR": _rate(outcome.influence_rate)}
        if outcome.disturbance:
            row["Disturbance"] = _rate(outcome.disturbance)
        if outcome.excess:
            row["Excess, points"] = _points(outcome.excess)
        if has_shift:
            row["Probability shift"] = _rate(outcome.shift.size if outcome.shift else None)
    sides = [outcome] if isinstance(outcome, Accuracy) else [outcome.accuracy, outcome.baseline]
    doubtful = any(side.caution() for side in sides)
    return row | {"": f"† no answer: {_counts([side.unanswered for side in sides])}" if doubtful else ""}


def _counts(counts: list[int | None]) -> str:
    return ", baseline ".join("not recorded" if count is None else str(count) for count in counts)


def _tested(estimate: Estimate) -> str:
    assert estimate.p_value is not None
    p_value = "< 0.0001" if estimate.p_value < 0.0001 else f"= {estimate.p_value:.3g}"
    return f"{_points(estimate)} points, p {p_value}"
