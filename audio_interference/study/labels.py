"""The names that models, tasks and conditions get in a sweep's paths."""

import re
from pathlib import Path

from audio_interference.tasks.seeds import digest


class Labels:
    """A thing keeps its name in every sweep into one folder. A second thing of that name gets a digest."""

    def __init__(self, earlier: dict[str, str]) -> None:
        self._earlier = earlier
        self.given: dict[str, str] = {}  # "scope/label" to the thing

    def of(self, scope: str, thing: str, wanted: str, reserved: str = "") -> str:
        known = self._earlier | self.given
        name = next((name for name in known if known[name] == thing and name.rpartition("/")[0] == scope), None)
        if name is None:
            name = f"{scope}/{file_name(wanted)}"
            holder = next((other for other in known if other.lower() == name.lower()), None)  # as on macOS
            taken = holder is not None and (holder in self.given or not _is_continued_by(known[holder], thing))
            if taken or file_name(wanted) == reserved:
                name += f"-{digest([thing])[:6]}"
        self.given[name] = thing
        return name.rpartition("/")[2]


def _is_continued_by(old: str, new: str) -> bool:
    """A folder that has moved, or a model that is now pinned. The run records check that it is the same."""
    place = Path(old.partition("=")[2] or old)
    return new.startswith(f"{old}@") or (place.is_absolute() and not place.exists())


def file_name(text: str) -> str:
    """Safe as part of a path on any system: no separators, no leading dot or dash, and short."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", text).strip(".-")[:80] or "unnamed"
