"""A table for a paper, in plain booktabs that its author can edit."""

import re
from collections.abc import Iterator

from audio_interference.reporting.escaping import latex
from audio_interference.reporting.table import Table

_MOST_LINES = 44  # that fit on a page with a caption
_ESTIMATE = re.compile(r"(.*?) ?(\[[-+\d., ]+\])?")


def booktabs(table: Table, label: str) -> str:
    """Each interval stands below its figure. Rows that do not fit on a page go into a continued table."""
    pages: list[list[str]] = [[]]
    for lines in _blocks(table):
        if pages[-1] and len(pages[-1]) + len(lines) > _MOST_LINES:
            pages.append([])
        pages[-1] += lines
    heads = zip(*(name.partition(": ")[::2] for name in table.header), strict=True)
    header = [_line(list(map(latex, head))) for head in heads if any(head)]
    caption = rf"\caption{{{latex(' '.join([f'{table.title}.', *table.sentences]))}}}\label{{{label}}}"
    floats = []
    for page in pages:
        floats += [
            r"\begin{table}[htbp]",
            r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
            caption,
            rf"\begin{{tabular}}{{@{{}}p{{0.27\linewidth}}{'c' * (len(table.header) - 1)}@{{}}}}",
            r"\toprule",
            *header,
            r"\midrule",
            *page,
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
            *([r"\clearpage"] if pages[1:] else []),
            "",
        ]
        caption = rf"\caption{{Table~\ref{{{label}}}, continued.}}"
    return "\n".join([r"% Needs \usepackage{booktabs}", *floats])


def _blocks(table: Table) -> Iterator[list[str]]:
    """The lines that stay on one page."""
    for section in table.sections:
        heading = rf"\multicolumn{{{len(table.header)}}}{{@{{}}l}}{{\textit{{{latex(section.heading)}}}}} \\"
        for place, (name, *cells) in enumerate(section.rows):
            figures, intervals = zip(*map(_split, cells), strict=True)
            lines = [heading] if section.heading and not place else []
            lines.append(_line([rf"\raggedright {_breakable(name)}", *figures]))
            yield [*lines, _line(["", *intervals])] if any(intervals) else lines


def _split(cell: str) -> tuple[str, str]:
    found = _ESTIMATE.fullmatch(cell)
    assert found
    figure = re.sub(r"^-(?=\d)", "$-$", latex(found[1]))
    return figure, f"${found[2]}$" if found[2] else ""


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _breakable(name: str) -> str:
    """Names of models and fixes are long words."""
    return r"\allowbreak ".join(map(latex, re.split(r"(?<=[,:/])(?=\S)", name)))
