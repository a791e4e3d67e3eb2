"""Bringing a clip to a set length and level, and what full scale and 16 bits would cost it."""

import math

import numpy as np
from numpy.typing import NDArray

from audio_interference.audio.codec import BadClipError, Samples
from audio_interference.audio.limits import MAX_PEAK, MIN_16_BIT_DBFS, SAMPLING_RATE, rms_at

_MOST_CLIPPED = 0.001  # of the samples
_LEAST_LEVEL_KEPT = rms_at(-0.1)  # a click has all of its power in a few samples
_MOST_16_BIT_ERROR = rms_at(-17)  # against the clip: what rounding does at MIN_16_BIT_DBFS
_STEPS = 2**15


def at_length(samples: Samples, seconds: float) -> Samples:
    """From its first sound onwards, cut or repeated."""
    start = int(np.argmax(samples != 0))
    return np.resize(samples[start:], round(seconds * SAMPLING_RATE))


def at_level(samples: Samples, dbfs: float) -> Samples:
    """The level is the RMS of the whole clip."""
    if not (rms := _rms(samples)):
        raise BadClipError(f"is all silence, and cannot be raised to {dbfs:g} dBFS")
    scaled = samples.astype(np.float64) * (rms_at(dbfs) / rms)
    if loses_its_peaks(scaled):
        highest = math.floor(20 * math.log10(rms / np.abs(samples).max()))
        raise BadClipError(f"would lose its peaks at {dbfs:g} dBFS, and keeps them up to {highest} dBFS")
    result: Samples = scaled.clip(-1, 1).astype(np.float32)
    return result


def loses_its_peaks(samples: NDArray[np.floating]) -> bool:
    """When it is cut at full scale."""
    if not (clipped := int(np.count_nonzero(np.abs(samples) > 1))):
        return False
    return clipped > _MOST_CLIPPED * len(samples) or _rms(samples.clip(-1, 1)) < _LEAST_LEVEL_KEPT * _rms(samples)


def fault_of_samples(audio: object, had_peaks_to_lose: bool = False) -> str | None:
    """Of what a user's function returned. It completes a sentence that starts with the script's name."""
    remedy = "Give 16 kHz mono samples as a NumPy array of floats from -1 to 1"
    if not isinstance(audio, np.ndarray):
        return f"returned audio of the type {type(audio).__name__}. {remedy}"
    if audio.ndim != 1 or not audio.size or audio.dtype.kind != "f":
        return f"returned audio of the shape {audio.shape} and the type {audio.dtype}. {remedy}"
    if not np.isfinite(peak := np.abs(audio).max()):
        return f"returned audio with NaN or infinite samples. {remedy}"
    if peak > 2 * MAX_PEAK or (loses_its_peaks(audio) and not had_peaks_to_lose):
        return f"returned samples of up to {peak:.3g}, which would be cut at full scale. {remedy}"
    return None


def check_fits_16_bits(samples: Samples) -> None:
    rms, peak = _rms(samples), np.abs(samples).max()
    if peak <= 1 and rms >= rms_at(MIN_16_BIT_DBFS):
        return
    rounded = (samples * _STEPS).round().clip(-_STEPS, _STEPS - 1) / _STEPS
    if _rms(rounded - samples) > _MOST_16_BIT_ERROR * rms:
        fault = f"peaks at {peak:.3g} times full scale" if peak > 1 else f"lies at {20 * math.log10(rms):.0f} dBFS"
        raise BadClipError(f"{fault}, which is lost in the 16 bits that this model gets. Give it another level")


def _rms(samples: NDArray[np.floating]) -> float:
    return float(np.sqrt(np.square(samples, dtype=np.float64).mean()))
