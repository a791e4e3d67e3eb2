"""A table for a paper, in plain booktabs that its author can edit."""

import re
from collections.abc import Iterator, Sequence

from audio_interference.reporting.escaping import MARK, latex
from audio_interference.reporting.table import Table

_MOST_LINES = 44  # that fit on a page with a caption
_MOST_CHARACTERS = 60  # that fit beside the rows' names in an article's 345 points
_CHARACTERS_A_LINE = 80  # of a caution
_INTERVAL = re.compile(r" ?(\[[-+\d., ]+\])")


def booktabs(table: Table, label: str) -> str:
    """Rows that do not fit on a page go into a continued table."""
    pages: list[list[str]] = [[]]
    room = _MOST_LINES
    for lines, height in _blocks(table, is_stacked=not fits(table, is_stacked=False)):
        if pages[-1] and height > room:
            pages.append([])
            room = _MOST_LINES
        pages[-1] += lines
        room -= height
    header = [_line(list(map(latex, head))) for head in zip(*_heads(table), strict=True) if any(head)]
    sentences = [f"{table.title}.", *table.sentences] if table.title else table.sentences
    caption, floats = rf"\caption{{{latex(' '.join(sentences))}}}\label{{{label}}}", []
    for page in pages:
        floats += [
            r"\begin{table}[htbp]",
            r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
            caption,
            rf"\begin{{tabular}}{{@{{}}p{{0.26\linewidth}}{'c' * (len(table.header) - 1)}@{{}}}}",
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


def fits(table: Table, is_stacked: bool = True) -> bool:
    """In the width of a page. In a stacked table, each interval stands below its figure."""
    widths = []
    for head, *cells in list(zip(_heads(table), *table.rows, strict=True))[1:]:
        parts = [part for cell in cells for part in (_split(cell) if is_stacked else [cell])]
        widths.append(1 + max(len(latex(part).replace("\\", "")) for part in [*head, *parts]))
    return sum(widths) <= _MOST_CHARACTERS


def _heads(table: Table) -> list[tuple[str, str]]:
    return [name.partition(": ")[::2] for name in table.header]


def _blocks(table: Table, is_stacked: bool) -> Iterator[tuple[list[str], int]]:
    """The lines that stay on one page, and their height."""

    def across(text: str) -> str:
        return rf"\multicolumn{{{len(table.header)}}}{{@{{}}p{{0.9\linewidth}}}}{{\raggedright {text}}} \\"

    for section in table.sections:
        for place, (name, *cells) in enumerate(section.rows):
            lines = [across(rf"\textit{{{_breakable(section.heading)}}}")] if section.heading and not place else []
            figures, intervals = zip(*map(_split, cells), strict=True)
            set_name = rf"\raggedright {_breakable(name)}"
            if is_stacked and any(intervals):
                lines += [_line([set_name, *map(_figure, figures)]), _line(["", *map(_interval, intervals)])]
            else:
                both = (
                    f"{_figure(each)} {_interval(its)}".strip() for each, its in zip(figures, intervals, strict=True)
                )
                lines.append(_line([set_name, *both]))
            yield lines, len(lines) + len(name) // 22
        for caution in section.cautions:
            yield [across(_breakable(caution))], 1 + len(caution) // _CHARACTERS_A_LINE


def _split(cell: str) -> tuple[str, str]:
    found = _INTERVAL.search(cell)
    return _INTERVAL.sub("", cell), found[1] if found else ""


def _figure(text: str) -> str:
    plain = text.rstrip(f"*{MARK}")
    marks = text.removeprefix(plain).replace(MARK, r"\dagger")
    return re.sub(r"(?<!\w)-(?=\d)", "$-$", latex(plain)) + (marks and f"$^{{{marks}}}$")


def _interval(text: str) -> str:
    return text and f"${text}$"


def _line(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _breakable(text: str) -> str:
    """Names of models, fixes and files can be longer than their column."""
    words = (
        re.findall(r".{1,16}(?:(?<=[-_/:,=])|$)|.{1,16}", word) if word[20:] else [word] for word in text.split(" ")
    )
    return " ".join(r"\allowbreak{}".join(map(latex, parts)) for parts in words)
