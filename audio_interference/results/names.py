"""Short names for tasks and models, as they appear in paths and tables."""

import re
from pathlib import PurePath

_DATA_SUFFIX = re.compile(r"\.(jsonl?|parquet|arrow)(\.gz)?$", re.IGNORECASE)
_HUB_BENCHMARKS = {"gsm8k:main": "gsm8k", "mmlu:all": "mmlu", "ai2_arc:ARC-Challenge": "arc"}


def task_name(task_id: str) -> str:
    name = PurePath(task_id).name or task_id
    return _HUB_BENCHMARKS.get(name) or _DATA_SUFFIX.sub("", name).removeprefix("audio_interference_")


def file_name(text: str) -> str:
    """Safe as part of a path on any system: no separators, no leading dot or dash, and short."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", text).strip(".-")[:80] or "unnamed"
