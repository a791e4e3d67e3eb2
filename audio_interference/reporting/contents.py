"""All that a report says, before it is written in any format."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from audio_interference.reporting.commands import Command, command_for
from audio_interference.reporting.findings import Finding, effect_findings, what_was_done
from audio_interference.reporting.fix_findings import fix_findings
from audio_interference.reporting.overview import Overview, overview_of
from audio_interference.reporting.paths import absolute, base_of
from audio_interference.reporting.published import published_table
from audio_interference.reporting.ranking import rank_models
from audio_interference.reporting.ranking_text import ranking_table
from audio_interference.reporting.scoreboard import Board, scoreboards, unheld
from audio_interference.reporting.scored import ScoredRun
from audio_interference.reporting.tables import Sections, main_table
from audio_interference.reporting.wording import Table


@dataclass(frozen=True, kw_only=True)
class Contents:
    runs: list[ScoredRun]
    gaps: list[str]  # what is missing, failed or unreadable
    done: str
    findings: list[Finding]
    overview: Overview
    ranking: Table | None
    boards: list[Board]
    unheld: list[str]  # on the fixes that are on no board
    published: Table | None
    sections: Sections
    results_name: str  # of their folder. Commands start from the folder that holds it
    commands: dict[str, Command]  # by the file of each run that has a record

    @classmethod
    def of(cls, runs: list[ScoredRun], gaps: list[str], results: Path) -> Self:
        overview, ranking, boards = overview_of(runs), rank_models(runs), scoreboards(runs)
        records = {run.source.file: run.source.description.record for run in runs}
        return cls(
            runs=runs,
            gaps=gaps,
            done=what_was_done(runs),
            findings=[*effect_findings(overview, ranking), *fix_findings(boards)],
            overview=overview,
            ranking=ranking_table(ranking) if ranking else None,
            boards=boards,
            unheld=list(unheld(runs)),
            published=published_table(runs),
            sections=main_table(runs),
            results_name=absolute(results).name,
            commands={file: command_for(record, file, base_of(results)) for file, record in records.items() if record},
        )
