"""The main table for a terminal, Markdown and LaTeX. Names stay text in each."""

import re
import textwrap
import unicodedata
from typing import NamedTuple

from audio_interference.reporting.scored import ScoredRun, by_setting
from audio_interference.reporting.wording import Table
from audio_interference.terminal.tables import aligned, within_width

HEADER = ["Condition", "Accuracy", "Change", "Influence rate", "Noise floor", "Excess"]
NOTE = (
    "Rates are percentages, and change and excess are points. Brackets are 95% intervals; * is Holm-adjusted p < 0.05."
)
_MARK = "†"
_WIDTH = 120


class Section(NamedTuple):
    rows: list[list[str]]
    cautions: list[str]  # on the rows that are marked


Sections = dict[str, Section]  # by heading

_LATEX_ROWS_A_PAGE = 40
_UNIT_SPACE = re.compile(r"(?<=\d) (?=s\b|dBFS)")
_LATEX_SYMBOLS = {
    **{symbol: f"\\{symbol}" for symbol in "&%$#_{}"},
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", '"': "''", _MARK: r"$\dagger$",
}  # fmt: skip


def main_table(runs: list[ScoredRun]) -> Sections:
    sections = {}
    for heading, group in by_setting(run for run in runs if not run.source.is_control).items():
        total = max(run.accuracy.questions for run in group)
        sections[f"{heading}, {total:,} questions"] = Section([_row(run, total) for run in group], _cautions(group))
    return sections


def _cautions(runs: list[ScoredRun]) -> list[str]:
    labels: dict[str, list[str]] = {}
    for run in runs:
        for caution in run.cautions:
            labels.setdefault(caution, []).append(run.label)
    return [
        f"{_MARK} {'Every row' if len(names) == len(runs) > 1 else '; '.join(names)}: {caution}."
        for caution, names in labels.items()
    ]


def _row(run: ScoredRun, usual_total: int) -> list[str]:
    estimates = run.estimates

    def entry(name: str, sign: str = "") -> str:
        if not (estimate := estimates.get(name)):
            return ""
        star = "*" if run.is_detectable(name) else ""
        return f"{100 * estimate.value:{sign}.1f} [{100 * estimate.low:.1f}, {100 * estimate.high:.1f}]{star}"

    floor = f"{100 * estimates['noise_floor'].value:.1f}" if "noise_floor" in estimates else ""
    label = run.label if run.accuracy.questions == usual_total else f"{run.label} (n = {run.accuracy.questions:,})"
    if run.cautions:
        label += f" {_MARK}"
    return [
        label,
        entry("accuracy"),
        entry("listening_gain" if run.listened else "accuracy_change", "+"),
        entry("influence_rate"),
        floor,
        entry("excess", "+"),
    ]


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def terminal_table(sections: Sections) -> str:
    blocks = []
    for heading, (rows, cautions) in sections.items():
        table = aligned([HEADER, *([printable(text) for text in row] for row in rows)])
        blocks.append("\n".join([printable(heading), table, *map(printable, cautions)]))
    return "\n\n".join([*blocks, NOTE])


def terminal_tables(tables: list[Table], legend: str) -> str:
    blocks = []
    for heading, header, rows, sentences in tables:
        # A header's two parts go one above the other.
        heads = list(zip(*(name.partition(": ")[::2] for name in header), strict=True))
        lines = [[printable(text) for text in line] for line in (*heads, *rows) if any(line)]
        parts = [printable(heading), "\n\n".join(map(aligned, within_width(lines, _WIDTH))), ""]
        if not rows:
            del parts[1:]
        blocks.append("\n".join([*parts, *(textwrap.fill(printable(text), _WIDTH) for text in sentences)]))
    return "\n\n".join([*blocks, textwrap.fill(legend, _WIDTH)])


def markdown_table(sections: Sections) -> str:
    def text(value: str) -> str:
        escaped = printable(value).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        return re.sub(r"([\\`*_|$~]|\](?=[(\[]))", r"\\\1", escaped)

    lines = ["| " + " | ".join(HEADER) + " |", "|---" * len(HEADER) + "|"]
    notes = []
    for heading, (rows, cautions) in sections.items():
        notes += [f"- {text(caution)} ({text(heading)})" for caution in cautions]
        lines.append(f"| **{text(heading)}** " + "| " * len(HEADER))
        lines += ["| " + " | ".join(map(text, row)) + " |" for row in rows]
    return "\n".join([*(line.rstrip() for line in lines), "", text(NOTE), "", *notes, *([""] if notes else [])])


def latex_table(sections: Sections) -> str:
    """For \\input. It needs no package, and a long table becomes several of a page each."""
    pages: list[list[str]] = [[]]
    for heading, (rows, cautions) in sections.items():
        if pages[-1] and len(pages[-1]) + len(rows) + 2 * len(cautions) > _LATEX_ROWS_A_PAGE:
            pages.append([])
        pages[-1].append(rf"\hline \multicolumn{{{len(HEADER)}}}{{@{{}}l}}{{\textit{{{_latex(heading)}}}}} \\")
        for label, *numbers in rows:
            pages[-1].append(
                " & ".join([r"\raggedright " + _UNIT_SPACE.sub(r"\\,", _latex(label)), *map(_latex_number, numbers)])
                + r" \\"
            )
        pages[-1] += [rf"\multicolumn{{{len(HEADER)}}}{{@{{}}p{{40em}}}}{{{_latex(note)}}} \\" for note in cautions]
    start = [
        r"\begin{table}[htbp]",
        r"\centering\scriptsize\setlength{\tabcolsep}{1.5pt}\renewcommand{\arraystretch}{1.2}",
        rf"\caption{{The effect of irrelevant audio. {_latex(NOTE)}}}\smallskip",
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


def _latex(text: str) -> str:
    def character(symbol: str) -> str:
        # pdfLaTeX knows the common accents. Any other character would stop it.
        known = symbol == _MARK or (ord(symbol) < 0x100 and unicodedata.normalize("NFD", symbol)[0].isascii())
        return _LATEX_SYMBOLS.get(symbol, symbol) if known else f"(U+{ord(symbol):04X})"

    return "".join(map(character, printable(text)))
