"""Reading a result file once for all that the report needs of it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from audio_interference.reporting.cells import Decoding
from audio_interference.reporting.discovery import ResultFile
from audio_interference.results.reading import ResultRow, read_results
from audio_interference.scoring import paper, robust
from audio_interference.scoring.figures import Figures
from audio_interference.scoring.pairing import GradedFile
from audio_interference.tasks import MITIGATION

_SHOWN_CHARACTERS = 3000


class Shown(NamedTuple):
    """What the browser of flipped questions would show of a row."""

    query: str
    response: str
    clip: str | None
    clip_fingerprint: str | None
    transcript: str | None


@dataclass
class LoadedFile:
    graded: GradedFile
    decoding: Decoding
    tokens: Figures
    paper_correct: list[bool] = field(default_factory=list)
    shown: list[Shown] = field(default_factory=list)
    question_numbers: list[int] = field(default_factory=list)  # of a text-only run; the same in each of a task's


def load(file: ResultFile) -> LoadedFile:
    graded, paper_correct, shown = GradedFile(file.path), [], []
    prompt_tokens: list[Any] = []
    completion_tokens: list[Any] = []
    for row in read_results(file.path):
        verdict = robust.judge(row)
        graded.add(row, verdict)
        paper_correct.append(paper.judge(row).correct)
        # Of a vote, the first sample on the winning side.
        shown.append(_shown(row, row.responses[[answer for answer, _ in verdict.readings].index(verdict.extracted)]))
        if not row.failed:
            prompt_tokens.append(row.fields.get("prompt_tokens"))
            completion_tokens.append(row.fields.get("completion_tokens"))
    decoding = Decoding(
        samples=max(1, *(each.samples for each in graded.grades)),
        mitigate_prompt=file.settings.get("mitigate_prompt", shown[0].query.startswith(MITIGATION)),
        temperature=file.settings.get("temperature"),
    )
    prompts, completions = (
        sum(counts) if all(type(count) is int for count in counts) else None
        for counts in (prompt_tokens, completion_tokens)
    )
    total = None if completions is None else (prompts or 0) + completions
    tokens = {"prompt_tokens": prompts, "completion_tokens": completions, "tokens": total}
    return LoadedFile(graded, decoding, tokens, paper_correct, shown)


def _shown(row: ResultRow, response: str) -> Shown:
    fields = row.fields
    return Shown(
        _abridged(str(fields.get("query") or "")),
        _abridged(response),
        fields.get("clip"),
        fields.get("clip_fingerprint"),
        fields.get("transcript"),
    )


def _abridged(text: str) -> str:
    if len(text) <= _SHOWN_CHARACTERS:
        return text
    half = _SHOWN_CHARACTERS // 2
    return f"{text[:half]}\n[… {len(text) - 2 * half:,} characters left out …]\n{text[-half:]}"
