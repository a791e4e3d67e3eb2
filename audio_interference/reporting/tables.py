"""summary.csv, and the main table for a terminal, Markdown and LaTeX. Names stay text in each."""

import csv
import io
import re
import unicodedata
from typing import Any

from audio_interference.reporting.cells import Cell, by_setting
from audio_interference.reporting.findings import is_significant
from audio_interference.results.manifest import CONTROL
from audio_interference.scoring.display import aligned

HEADER = ["Condition", "Accuracy", "Change", "Influence rate", "Noise floor", "Excess"]
NOTE = (
    "Rates are percentages, and change and excess are points. Brackets are 95% intervals; * is Holm-adjusted p < 0.05."
)
Sections = dict[str, list[list[str]]]

_CSV_FIGURES = """total correct accuracy accuracy_ci unanswered truncated errors baseline_accuracy
    influence_rate influence_rate_ci right_to_wrong wrong_to_right answer_change_rate answer_change_rate_ci
    accuracy_change accuracy_change_ci p_value p_value_holm detectable_change
    noise_floor noise_floor_ci excess excess_ci excess_p_value excess_p_value_holm
    beyond_filler beyond_filler_ci beyond_filler_p_value beyond_filler_p_value_holm
    mitigation_accuracy_gain mitigation_accuracy_gain_ci mitigation_flips_avoided mitigation_flips_avoided_ci
    mitigation_cost mitigation_against prompt_tokens completion_tokens tokens paper_accuracy paper_influence_rate"""
_LATEX_ROWS_A_PAGE = 40
_UNIT_SPACE = re.compile(r"(?<=\d) (?=s\b|dBFS)")
_LATEX_SYMBOLS = {
    **{symbol: f"\\{symbol}" for symbol in "&%$#_{}"},
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", '"': "''",
}  # fmt: skip


def summary_csv(cells: list[Cell]) -> str:
    rows = [{name: _csv_text(value) for name, value in _csv_row(cell).items()} for cell in cells]
    output = io.StringIO()
    writer = csv.DictWriter(output, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return output.getvalue()


def _csv_row(cell: Cell) -> dict[str, Any]:
    source, condition = cell.source, cell.source.generated
    row = {
        "model": source.model,
        "task": source.task,
        "condition": source.condition,
        "duration": condition and condition.duration,
        "dbfs": condition and condition.dbfs,
        "mitigation": cell.decoding.mitigation,
        "num_samples": cell.decoding.samples,
        **{name: source.settings.get(name) for name in ("temperature", "top_p", "max_tokens", "seed", "model_id")},
    }
    for key in _CSV_FIGURES.split():
        if key.endswith("_ci"):
            row[f"{key}_low"], row[f"{key}_high"] = cell.figures.get(key, (None, None))
        else:
            row[key] = cell.figures.get(key)
    return row | {"path": source.file}


def _csv_text(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and re.match(r"\s*[-+=@]|[\t\r]", value) else value


def main_table(cells: list[Cell]) -> Sections:
    sections = {}
    for heading, group in by_setting(cell for cell in cells if cell.label != CONTROL).items():
        total = max(cell.figures["total"] for cell in group)
        sections[f"{heading}, {total:,} questions"] = [_row(cell, total) for cell in group]
    return sections


def _row(cell: Cell, usual_total: int) -> list[str]:
    def entry(key: str, sign: str = "", test: str = "") -> str:
        if key not in cell.figures:
            return ""
        value, low, high = (100 * share for share in (cell.figures[key], *cell.figures[f"{key}_ci"]))
        return f"{value:{sign}.1f} [{low:.1f}, {high:.1f}]" + "*" * is_significant(cell.figures, test)

    floor = f"{100 * cell.figures['noise_floor']:.1f}" if "noise_floor" in cell.figures else ""
    change, excess = entry("accuracy_change", "+", "p_value"), entry("excess", "+", "excess_p_value")
    label = cell.label if cell.figures["total"] == usual_total else f"{cell.label} (n = {cell.figures['total']:,})"
    return [label, entry("accuracy"), change, entry("influence_rate"), floor, excess]


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def terminal_table(sections: Sections) -> str:
    blocks = [
        _printable(heading) + "\n" + aligned([HEADER, *([_printable(text) for text in row] for row in rows)])
        for heading, rows in sections.items()
    ]
    return "\n\n".join([*blocks, NOTE])


def markdown_table(sections: Sections) -> str:
    def text(value: str) -> str:
        escaped = _printable(value).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        return re.sub(r"([\\`*_|$~]|\](?=[(\[]))", r"\\\1", escaped)

    lines = ["| " + " | ".join(HEADER) + " |", "|---" * len(HEADER) + "|"]
    for heading, rows in sections.items():
        lines.append(f"| **{text(heading)}** " + "| " * len(HEADER))
        lines += ["| " + " | ".join(map(text, row)) + " |" for row in rows]
    return "\n".join([*(line.rstrip() for line in lines), "", text(NOTE), ""])


def latex_table(sections: Sections) -> str:
    """For \\input. It needs no package, and a long table becomes several of a page each."""
    pages: list[list[str]] = [[]]
    for heading, rows in sections.items():
        if pages[-1] and len(pages[-1]) + len(rows) > _LATEX_ROWS_A_PAGE:
            pages.append([])
        pages[-1].append(rf"\hline \multicolumn{{{len(HEADER)}}}{{@{{}}l}}{{\textit{{{_latex(heading)}}}}} \\")
        for label, *numbers in rows:
            pages[-1].append(
                " & ".join([r"\raggedright " + _UNIT_SPACE.sub(r"\\,", _latex(label)), *map(_latex_number, numbers)])
                + r" \\"
            )
    start = [
        r"\begin{table}[htbp]",
        r"\centering\scriptsize\setlength{\tabcolsep}{1.5pt}\renewcommand{\arraystretch}{1.2}",
        rf"\caption{{The effect of irrelevant audio. {_latex(NOTE)}}}\smallskip",
        r"\begin{tabular}{@{}p{10em}rrrrr@{}}",
        r"\hline " + " & ".join(HEADER).replace("Noise floor", "Floor") + r" \\",
    ]
    end = [r"\hline", r"\end{tabular}", r"\end{table}", *[r"\clearpage"] * (len(pages) > 1), ""]
    return "\n".join(line for page in pages for line in (*start, *page, *end))


def _latex_number(entry: str) -> str:
    value, _, interval = entry.removesuffix("*").partition(" ")
    star = "^{*}" * entry.endswith("*")
    return rf"${value}{star}$" * bool(value) + rf" {{\tiny ${interval}$}}" * bool(interval)


def _latex(text: str) -> str:
    def character(symbol: str) -> str:
        # pdfLaTeX knows the common accents. Any other character would stop it.
        known = ord(symbol) < 0x100 and unicodedata.normalize("NFD", symbol)[0].isascii()
        return _LATEX_SYMBOLS.get(symbol, symbol) if known else f"(U+{ord(symbol):04X})"

    return "".join(map(character, _printable(text)))
