"""The form of the table of all answers. As JSONL it may lie among result files, and must not pass for one."""

from pathlib import Path

from audio_interference.storage.jsonl import keys_if_ours

# With Arrow's names for their types.
COLUMNS = {
    "model": "string", "task": "string", "condition": "string", "kind": "string", "duration": "double",
    "dbfs": "double", "mitigation": "string", "temperature": "double", "direct": "bool", "path": "string",
    "id": "string", "sample": "int32", "subject": "string", "clip": "string", "transcript": "string",
    "question": "string", "key": "string", "response": "string", "extracted": "string", "truncated": "bool",
    "correct": "bool", "baseline_correct": "bool", "flipped": "bool",
}  # fmt: skip


def is_answers_line(line: bytes) -> bool:
    return keys_if_ours(line) == list(COLUMNS)


def is_answers_table(path: Path) -> bool:
    with path.open("rb") as file:
        return is_answers_line(file.readline())
