"""How a sweep names what it writes, so that a model's folder can be read without the sweep's list of cells."""

import re

from audio_interference.requests.mitigations import Mitigation
from audio_interference.tasks.seeds import digest

DIRECT_FOLDER = "direct"  # how the names of the subfolders with direct runs begin


def file_name(text: str) -> str:
    """Safe as part of a path on any system: no separators, no leading dot or dash, and short."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", text).strip(".-")[:80] or "unnamed"


def folder_name(name: str) -> str:
    """A name that cannot stand in a path as it is gets a digest, so that two such names never share a folder."""
    return name if file_name(name) == name else f"{file_name(name)[:40].rstrip('-.')}-{digest([name])[:6]}"


def decoding_folder(direct: bool, mitigation: Mitigation, temperature: float | None, repeats: int) -> str:
    """Within a model's folder. It is empty for the model's own decoding, whose temperature is None."""
    parts = [DIRECT_FOLDER] if direct else []
    parts += map(folder_name, mitigation.parts)
    if temperature is not None:
        parts.append(f"temperature{temperature:.10g}")
    if repeats > 1:
        parts.append(f"repeats{repeats}")
    return "-".join(parts)
