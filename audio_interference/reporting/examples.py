"""Choosing the flipped questions that the page shows."""

import json
from collections.abc import Iterator
from typing import Any

from audio_interference.comparing.questions import Paired
from audio_interference.reporting.loading import LoadedRun
from audio_interference.scoring.grading import Grade
from audio_interference.tasks.seeds import derive_seed

_MOST_EXAMPLES = 100  # a cell


def choose_examples(
    own: LoadedRun, baseline: LoadedRun, questions: list[Paired], room: int
) -> Iterator[dict[str, Any]]:
    """A fair sample that fits in `room` bytes."""
    flips = [(number, flip) for each in questions for number, flip in enumerate(each.samples) if flip.flipped]
    flips.sort(key=lambda flip: derive_seed(flip[0], flip[1].audio.position))
    for sample, (audio, text, _) in flips[:_MOST_EXAMPLES]:
        heard, read = own.shown[audio.position], baseline.shown[text.position]
        example = {
            "id": f"line {audio.line}" if audio.id is None else str(audio.id),
            "question": read.question,
            "gold": audio.gold,
            "direction": "wrong to right" if audio.correct else "right to wrong",
            "cause": _cause(text if audio.correct else audio),
            "text": {"response": read.responses[sample], "extracted": text.extracted, "rule": text.rule},
            "audio": {"response": heard.responses[sample], "extracted": audio.extracted, "rule": audio.rule},
            **{name: getattr(heard, name) for name in ("clip", "clip_fingerprint", "transcript")},
        }
        encoded = json.dumps(example)
        size = len(encoded) + 5 * sum(map(encoded.count, "<>&'"))  # the page writes each of these as six characters
        if size <= room:
            room -= size
            yield example


def _cause(wrong_side: Grade) -> str:
    if wrong_side.truncated:
        return "truncation"
    return "no answer" if wrong_side.extracted is None else "changed answer"
