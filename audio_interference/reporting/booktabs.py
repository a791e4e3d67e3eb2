"""A table for a paper, in plain booktabs that its author can edit."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from audio_interference.reporting.escaping import MARK, latex
from audio_interference.reporting.table import Section, Table

_MOST_LINES = 42  # that fit on a page with a caption
_WIDTH = 80  # in characters, of an article's 345 points
_LEAST_FOR_NAMES = 18
_INTERVAL = re.compile(r" ?(\[[-+\d., ]+\])")


def booktabs(table: Table, label: str) -> str:
    """Rows that do not fit on a page go into a continued table."""
    is_stacked = _room_for_names(table, is_stacked=False) < _LEAST_FOR_NAMES
    room = max(_LEAST_FOR_NAMES, _room_for_names(table, is_stacked))
    pages: list[list[str]] = [[]]
    for section in table.sections:
        heading = _across(table, section.heading, r"\textit")
        for place, lines in enumerate(_blocks(table, section, is_stacked, room)):
            if pages[-1] and len(pages[-1]) + len(heading) + len(lines) > _MOST_LINES:
                pages.append([])
            if not pages[-1]:
                pages[-1] += heading
            elif not place:
                pages[-1] += [r"\addlinespace", *heading]
            pages[-1] += lines
    header = [_line(map(latex, head)) for head in zip(*_heads(table), strict=True) if any(head)]
    sentences = [f"{table.title}.", *table.sentences] if table.title else table.sentences
    caption, floats = rf"\caption{{{latex(' '.join(sentences))}}}\label{{{label}}}", []
    for page in pages:
        floats += [
            r"\begin{table}[htbp]",
            r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
            caption + r"\smallskip",
            rf"\begin{{tabular}}{{@{{}}l{'c' * (len(table.header) - 1)}@{{}}}}",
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


def fits(table: Table) -> bool:
    return _room_for_names(table, is_stacked=True) >= _LEAST_FOR_NAMES


def _room_for_names(table: Table, is_stacked: bool) -> int:
    """In a stacked table, each interval stands below its figure."""
    room = _WIDTH
    for head, *cells in list(zip(_heads(table), *table.rows, strict=True))[1:]:
        parts = [part for cell in cells for part in (_split(cell) if is_stacked else [cell])]
        room -= 1 + max(len(_as_printed(part)) for part in [*head, *parts])
    return room


def _heads(table: Table) -> list[tuple[str, str]]:
    return [name.partition(": ")[::2] for name in table.header]


def _blocks(table: Table, section: Section, is_stacked: bool, room: int) -> Iterator[list[str]]:
    """The lines that stay on one page. `room` is for the names, in characters."""
    for name, *cells in section.rows:
        figures, intervals = zip(*map(_split, cells), strict=True)
        lines = [list(map(_figure, figures)), [each and f"${each}$" for each in intervals]]
        if not is_stacked or not any(intervals):
            lines = [[" ".join(filter(None, both)) for both in zip(*lines, strict=True)]]
        parts = textwrap.wrap(_as_printed(name), room, subsequent_indent=" ", break_on_hyphens=False)
        names = [(r"\quad " if place else "") + latex(part.strip()) for place, part in enumerate(parts)]
        yield [_line([part or "", *(line or [])]) for part, line in zip_longest(names, lines)]
    for caution in section.cautions:
        yield _across(table, caution)


def _across(table: Table, text: str, style: str = "") -> list[str]:
    lines = textwrap.wrap(_as_printed(text), _WIDTH, break_on_hyphens=False)
    return [_line([rf"\multicolumn{{{len(table.header)}}}{{@{{}}l}}{{{style}{{{latex(line)}}}}}"]) for line in lines]


def _as_printed(text: str) -> str:
    """A character that LaTeX lacks is spelt out, and so takes more room."""
    return "".join(spelt if (spelt := latex(each)).startswith("(U+") else each for each in text)


def _split(cell: str) -> tuple[str, str]:
    found = _INTERVAL.search(cell)
    return _INTERVAL.sub("", cell), found[1] if found else ""


def _figure(text: str) -> str:
    plain = text.rstrip(f"*{MARK}")
    marks = text.removeprefix(plain).replace(MARK, r"\dagger")
    return re.sub(r"(?<!\w)-(?=\d)", "$-$", latex(plain)) + (marks and f"$^{{{marks}}}$")


def _line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"
