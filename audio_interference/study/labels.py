"""The names that models, tasks and conditions get in a sweep's paths."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from audio_interference.results.folder_names import file_name
from audio_interference.tasks.seeds import digest

Heir = Callable[[str, str], bool]  # whether a thing takes over a label from the earlier thing that it stood for


def has_moved(label: str, old: str) -> bool:
    """A file or folder that is no longer where it was. The run records check that the new one is the same."""
    place = Path(old.partition("=")[2] or old)
    return place.is_absolute() and not os.path.exists(place)  # noqa: PTH110 (it may be too long for a path)


class Labels:
    """A thing keeps its name in every sweep into one folder. A second thing of that name gets a digest."""

    def __init__(self, earlier: dict[str, str]) -> None:
        self._earlier = earlier
        self.given: dict[str, str] = {}  # "scope/label" to the thing

    def of(self, scope: str, thing: str, wanted: str, inherits: Heir, reserved: str = "") -> str:
        known = {
            name.rpartition("/")[2]: holder
            for name, holder in (self._earlier | self.given).items()
            if name.rpartition("/")[0] == scope
        }
        label = next((label for label, holder in known.items() if holder == thing), None)
        if label is None:
            plain = file_name(wanted)
            # Regardless of case, as on macOS.
            namesakes = [each for each in known if re.fullmatch(rf"(?i){re.escape(plain)}(-[0-9a-f]{{6}})?", each)]
            free = (each for each in namesakes if f"{scope}/{each}" not in self.given)
            label = next((each for each in free if inherits(each, known[each])), None)
            if label is None:
                taken = plain == reserved or plain.lower() in map(str.lower, namesakes)
                label = f"{plain}-{digest([thing])[:6]}" if taken else plain
        self.given[f"{scope}/{label}"] = thing
        return label

    def insist(self, scope: str, thing: str, label: str) -> list[str]:
        """Give a thing the label that the user has chosen. Return the other labels that it has had."""
        self.given[chosen := f"{scope}/{label}"] = thing
        others = (name for name, holder in self._earlier.items() if holder == thing and name != chosen)
        return [name.rpartition("/")[2] for name in others if name.startswith(f"{scope}/")]

    def holder(self, scope: str, label: str) -> str | None:
        return self._earlier.get(f"{scope}/{label}")

    def still_free(self, now: dict[str, str]) -> bool:
        """Whether no other sweep has meanwhile given one of our names to another thing, or one of our things a name."""
        ours = {name.lower(): thing for name, thing in self.given.items()}
        things = {(name.rpartition("/")[0], thing) for name, thing in ours.items()}
        for name, thing in now.items():
            is_new = self._earlier.get(name) != thing and self.given.get(name) != thing
            if is_new and (name.lower() in ours or (name.lower().rpartition("/")[0], thing) in things):
                return False
        return True
