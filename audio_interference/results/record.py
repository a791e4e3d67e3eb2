"""The run record: how a result file was made."""

import json
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from audio_interference.errors import UserError, shorten

FORMAT_VERSION = 1

# The settings that vary among the runs of one comparison. Any other difference may flip answers by itself.
PER_CELL = {"task_id", "questions", "task_type", "task_split", "audio", "seed"}

# A name may change while the content it stands for does not, as when a folder moves.
_CONTENT_OF_NAME = {
    "model_id": "model_revision",
    "asr_model_id": "asr_model_revision",
    "task_id": "questions",
    "task_split": "audio",
}


@dataclass(frozen=True)
class RunRecord:
    settings: dict[str, Any]  # all that affects answers
    question_count: int
    dataset_revision: str | None = None
    script_digest: str | None = None
    libraries: dict[str, str] = field(default_factory=dict)
    earlier_libraries: list[dict[str, str]] = field(default_factory=list)  # of a run resumed after an upgrade
    devices: list[str] = field(default_factory=list)  # of every attempt, where the engine says

    def to_json(self, indent: int | None = None) -> str:
        return json.dumps({"format_version": FORMAT_VERSION, **asdict(self)}, indent=indent) + "\n"


def as_recorded(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings as they will read back from a file."""
    return dict(json.loads(json.dumps(settings, default=str)))


def record_path(result: Path) -> Path:
    return result.with_name(result.name.removesuffix(".gz") + ".run.json")


def parse_record(text: bytes, path: Path) -> RunRecord:
    try:
        values = json.loads(text)
        if values["format_version"] > FORMAT_VERSION:
            raise UserError(f"{path} has format version {values['format_version']}. Upgrade audio-interference")
        known = {item.name: values[item.name] for item in fields(RunRecord) if item.name in values}
        known["settings"] = dict(values["settings"])
        return RunRecord(**known)
    except (ValueError, TypeError, KeyError, RecursionError):
        raise UserError(f"{path} does not start with a valid run record. Restore it, or move it away") from None


def read_record(result: Path) -> RunRecord | None:
    """The record beside a result file. The paper's files have none."""
    path = record_path(result)
    return parse_record(path.read_bytes(), path) if path.is_file() else None


def differences(old: dict[str, Any], new: dict[str, Any]) -> dict[str, tuple[Any, Any]]:
    """The settings that differ, each with its two values."""
    changed = {name: (old.get(name), new.get(name)) for name in old | new if old.get(name) != new.get(name)}
    for name, content in _CONTENT_OF_NAME.items():
        if name in changed and content in changed:
            del changed[content]
        elif name in changed and new.get(content) is not None:
            del changed[name]
    if "limit" in changed and old.get("questions") == new.get("questions"):
        del changed["limit"]
    elif changed.keys() & {"limit", "mitigate_prompt", "task_type"}:
        changed.pop("questions", None)
    return changed


def describe_differences(changed: dict[str, tuple[Any, Any]], joiner: str = "was {}, now {}") -> str:
    parts = []
    for name, (old, new) in changed.items():
        if isinstance(old, dict) and isinstance(new, dict):
            inner = {f"{name}.{key}": (old.get(key), new.get(key)) for key in old | new if old.get(key) != new.get(key)}
            parts.append(describe_differences(inner, joiner))
        else:
            values = ("unset" if value is None else shorten(value, 300) for value in (old, new))
            parts.append(f"{name} {joiner.format(*values)}")
    return "; ".join(parts)
