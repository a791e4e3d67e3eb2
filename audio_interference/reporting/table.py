"""A table of texts, in a terminal and in Markdown. `booktabs.py` sets it for a paper, and a macro for the page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from audio_interference.reporting.escaping import markdown, printable, wrapped
from audio_interference.terminal.tables import aligned, within_width


@dataclass(frozen=True)
class Section:
    rows: list[list[str]]
    heading: str = ""
    cautions: Sequence[str] = ()  # on the rows that are marked
    links: Sequence[str] = ()  # where each row leads in the page


@dataclass(frozen=True)
class Table:
    header: list[str]  # a name with a colon takes two lines on a screen
    sections: list[Section]
    title: str = ""
    sentences: Sequence[str] = ()  # below it

    @classmethod
    def of_columns(cls, columns: dict[str, list[str]], title: str, sentences: Sequence[str] = ()) -> Self:
        """The names of the rows alone make no rows."""
        rows = list(map(list, zip(*columns.values(), strict=True))) if len(columns) > 1 else []
        return cls(list(columns), [Section(rows)], title, sentences)

    @property
    def rows(self) -> list[list[str]]:
        return [row for section in self.sections for row in section.rows]

    def as_text(self, width: int | None = None) -> str:
        """A table that is wider than `width` is continued below."""
        heads = [line for line in zip(*(name.partition(": ")[::2] for name in self.header), strict=True) if any(line)]
        blocks = []
        for section in self.sections:
            lines = [list(map(printable, line)) for line in (*heads, *section.rows)]
            grid = "\n\n".join(map(aligned, within_width(lines, width) if width else [lines]))
            blocks.append(_lines(printable(section.heading), grid, *map(printable, section.cautions)))
        blocks.append(_lines(*map(wrapped, self.sentences)))
        return _lines(printable(self.title), "\n\n".join(filter(None, blocks)))

    def as_markdown(self, alignment: str = "---") -> str:
        """The alignment is that of every column but the first."""

        def line(row: list[str]) -> str:
            return "| " + " | ".join(map(markdown, row)) + " |"

        others = len(self.header) - 1
        header = [name.replace(": (", " (") for name in self.header]
        lines, notes = [line(header), "|---" + f"|{alignment}" * others + "|"], []
        for section in self.sections:
            if section.heading:
                lines.append(f"| **{markdown(section.heading)}** |" + " |" * others)
            lines += map(line, section.rows)
            notes += [f"- {markdown(caution)} ({markdown(section.heading)})" for caution in section.cautions]
        blocks = [_lines(*lines), markdown(" ".join(self.sentences)), _lines(*notes)]
        return "\n\n".join(filter(None, blocks)) + "\n"


def _lines(*texts: str) -> str:
    return "\n".join(filter(None, texts))
