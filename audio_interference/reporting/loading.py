"""Reading a result file once for all that the report needs of it."""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

from audio_interference.answers.prompts import INSTRUCTION_END
from audio_interference.answers.types import PAPERS_TYPES
from audio_interference.comparing.pairing import GradedRun, question_numbers
from audio_interference.reporting.scored import Decoding, Tokens
from audio_interference.results.description import RunDescription
from audio_interference.results.reading import ResultRow, read_results
from audio_interference.scoring import paper, robust

_SHOWN_CHARACTERS = 3000


class Shown(NamedTuple):
    """What the browser of flipped questions would show of a row."""

    question: str  # with its options
    response: str
    clip: str | None
    clip_fingerprint: str | None
    transcript: str | None


@dataclass
class LoadedRun:
    graded: GradedRun
    paper_correct: list[bool | None]  # None where its rules do not apply. These lists follow the rows
    shown: list[Shown]
    spent: list[Tokens]

    @functools.cached_property
    def question_numbers(self) -> list[int]:
        return question_numbers(self.graded)

    @property
    def tokens(self) -> Tokens:
        counts = [each for each, graded in zip(self.spent, self.graded.grades, strict=True) if not graded.failed]
        return Tokens(_total([each.prompt for each in counts]), _total([each.completion for each in counts]))

    @property
    def decoding(self) -> Decoding:
        return Decoding(self.graded.description.mitigation, self.graded.description.temperature)


def load(description: RunDescription) -> LoadedRun:
    graded, paper_correct, shown = GradedRun(description), [], []
    spent = []
    for row in read_results(description.path):
        verdict = robust.judge(row)
        graded.add(row, verdict)
        paper_correct.append(paper.judge(row).correct if row.answer_type in PAPERS_TYPES else None)
        # Of a vote, the first sample on the winning side.
        shown.append(_shown(row, row.responses[[answer for answer, _ in verdict.readings].index(verdict.extracted)]))
        spent.append(Tokens(_count(row.fields.get("prompt_tokens")), _count(row.fields.get("completion_tokens"))))
    return LoadedRun(graded, paper_correct, shown, spent)


def _count(value: Any) -> int | None:
    return value if type(value) is int else None


def _total(counts: list[int | None]) -> int | None:
    return None if None in counts else sum(filter(None, counts))


def _shown(row: ResultRow, response: str) -> Shown:
    fields = row.fields
    return Shown(
        _abridged(_question_of(row)),
        _abridged(response),
        fields.get("clip"),
        fields.get("clip_fingerprint"),
        fields.get("transcript"),
    )


def _question_of(row: ResultRow) -> str:
    if row.question is None:
        return str(row.fields.get("query") or "").rpartition(INSTRUCTION_END)[2]
    return row.answer_type.query(row.question, row.choices, template="{question}\n\n{options}").rstrip()


def _abridged(text: str) -> str:
    if len(text) <= _SHOWN_CHARACTERS:
        return text
    half = _SHOWN_CHARACTERS // 2
    return f"{text[:half]}\n[… {len(text) - 2 * half:,} characters left out …]\n{text[-half:]}"
