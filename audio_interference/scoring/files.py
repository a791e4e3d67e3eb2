"""Grading the rows of a file that a user has named, in the way that the flags ask."""

from collections.abc import Iterator
from pathlib import Path

from audio_interference.results.reading import ResultRow, read_results
from audio_interference.scoring.flags import Scoring
from audio_interference.scoring.grading import SCORERS, Grade, grade, grade_each_sample
from audio_interference.terminal.errors import UserError


def graded_rows(path: Path, scoring: Scoring) -> Iterator[tuple[ResultRow, Grade]]:
    rows = read_results(path, scoring.expected, lists=scoring.vote or scoring.per_sample)
    judge, samples = SCORERS[scoring.rules], 0
    for position, row in enumerate(rows):
        try:
            graded = grade_each_sample(position, row, judge) if scoring.per_sample else grade(position, row, judge(row))
        except UserError as error:
            raise UserError(f"{path}: {error}") from None
        samples = samples or graded.samples
        if scoring.per_sample and graded.samples not in (0, samples):
            raise UserError(
                f"{path}, line {row.line}: the row has {graded.samples} samples, and those before it have {samples}. "
                "Pass --scs, since --per_sample needs as many in every row"
            )
        yield row, graded
