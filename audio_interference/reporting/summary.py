"""What `evaluate.py` and `influence_rate.py` print: percentages, points and aligned tables."""

import json
from collections.abc import Mapping
from typing import Any

from audio_interference.comparing.comparison import Comparison
from audio_interference.scoring.accuracy import Accuracy
from audio_interference.scoring.estimates import Estimate
from audio_interference.scoring.flags import Scoring
from audio_interference.terminal.messages import say, warn
from audio_interference.terminal.tables import aligned

Outcome = Accuracy | Comparison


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
        rows = [{scoring.grouping.capitalize(): name, **_group_row(group)} for name, group in groups.items()]
        say("\n" + aligned([list(rows[0]), *(list(row.values()) for row in rows)]))
    for caution in cautions:  # last, where they are not scrolled away
        warn(caution)
    print(json.dumps(values | more_json | {"cautions": cautions}) if scoring.as_json else headline)


def _accuracy(outcome: Outcome) -> Accuracy:
    return outcome.accuracy if isinstance(outcome, Comparison) else outcome


def _summary(outcome: Outcome, rules: str) -> str:
    sides = [_accuracy(outcome)]
    samples = f", each with {sides[0].samples} samples graded alone" if sides[0].samples > 1 else ""
    lines = [
        ("Questions", f"{sides[0].questions}{samples} ({rules} scoring; brackets are 95% intervals)"),
        ("Accuracy", _rate(sides[0].rate)),
    ]
    if isinstance(outcome, Comparison):
        sides.append(outcome.baseline)
        directions = f"{outcome.right_to_wrong} right to wrong, {outcome.wrong_to_right} wrong to right"
        lines += [
            ("Baseline accuracy", _rate(outcome.baseline.rate)),
            ("Accuracy change", _tested(outcome.accuracy_change)),
            ("Influence rate", f"{_rate(outcome.influence_rate)}: {directions}"),
            ("Answer changed", _rate(outcome.answer_change_rate)),
        ]
        if by_clip := outcome.by_clip:
            lines.append(("For other such clips", f"{_rate(by_clip.influence_rate)}: {by_clip.clips} clips are reused"))
        if outcome.disturbance:
            verdict = "the audio has an effect" if outcome.disturbance.low > 0 else "no effect is shown"
            lines.append(("Disturbance", f"{_rate(outcome.disturbance)}: {verdict}"))
        if outcome.noise_floor and outcome.excess:
            lines += [("Noise floor", _rate(outcome.noise_floor)), ("Excess over the floor", _tested(outcome.excess))]
        if hints := outcome.hints:
            counts = f"given {hints.given} times, and {hints.given_in_baseline} without the hint"
            lines.append(("Hint followed", f"{_points(hints.followed)} points: {counts}"))
    lines += [
        ("Without an answer", _counts([side.unanswered for side in sides])),
        ("Cut at the token limit", _counts([side.truncated for side in sides])),
    ]
    return aligned(lines)


def _group_row(outcome: Outcome) -> dict[str, str]:
    row = {"Questions": str(_accuracy(outcome).questions), "Accuracy": _rate(_accuracy(outcome).rate)}
    if isinstance(outcome, Comparison):
        row |= {"Change, points": _points(outcome.accuracy_change), "IR": _rate(outcome.influence_rate)}
        if outcome.disturbance:
            row["Disturbance"] = _rate(outcome.disturbance)
        if outcome.excess:
            row["Excess, points"] = _points(outcome.excess)
    sides = [outcome.accuracy, outcome.baseline] if isinstance(outcome, Comparison) else [outcome]
    doubtful = any(side.caution() for side in sides)
    return row | {"": f"† no answer: {_counts([side.unanswered for side in sides])}" if doubtful else ""}


def _counts(counts: list[int | None]) -> str:
    return ", baseline ".join("not recorded" if count is None else str(count) for count in counts)


def _rate(rate: Estimate) -> str:
    return f"{rate.value:.2%} [{100 * rate.low:.2f}, {100 * rate.high:.2f}]"


def _points(change: Estimate) -> str:
    return f"{100 * change.value:+.2f} [{100 * change.low:+.2f}, {100 * change.high:+.2f}]"


def _tested(change: Estimate) -> str:
    assert change.p_value is not None
    p_value = "< 0.0001" if change.p_value < 0.0001 else f"= {change.p_value:.3g}"
    return f"{_points(change)} points, p {p_value}"
