"""The form of the table of all answers. As JSONL it may lie among result files, and must not pass for one."""

import json
from pathlib import Path
from typing import Any

# With Arrow's names for their types.
COLUMNS = {
    "model": "string", "task": "string", "condition": "string", "kind": "string", "duration": "double",
    "dbfs": "double", "mitigation": "string", "temperature": "double", "direct": "bool", "path": "string",
    "id": "string", "sample": "int32", "subject": "string", "clip": "string", "transcript": "string",
    "question": "string", "key": "string", "response": "string", "extracted": "string", "truncated": "bool",
    "correct": "bool", "baseline_correct": "bool", "flipped": "bool",
}  # fmt: skip


def answers_line(row: dict[str, Any]) -> bytes:
    return json.dumps(row).encode() + b"\n"


def is_answers_line(line: bytes) -> bool:
    """Exactly as we write it."""
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return False
    return isinstance(row, dict) and list(row) == list(COLUMNS) and line == answers_line(row)


def is_answers_table(path: Path) -> bool:
    with path.open("rb") as file:
        return is_answers_line(file.readline())
