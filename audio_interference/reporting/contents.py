"""The sentences and tables that the terminal and the page share."""

from dataclasses import dataclass
from typing import Self

from audio_interference.analysis.folder_analysis import Analysis
from audio_interference.reporting.findings import Statement, what_was_done, worded
from audio_interference.reporting.fix_findings import fix_statements
from audio_interference.reporting.published_table import published_table
from audio_interference.reporting.ranking_table import conditions_table, ranking_table
from audio_interference.reporting.runs_table import runs_table
from audio_interference.reporting.scoreboard_table import BoardTables, scoreboard_tables
from audio_interference.reporting.table import Table
from audio_interference.reporting.why import why_table


@dataclass(frozen=True, kw_only=True)
class Contents:
    done: str
    findings: list[Statement]
    all_runs: Table
    rankings: list[Table]
    boards: list[BoardTables]
    why: list[Table]
    unheld: list[str]  # on the fixes that are on no board
    published: Table | None

    @classmethod
    def of(cls, analysis: Analysis) -> Self:
        rankings = [ranking_table(ranking, analysis.listeners) for ranking in analysis.rankings]
        rankings += map(conditions_table, analysis.condition_rankings)
        return cls(
            done=what_was_done(analysis.runs),
            findings=[*map(worded, analysis.findings), *fix_statements(analysis.judged_fixes)],
            all_runs=runs_table(analysis),
            rankings=rankings,
            boards=[scoreboard_tables(board, analysis.judged_lines) for board in analysis.boards],
            why=list(map(why_table, analysis.causes)),
            unheld=[
                f"{model} has no run without {fix} to hold it against. Add none to --mitigations."
                for model, fix in analysis.unheld_fixes
            ],
            published=published_table(analysis.replications) if analysis.replications else None,
        )
