"""A table for \\input. It needs no package, and one that is too long becomes several of a page each."""

import re

from audio_interference.reporting.escaping import MARK, latex
from audio_interference.reporting.table import Table

_LONG_ROWS = 40  # that fit on a page
_WIDE_ROWS = 24  # with each header counted as two
_WIDE_COLUMNS = 5  # that fit beside the rows' names
_UNIT_SPACE = re.compile(r"(?<=\d) (?=s\b|dBFS)")


def long_latex(table: Table) -> str:
    """For a few columns, and rows in sections."""
    pages: list[list[str]] = [[]]
    across = rf"\multicolumn{{{len(table.header)}}}"
    for section in table.sections:
        if pages[-1] and len(pages[-1]) + len(section.rows) + 2 * len(section.cautions) > _LONG_ROWS:
            pages.append([])
        pages[-1].append(rf"\hline {across}{{@{{}}l}}{{\textit{{{latex(section.heading)}}}}} \\")
        for label, *numbers in section.rows:
            name = r"\raggedright " + _UNIT_SPACE.sub(r"\\,", latex(label))
            pages[-1].append(" & ".join([name, *map(_in_one_line, numbers)]) + r" \\")
        pages[-1] += [rf"{across}{{@{{}}p{{40em}}}}{{{latex(caution)}}} \\" for caution in section.cautions]
    caption = rf"\caption{{The effect of irrelevant audio. {latex(' '.join(table.sentences))}}}"
    header = r"\hline " + " & ".join(map(latex, table.header)).replace("Noise floor", "Floor") + r" \\"
    columns = "p{10em}" + "r" * (len(table.header) - 1)
    end = "\\clearpage\n" if len(pages) > 1 else ""
    return "\n".join(_float(caption, columns, [header, *page], gap=1.5, stretch=1.2) + end for page in pages)


def wide_latex(table: Table, label: str) -> str:
    """For many columns. Further ones go below the first, and further rows into a continued table."""
    starts = range(1, len(table.header), _WIDE_COLUMNS)
    step = max(1, _WIDE_ROWS // len(starts) - 2)
    columns = "p{11em}" + "c" * min(_WIDE_COLUMNS, len(table.header) - 1)
    caption, floats = rf"\caption{{{latex(' '.join(table.sentences))}}}\label{{{label}}}", []
    for top in range(0, len(table.rows), step):
        lines = []
        for start in starts:
            block = slice(start, start + _WIDE_COLUMNS)
            headings = [_centred(_breakable(name)) for name in table.header[block]]
            lines.append(r"\hline " + " & ".join([latex(table.header[0]), *headings]) + r" \\ \hline")
            for row in table.rows[top : top + step]:
                entries = map(_in_two_lines, row[block])
                lines.append(" & ".join([rf"\raggedright {_breakable(row[0])}", *entries]) + r" \tabularnewline")
        floats.append(_float(caption, columns, lines, gap=2, stretch=1.15))
        caption = rf"\caption{{Table~\ref{{{label}}}, continued.}}"
    return "\n".join(floats)


def _float(caption: str, columns: str, lines: list[str], gap: float, stretch: float) -> str:
    start = [
        r"\begin{table}[htbp]",
        rf"\centering\scriptsize\setlength{{\tabcolsep}}{{{gap}pt}}\renewcommand{{\arraystretch}}{{{stretch}}}",
        caption + r"\smallskip",
        rf"\begin{{tabular}}{{@{{}}{columns}@{{}}}}",
    ]
    return "\n".join([*start, *lines, r"\hline", r"\end{tabular}", r"\end{table}", ""])


def _parts(entry: str) -> tuple[str, str, str]:
    """Of an entry such as `75.0 / 4.3* [2.5, 7.3]`: its numbers, its marks and its interval."""
    before, bracket, after = re.sub(f"[*{MARK}]", "", entry).partition("[")
    numbers = r"\,/\,".join(f"${each}$" for each in before.split() if each != "/")
    marks = ("*" if "*" in entry else "") + (r"\dagger" if MARK in entry else "")
    return numbers, marks and f"^{{{marks}}}", bracket and rf" {{\tiny $[{after.strip()}$}}"


def _in_one_line(entry: str) -> str:
    numbers, marks, interval = _parts(entry)
    return numbers and f"{numbers.removesuffix('$')}{marks}${interval}"


def _in_two_lines(entry: str) -> str:
    numbers, marks, interval = _parts(entry)
    return _centred(numbers + (marks and rf"\rlap{{${marks}$}}") + (interval and rf"\\{interval}"))


def _centred(text: str) -> str:
    return rf"\parbox[t]{{5.4em}}{{\centering {text}\strut}}"


def _breakable(name: str) -> str:
    """Names of models and folders are long words."""
    parts = re.findall(r".{1,11}?(?:(?<=\w)[-_/=:]|\s|$)|.{1,11}", name, re.DOTALL)
    return "".join(latex(part) + ("" if part[-1].isspace() else r"\allowbreak{}") for part in parts).removesuffix(
        r"\allowbreak{}"
    )
