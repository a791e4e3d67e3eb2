"""Bringing a clip to a set length and level."""

import numpy as np

from audio_interference.audio.codec import Samples
from audio_interference.audio.limits import SAMPLING_RATE, rms_at
from audio_interference.terminal.messages import warn_once

_MOST_CLIPPED = 0.001


def at_length(samples: Samples, seconds: float) -> Samples:
    """From its first sound onwards, cut or repeated."""
    start = int(np.argmax(samples != 0))
    return np.resize(samples[start:], round(seconds * SAMPLING_RATE))


def at_level(samples: Samples, dbfs: float) -> Samples:
    """The level is the RMS of the whole clip."""
    rms = np.sqrt(np.square(samples, dtype=np.float64).mean())
    if not rms:
        warn_once(f"a clip is all silence, so it cannot be raised to {dbfs:g} dBFS. It stays silent")
        return samples
    scaled = samples.astype(np.float64) * (rms_at(dbfs) / rms)
    if (np.abs(scaled) > 1).mean() > _MOST_CLIPPED:
        warn_once(f"at {dbfs:g} dBFS, the peaks of some clips are cut at full scale. Lower the level to keep them")
    result: Samples = scaled.clip(-1, 1).astype(np.float32)
    return result
