"""How two sets of recorded values differ, and how to say it."""

from typing import Any

from audio_interference.results.revisions import agree, prove_sameness
from audio_interference.terminal.errors import shorten

Differences = dict[str, tuple[Any, Any]]  # each name with its two values

# A name may change while the content it stands for does not, as when a folder moves.
_CONTENT_OF_NAME = {
    "model_id": "model_revision",
    "asr_model_id": "asr_model_revision",
    "task_id": "questions",
    "task_split": "audio",
}


def differences(old: dict[str, Any], new: dict[str, Any]) -> Differences:
    """The settings that differ, each with its two values."""
    changed = {name: (old.get(name), new.get(name)) for name in old | new if not agree(old.get(name), new.get(name))}
    for name, content in _CONTENT_OF_NAME.items():
        if name in changed and content in changed:
            del changed[content]
        elif name in changed and prove_sameness(old.get(content), new.get(content)):
            del changed[name]
    if "limit" in changed and old.get("questions") == new.get("questions"):
        del changed["limit"]
    elif changed.keys() & {"limit", "mitigate_prompt", "task_type"}:
        changed.pop("questions", None)
    return changed


def describe_differences(changed: Differences, joiner: str = "was {}, now {}") -> str:
    parts = []
    for name, (old, new) in changed.items():
        if isinstance(old, dict) and isinstance(new, dict):
            inner = {f"{name}.{key}": (old.get(key), new.get(key)) for key in old | new if old.get(key) != new.get(key)}
            parts.append(describe_differences(inner, joiner))
        else:
            values = ("unset" if value is None else shorten(value, 300) for value in (old, new))
            parts.append(f"{name} {joiner.format(*values)}")
    return "; ".join(parts)
