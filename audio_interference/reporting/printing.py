"""What a report prints in the terminal."""

import textwrap

from audio_interference.reporting.contents import Contents
from audio_interference.reporting.escaping import printable
from audio_interference.reporting.findings import Finding
from audio_interference.reporting.published import PUBLISHED_LEGEND
from audio_interference.reporting.ranking_text import RANKING_LEGEND
from audio_interference.reporting.scoreboard_text import LEGEND, as_table
from audio_interference.reporting.tables import HEADER, NOTE, Sections
from audio_interference.reporting.wording import Table
from audio_interference.terminal.tables import aligned, within_width

_WIDTH = 120


def printed(contents: Contents) -> str:
    """The findings come last, where they stay in view."""
    tables = {
        PUBLISHED_LEGEND: [contents.published] if contents.published else [],
        RANKING_LEGEND: [contents.ranking] if contents.ranking else [],
        LEGEND: list(map(as_table, contents.boards)),
    }
    blocks = [_main_table(contents.sections), *(_tables(each, legend) for legend, each in tables.items() if each)]
    return "\n\n".join([*blocks, *map(printable, contents.unheld), _findings(contents.done, contents.findings)])


def _main_table(sections: Sections) -> str:
    blocks = []
    for heading, (rows, cautions, _) in sections.items():
        table = aligned([HEADER, *([printable(text) for text in row] for row in rows)])
        blocks.append("\n".join([printable(heading), table, *map(printable, cautions)]))
    return "\n\n".join([*blocks, NOTE])


def _tables(tables: list[Table], legend: str) -> str:
    blocks = []
    for heading, header, rows, sentences in tables:
        # A header's two parts go one above the other.
        heads = list(zip(*(name.partition(": ")[::2] for name in header), strict=True))
        lines = [[printable(text) for text in line] for line in (*heads, *rows) if any(line)]
        parts = [printable(heading), "\n\n".join(map(aligned, within_width(lines, _WIDTH))), ""]
        if not rows:
            del parts[1:]
        blocks.append("\n".join([*parts, *(_wrapped(printable(text)) for text in sentences)]))
    return "\n\n".join([*blocks, _wrapped(legend)])


def _findings(done: str, findings: list[Finding]) -> str:
    lines = [_wrapped(printable(done))]
    for number, finding in enumerate(findings, 1):
        text = f"{finding.claim} {finding.evidence}"
        if finding.caution:
            text += f" Caution: {finding.caution}."
        lines.append(_wrapped(printable(text), initial_indent=f"{number}. ", subsequent_indent="   "))
    return "\n".join(lines)


def _wrapped(text: str, initial_indent: str = "", subsequent_indent: str = "") -> str:
    """Names with hyphens stay whole."""
    return textwrap.fill(
        text, _WIDTH, initial_indent=initial_indent, subsequent_indent=subsequent_indent, break_on_hyphens=False
    )
