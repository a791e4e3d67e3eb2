"""What a report prints in the terminal."""

from collections.abc import Sequence

from audio_interference.reporting.contents import Contents
from audio_interference.reporting.escaping import WIDTH, printable, wrapped
from audio_interference.reporting.findings import Statement
from audio_interference.reporting.published_table import PUBLISHED_LEGEND
from audio_interference.reporting.ranking_table import RANKING_LEGEND
from audio_interference.reporting.scoreboard_table import SCOREBOARD_LEGEND
from audio_interference.reporting.table import Table
from audio_interference.reporting.why import WHY_LEGEND


def in_brief(contents: Contents) -> str:
    """For a sweep, whose first line answers the study's question. A terminal folds the lines by itself."""
    lines = [*map(_in_full, contents.findings), *contents.unheld, contents.done]
    return "\n".join(map(printable, lines))


def _in_full(finding: Statement) -> str:
    caution = f" Caution: {finding.caution}." if finding.caution else ""
    return f"{finding.claim} {finding.evidence}{caution}"


def with_tables(contents: Contents) -> str:
    """The findings come first. Long tables push them off the screen, so their claims also close the text."""
    lines = [wrapped(contents.done)]
    for place, finding in enumerate(contents.findings, 1):
        lines.append(wrapped(_in_full(finding), f"{place}. ", "   "))
    blocks = ["\n".join(lines), contents.all_runs.as_text()]
    by_legend: dict[str, Sequence[Table | None]] = {
        PUBLISHED_LEGEND: [contents.published],
        RANKING_LEGEND: contents.rankings,
        WHY_LEGEND: contents.why,
        SCOREBOARD_LEGEND: [table for board in contents.boards for table in (board.overall, *board.details)],
    }
    for legend, tables in by_legend.items():
        if shown := [table.as_text(WIDTH) for table in tables if table]:
            blocks += [*shown, wrapped(legend)]
    claims = [wrapped(finding.claim, "- ", "  ") for finding in contents.findings]
    return "\n\n".join([*blocks, *map(printable, contents.unheld), "\n".join(["In short:", *claims])])
