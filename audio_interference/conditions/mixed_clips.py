"""The clips of a mixture."""

from collections.abc import Sequence

import numpy as np

from audio_interference.audio.codec import BadClipError, Samples
from audio_interference.audio.folders import report_bad_clips
from audio_interference.audio.shaping import loses_its_peaks
from audio_interference.conditions.condition import ClipIdentity, Clips
from audio_interference.tasks.question import Question

JOINT = " + "  # between the names of a clip's layers


class MixedClips(Clips):
    def __init__(self, layers: list[Clips], are_repeated: list[bool], skip_bad: bool) -> None:
        self._layers, self._are_repeated, self._skip_bad = layers, are_repeated, skip_bad
        self._checked: set[str] = set()

    def prepare(self, questions: Sequence[Question]) -> None:
        for layer in self._layers:
            layer.prepare(questions)
        problems = []
        for question in (each for each in questions if each.id not in self._checked):
            try:
                self.load(question)
            except BadClipError as error:
                problems.append(f"the mixture for question {question.id} {error}")
        report_bad_clips(problems, self._skip_bad, "Change the sounds or their levels")
        self._checked.update(question.id for question in questions)

    def is_prepared(self, questions: Sequence[Question]) -> bool:
        return all(layer.is_prepared(questions) for layer in self._layers)

    def identify(self, question: Question) -> ClipIdentity:
        names, fingerprints = zip(*(layer.identify(question) for layer in self._layers), strict=True)
        return ClipIdentity(JOINT.join(names), "+".join(fingerprints))

    def load(self, question: Question) -> Samples:
        return mix([layer.load(question) for layer in self._layers], self._are_repeated)


def mix(layers: list[Samples], are_repeated: list[bool]) -> Samples:
    total = np.zeros(max(map(len, layers)), np.float32)
    for layer, is_repeated in zip(layers, are_repeated, strict=True):
        total += np.resize(layer, len(total)) if is_repeated else np.pad(layer, (0, len(total) - len(layer)))
    if loses_its_peaks(total):
        raise BadClipError(f"peaks at {np.abs(total).max():.2f} times full scale, and would be cut there")
    return total.clip(-1, 1)
