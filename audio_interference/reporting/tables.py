"""The main table of all runs, and its Markdown and LaTeX."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from audio_interference.reporting.escaping import MARK, latex, markdown
from audio_interference.reporting.scored import ScoredRun, by_setting

HEADER = ["Condition", "Accuracy", "Change", "Influence rate", "Noise floor", "Excess"]
NOTE = (
    "Rates are percentages, and change and excess are points. Brackets are 95% intervals; * is Holm-adjusted p < 0.05."
)


class Section(NamedTuple):
    rows: list[list[str]]
    cautions: list[str]  # on the rows that are marked
    runs: list[ScoredRun]  # of each row


Sections = dict[str, Section]  # by heading

_LATEX_ROWS_A_PAGE = 40
_UNIT_SPACE = re.compile(r"(?<=\d) (?=s\b|dBFS)")


def main_table(runs: list[ScoredRun]) -> Sections:
    sections = {}
    for heading, group in by_setting(run for run in runs if not run.source.is_control).items():
        total = max(run.accuracy.questions for run in group)
        rows = [(row, run) for run in group for row in _rows(run, total)]
        section = Section([row for row, _ in rows], _cautions(group), [run for _, run in rows])
        sections[f"{heading}, {total:,} questions"] = section
    return sections


def _cautions(runs: list[ScoredRun]) -> list[str]:
    labels: dict[str, list[str]] = {}
    for run in runs:
        for caution in run.cautions:
            labels.setdefault(caution, []).append(run.label)
    return [
        f"{MARK} {'Every row' if len(names) == len(runs) > 1 else '; '.join(names)}: {caution}."
        for caution, names in labels.items()
    ]


def _rows(run: ScoredRun, usual_total: int) -> Iterator[list[str]]:
    estimates = run.estimates

    def entry(name: str, sign: str = "") -> str:
        if not (estimate := estimates.get(name)):
            return ""
        star = "*" if run.is_detectable(name) else ""
        return f"{100 * estimate.value:{sign}.1f} [{100 * estimate.low:.1f}, {100 * estimate.high:.1f}]{star}"

    floor = f"{100 * estimates['noise_floor'].value:.1f}" if "noise_floor" in estimates else ""
    label = run.label if run.accuracy.questions == usual_total else f"{run.label} (n = {run.accuracy.questions:,})"
    if run.cautions:
        label += f" {MARK}"
    yield [
        label,
        entry("accuracy"),
        entry("listening_gain" if run.listened else "accuracy_change", "+"),
        entry("influence_rate"),
        floor,
        entry("excess", "+"),
    ]
    if "disturbance" in estimates:
        yield [f"{run.label}: disturbance", "", "", entry("disturbance"), "", ""]


def markdown_table(sections: Sections) -> str:
    lines = ["| " + " | ".join(HEADER) + " |", "|---" * len(HEADER) + "|"]
    notes = []
    for heading, (rows, cautions, _) in sections.items():
        notes += [f"- {markdown(caution)} ({markdown(heading)})" for caution in cautions]
        lines.append(f"| **{markdown(heading)}** " + "| " * len(HEADER))
        lines += ["| " + " | ".join(map(markdown, row)) + " |" for row in rows]
    return "\n".join([*(line.rstrip() for line in lines), "", markdown(NOTE), "", *notes, *([""] if notes else [])])


def latex_table(sections: Sections) -> str:
    """For \\input. It needs no package, and a long table becomes several of a page each."""
    pages: list[list[str]] = [[]]
    for heading, (rows, cautions, _) in sections.items():
        if pages[-1] and len(pages[-1]) + len(rows) + 2 * len(cautions) > _LATEX_ROWS_A_PAGE:
            pages.append([])
        pages[-1].append(rf"\hline \multicolumn{{{len(HEADER)}}}{{@{{}}l}}{{\textit{{{latex(heading)}}}}} \\")
        for label, *numbers in rows:
            pages[-1].append(
                " & ".join([r"\raggedright " + _UNIT_SPACE.sub(r"\\,", latex(label)), *map(_latex_number, numbers)])
                + r" \\"
            )
        pages[-1] += [rf"\multicolumn{{{len(HEADER)}}}{{@{{}}p{{40em}}}}{{{latex(note)}}} \\" for note in cautions]
    start = [
        r"\begin{table}[htbp]",
        r"\centering\scriptsize\setlength{\tabcolsep}{1.5pt}\renewcommand{\arraystretch}{1.2}",
        rf"\caption{{The effect of irrelevant audio. {latex(NOTE)}}}\smallskip",
        r"\begin{tabular}{@{}p{10em}rrrrr@{}}",
        r"\hline " + " & ".join(HEADER).replace("Noise floor", "Floor") + r" \\",
    ]
    end = [r"\hline", r"\end{tabular}", r"\end{table}"]
    end += [r"\clearpage", ""] if len(pages) > 1 else [""]
    return "\n".join(line for page in pages for line in (*start, *page, *end))


def _latex_number(entry: str) -> str:
    if not entry:
        return ""
    value, _, interval = entry.removesuffix("*").partition(" ")
    number = f"${value}^{{*}}$" if entry.endswith("*") else f"${value}$"
    return rf"{number} {{\tiny ${interval}$}}" if interval else number
