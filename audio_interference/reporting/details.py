"""The file of `--details`: how each question was graded."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from audio_interference.comparing.questions import Paired
from audio_interference.scoring.grading import Grade
from audio_interference.storage.files import replacing
from audio_interference.storage.jsonl import encode_row, keys_if_ours
from audio_interference.terminal.errors import UserError

_KEYS = {"id", "gold", "line", "extracted", "correct", "rule"}


def grade_details(graded: Grade) -> dict[str, Any]:
    return {"id": graded.id, "gold": graded.gold, **_side(graded)}


def paired_details(question: Paired) -> dict[str, Any]:
    audio, baseline, control = question
    return {
        "id": baseline.id if audio.id is None else audio.id,
        "gold": audio.gold,
        **_side(audio),
        **_side(baseline, "target_"),
        **(_side(control, "control_") if control else {}),
        "flipped": None if question.failed else question.flipped,
    }


def _side(graded: Grade, prefix: str = "") -> dict[str, Any]:
    correct = None if graded.failed else graded.correct
    rule = "error" if graded.failed else graded.rule
    side: dict[str, Any] = {"line": graded.line, "extracted": graded.extracted, "correct": correct, "rule": rule}
    if graded.alone and not graded.failed:
        side["samples"] = [{"extracted": each.extracted, "correct": each.correct} for each in graded.alone]
    return {prefix + key: value for key, value in side.items()}


def write_details(path: Path, lines: Iterable[dict[str, Any]]) -> None:
    if path.is_file() and not _holds_only_details(path):
        raise UserError(f"--details would replace {path}, which holds more than earlier details. Choose another path")
    path.parent.mkdir(parents=True, exist_ok=True)
    stream = path.is_symlink() or (path.exists() and not path.is_file())  # such as /dev/stdout
    with path.open("wb") if stream else replacing(path) as file:
        file.writelines(map(encode_row, lines))


def _holds_only_details(path: Path) -> bool:
    """As we write them. An empty file, such as `mktemp` makes, has nothing to lose."""
    with path.open("rb") as file:
        rows = ({re.sub("^(target|control)_", "", key) for key in keys_if_ours(line)} for line in file)
        return all(keys - {"flipped", "samples"} == _KEYS for keys in rows)
