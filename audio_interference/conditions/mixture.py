"""Sounds laid over one another, each at its own level: `speech+noise:dbfs=-36`."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from audio_interference.conditions.condition import ClipIdentity, Clips, Condition, Heard, Replayed, Role
from audio_interference.conditions.kinds import Folder, Spoken, parse_condition
from audio_interference.conditions.scripted import Scripted
from audio_interference.tasks.seeds import derive_seed
from audio_interference.tasks.task import Task
from audio_interference.terminal.calls import split_call
from audio_interference.terminal.errors import UserError

if TYPE_CHECKING:
    from audio_interference.audio.folders import ClipChecker
    from audio_interference.tasks.question import Question
    from audio_interference.tasks.rows import QuestionSet

MIXED = "mixed "  # how a record's `audio` starts


@dataclass(frozen=True)
class Mixture(Condition):
    sounds: tuple[Condition, ...]

    @property
    def parts(self) -> tuple[Condition, ...]:
        return self.sounds

    def __str__(self) -> str:
        return "+".join(map(str, self.sounds))

    @property
    def brief(self) -> str:
        return "+".join(part.brief for part in self.sounds)

    @property
    def family(self) -> str:
        return "+".join(part.family for part in self.sounds)

    @property
    def label(self) -> str:
        return self.label_without("")

    @property
    def amounts(self) -> dict[str, float]:
        return {name: value for name, (_, _, value) in self._amounts().items()}

    def label_without(self, amount: str) -> str:
        place, its_name, _ = self._amounts().get(amount, (None, "", 0))
        return " + ".join(part.label_without(its_name if n == place else "") for n, part in enumerate(self.sounds))

    def _amounts(self) -> dict[str, tuple[int, str, float]]:
        """Each with the place of its sound, and its name there."""
        found = {}
        for place, part in enumerate(self.sounds):
            for name, value in part.amounts.items():
                found[name if isinstance(part, Scripted) else f"{name} of {part.family}"] = place, name, value
        return found

    def short_name(self, taken: Sequence[str] = ()) -> str:
        return "-with-".join(part.short_name() for part in self.sounds)

    @property
    def audio(self) -> str:
        return MIXED + "+".join(str(part.audio) for part in self.sounds)

    def row_fields(self, question: "Question", seed: int) -> dict[str, str]:
        return {
            name: value for part, own in self._seeded(seed) for name, value in part.row_fields(question, own).items()
        }

    def open_clips(self, asked: "QuestionSet", seed: int, checker: "ClipChecker") -> Clips:
        from audio_interference.conditions.mixed_clips import MixedClips

        layers = [part.open_clips(asked, own, checker) for part, own in self._seeded(seed)]
        return MixedClips(list(filter(None, layers)), self._are_repeated, checker.skip_bad)

    def replay(self, heard: Heard, task: Task, seed: int) -> Replayed:
        from audio_interference.conditions.mixed_clips import JOINT, mix

        for question_id, clip in heard:
            layers = zip(self._seeded(seed), clip.name.split(JOINT), clip.fingerprint.split("+"), strict=False)
            found = [
                samples
                for (part, own), name, fingerprint in layers
                for _, samples, _ in part.replay([(question_id, ClipIdentity(name, fingerprint))], task, own)
            ]
            if len(found) == len(self.sounds) == clip.name.count(JOINT) + 1:
                yield clip, mix(found, self._are_repeated), None

    @property
    def _are_repeated(self) -> list[bool]:
        """Speech is said once. Any other sound goes on for as long as the longest."""
        return [not isinstance(part, Spoken) for part in self.sounds]

    def _seeded(self, seed: int) -> list[tuple[Condition, int]]:
        """Each sound is what it would be alone, unless an earlier one has drawn the same random numbers."""
        streams = [part.family if isinstance(part, Spoken | Folder) else "generator" for part in self.sounds]
        repeats = [streams[:place].count(stream) for place, stream in enumerate(streams)]
        seeds = [derive_seed(seed, "mixture", count) if count else seed for count in repeats]
        return list(zip(self.sounds, seeds, strict=True))


def parse_sound(text: str) -> Condition:
    """One of our kinds, a script, or a mixture of them."""
    sounds = [_parse_one(part) for part in _split(text)]
    if len(sounds) == 1:
        return sounds[0]
    for part in sounds:
        if part.role is not Role.DISTRACTOR:
            raise UserError(f"{text!r}: {part} is text, and only sounds can be mixed")
    return Mixture(tuple(sounds))


def _parse_one(text: str) -> Condition:
    is_a_folder = text.startswith(f"{Folder.kind}:")
    return (None if is_a_folder else Scripted.parse(text)) or parse_condition(text)


def _split(text: str) -> list[str]:
    """At each plus that belongs neither to a number nor to the name of a file or folder that exists."""
    pieces, parts = re.split(r"(?<!=)(?<!\de)\+|(?<=\de)\+(?!\d)", text), []
    while pieces:
        count = next((n for n in range(len(pieces), 1, -1) if _ends_in_a_path("+".join(pieces[:n]))), 1)
        parts.append("+".join(pieces[:count]))
        del pieces[:count]
    return parts


def _ends_in_a_path(text: str) -> bool:
    """Which holds its last plus."""
    script, arguments = split_call(text)
    path = arguments.partition("path=")[2] if script == Folder.kind else "" if "+" in arguments else script
    return bool(path) and os.path.exists(os.path.expanduser(path))  # noqa: PTH110, PTH111 (it may be any text)
