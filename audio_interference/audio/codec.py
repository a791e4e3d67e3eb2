"""Audio files to 16 kHz mono samples, and back."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from audio_interference.audio.limits import MAX_SECONDS, SAMPLING_RATE
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.interrupts import uninterrupted
from audio_interference.terminal.messages import warn_once

Samples = NDArray[np.float32]

QUIETEST_16_BIT_RMS = 2**-14  # two steps, or -84 dBFS
_BLOCK_VALUES = 1 << 20
_UNKNOWN_LENGTH = 2**63 - 1  # of a FLAC file that was written to a pipe


class BadClipError(UserError):
    """The message completes a sentence that starts with the clip's name."""


class _SoundFile(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """Otherwise the library seeks after each read, which fails at the end of a file of unknown length."""
        return self.frames != _UNKNOWN_LENGTH and bool(super().seekable())


@uninterrupted()
def decode(clip: bytes | Path) -> Samples:
    with _opened(clip) as file:
        return resample(np.concatenate(list(_mono_blocks(file))), file.samplerate, SAMPLING_RATE)


def resample(samples: Samples, rate: int, new_rate: int) -> Samples:
    return samples if rate == new_rate else soxr.resample(samples, rate, new_rate)


@uninterrupted()
def check(clip: bytes | Path) -> None:
    """Raise what `decode` would, at less cost."""
    with _opened(clip) as file:
        # An integer WAV that opens has nothing more to hide, which keeps a large corpus quick to check.
        if not (file.format in ("WAV", "WAVEX") and file.subtype.startswith("PCM")):
            for _ in _mono_blocks(file):
                pass


@uninterrupted()
def encode_wav(samples: NDArray[np.floating | np.int16], subtype: str = "PCM_16", rate: int = SAMPLING_RATE) -> bytes:
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, rate, format="WAV", subtype=subtype)
    return without_timestamp(buffer.getvalue())


def without_timestamp(wav: bytes) -> bytes:
    """libsndfile notes the time in a float WAV's PEAK chunk, so the same samples would never give the same bytes."""
    chunk = wav.find(b"PEAK", 0, wav.find(b"data"))
    return wav if chunk < 0 else wav[: chunk + 12] + bytes(4) + wav[chunk + 16 :]


def warn_if_16_bits_lose(samples: Samples) -> None:
    if 0 < np.square(samples, dtype=np.float64).mean() < QUIETEST_16_BIT_RMS**2:
        warn_once(
            "this model gets its audio in 16 bits, where a clip below -84 dBFS rounds partly or wholly to silence. "
            "Raise its level"
        )


@contextmanager
def _opened(clip: bytes | Path) -> Iterator[soundfile.SoundFile]:
    try:
        with io.BytesIO(clip) if isinstance(clip, bytes) else clip.open("rb") as stream:
            if not stream.read(1):
                raise BadClipError("is empty")
            stream.seek(0)
            with _SoundFile(stream) as file:
                seconds = file.frames / file.samplerate
                if not file.frames:
                    raise BadClipError("holds no samples")
                if seconds > MAX_SECONDS and file.frames != _UNKNOWN_LENGTH:
                    raise BadClipError(f"lasts {seconds:.1f} s by its header, over the limit of {MAX_SECONDS} s")
                yield file
    except OSError as error:
        raise BadClipError(f"cannot be opened ({error.strerror})") from None
    except (soundfile.SoundFileError, TypeError) as error:
        reason = getattr(error, "error_string", str(error)).rstrip(".")
        raise BadClipError(f"is not readable WAV, FLAC, Ogg or MP3 ({reason})") from None


def _mono_blocks(file: soundfile.SoundFile) -> Iterator[Samples]:
    frames = max(1, _BLOCK_VALUES // file.channels)
    total = 0
    while len(block := file.read(frames, dtype="float32", always_2d=True)):
        if not np.isfinite(block).all():
            raise BadClipError("holds NaN or infinite samples")
        if (total := total + len(block)) > MAX_SECONDS * file.samplerate:
            raise BadClipError(f"lasts longer than the limit of {MAX_SECONDS} s")
        yield block[:, 0] if file.channels == 1 else block.mean(axis=1, dtype=np.float32)
    if not total:
        raise BadClipError("holds no samples")
