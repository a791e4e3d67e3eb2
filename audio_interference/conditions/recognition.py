"""Knowing the clips of a dataset's split for those that the generators of `build_dataset/` write."""

import math
import re
from collections.abc import Sequence

import numpy as np

from audio_interference.audio.codec import BadClipError
from audio_interference.audio.limits import SAMPLING_RATE
from audio_interference.conditions.condition import Clips
from audio_interference.conditions.kinds import Generated, Noise, Silence
from audio_interference.tasks.question import Question

_GENERATED = re.compile(r"(silence|gaussian_noise)_\d+\.wav")
_STANDARD_ERRORS = 6  # by which a clip's power may stray from that of all


def generated_like(clips: Clips, questions: Sequence[Question]) -> Generated | None:
    """Their names say what they are, and their samples must bear out one length and one level."""
    named = {clips.identify(question).name: question for question in questions}
    if not all(map(_GENERATED.fullmatch, named)):
        return None
    try:
        heard = map(clips.load, sorted(named.values(), key=lambda question: question.position))
        lengths, powers = zip(*((len(each), np.square(each, dtype=float).mean()) for each in heard), strict=True)
    except BadClipError:
        return None
    power, seconds = float(np.mean(powers)), lengths[0] / SAMPLING_RATE
    if len(set(lengths)) > 1 or np.ptp(powers) > 2 * _STANDARD_ERRORS * power * math.sqrt(2 / lengths[0]):
        return None
    if not power:
        return Silence(seconds)
    is_noise = not any(name.startswith(Silence.kind) for name in named)
    return Noise(seconds, round(10 * math.log10(power), 1)) if is_noise else None
