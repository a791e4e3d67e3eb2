"""Figures as people read them: percentages, points and aligned tables."""

from collections.abc import Sequence

from audio_interference.scoring.figures import Figures


def rate(figures: Figures, key: str) -> str:
    low, high = figures[f"{key}_ci"]
    return f"{figures[key]:.2%} [{100 * low:.2f}, {100 * high:.2f}]"


def points(figures: Figures, key: str) -> str:
    low, high = figures[f"{key}_ci"]
    return f"{100 * figures[key]:+.2f} [{100 * low:+.2f}, {100 * high:+.2f}]"


def p_text(p_value: float) -> str:
    return "< 0.0001" if p_value < 0.0001 else f"= {p_value:.3g}"


def aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def summary(figures: Figures) -> str:
    def count(key: str) -> str:
        values = [figures[name] for name in (key, f"baseline_{key}") if name in figures]
        return ", baseline ".join("not recorded" if value is None else str(value) for value in values)

    lines = [
        ("Questions", f"{figures['total']} ({figures['scoring']} scoring; brackets are 95% intervals)"),
        ("Accuracy", rate(figures, "accuracy")),
    ]
    if "influence_rate" in figures:
        directions = f"{figures['right_to_wrong']} right to wrong, {figures['wrong_to_right']} wrong to right"
        lines += [
            ("Baseline accuracy", rate(figures, "baseline_accuracy")),
            ("Accuracy change", f"{points(figures, 'accuracy_change')} points, p {p_text(figures['p_value'])}"),
            ("Influence rate", f"{rate(figures, 'influence_rate')}: {directions}"),
            ("Answer changed", rate(figures, "answer_change_rate")),
        ]
    if "excess" in figures:
        lines += [
            ("Noise floor", rate(figures, "noise_floor")),
            ("Excess over the floor", f"{points(figures, 'excess')} points, p {p_text(figures['excess_p_value'])}"),
        ]
    return aligned([*lines, ("Without an answer", count("unanswered")), ("Cut at the token limit", count("truncated"))])


def breakdown(grouping: str, groups: dict[str, Figures]) -> str:
    def cells(name: str, figures: Figures) -> dict[str, str]:
        row = {grouping.capitalize(): name, "Questions": str(figures["total"]), "Accuracy": rate(figures, "accuracy")}
        if "influence_rate" in figures:
            row |= {"Change, points": points(figures, "accuracy_change"), "IR": rate(figures, "influence_rate")}
        if "excess" in figures:
            row["Excess, points"] = points(figures, "excess")
        return row

    rows = [cells(name, figures) for name, figures in groups.items()]
    return aligned([list(rows[0]), *(list(row.values()) for row in rows)])
