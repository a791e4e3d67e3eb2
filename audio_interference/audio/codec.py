"""Audio files to 16 kHz mono samples, and back."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from audio_interference.audio import headers
from audio_interference.audio.limits import MAX_PEAK, MAX_SECONDS, SAMPLING_RATE
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.interrupts import uninterrupted

Samples = NDArray[np.float32]

_BLOCK_VALUES = 1 << 20
_MP3_SLACK = 2304  # two frames, since encoders count theirs in different ways


class BadClipError(UserError):
    """The message completes a sentence that starts with the clip's name."""


class _Recording(soundfile.SoundFile):  # type: ignore[misc]
    def __init__(self, stream: BinaryIO) -> None:
        kind, self.stated_frames = headers.stated_frames(stream)
        self.stream = headers.with_room_for_all(stream) if kind == "MP3" and self.stated_frames is None else stream
        self.stream.seek(0)
        super().__init__(self.stream)

    def seekable(self) -> bool:
        """Otherwise the library seeks after each read, which garbles an MP3 and fails on a file of unknown length."""
        return False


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
        if file.format in ("WAV", "WAVEX") and file.subtype.startswith("PCM"):
            _check_length(file, file.frames)
        else:
            for _ in _mono_blocks(file):
                pass


@uninterrupted()
def was_misread(clip: bytes) -> bool:
    """Whether the release 583493b, which cut or garbled some MP3 files, got other samples from it."""
    with suppress(BadClipError), _opened(clip) as file:
        if file.format != "MP3" or (file.stated_frames and file.frames * file.channels <= _BLOCK_VALUES):
            return False
        with soundfile.SoundFile(io.BytesIO(clip)) as plainly:
            for block in _mono_blocks(file):
                then = plainly.read(len(block), dtype="float32", always_2d=True).mean(axis=1)
                if len(then) != len(block) or not np.allclose(then, block, atol=1e-5):
                    return True
    return False


@uninterrupted()
def encode_wav(samples: NDArray[np.floating | np.int16], subtype: str = "PCM_16", rate: int = SAMPLING_RATE) -> bytes:
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, rate, format="WAV", subtype=subtype)
    return without_timestamp(buffer.getvalue())


def without_timestamp(wav: bytes) -> bytes:
    """libsndfile notes the time in a float WAV's PEAK chunk, so the same samples would never give the same bytes."""
    chunk = wav.find(b"PEAK", 0, wav.find(b"data"))
    return wav if chunk < 0 else wav[: chunk + 12] + bytes(4) + wav[chunk + 16 :]


@contextmanager
def _opened(clip: bytes | Path) -> Iterator[_Recording]:
    try:
        with io.BytesIO(clip) if isinstance(clip, bytes) else clip.open("rb") as stream:
            if not stream.read(1):
                raise BadClipError("is empty")
            with _Recording(stream) as file:
                if (seconds := (file.stated_frames or 0) / file.samplerate) > MAX_SECONDS:
                    raise BadClipError(f"lasts {seconds:.1f} s by its header, over the limit of {MAX_SECONDS} s")
                yield file
    except OSError as error:
        raise BadClipError(f"cannot be opened ({error.strerror})") from None
    except (soundfile.SoundFileError, TypeError) as error:
        reason = getattr(error, "error_string", str(error)).rstrip(".")
        raise BadClipError(f"is not readable WAV, FLAC, Ogg or MP3 ({reason})") from None


def _mono_blocks(file: _Recording) -> Iterator[Samples]:
    frames = max(1, _BLOCK_VALUES // file.channels)
    total = 0
    while len(block := file.read(min(frames, file.frames - total), dtype="float32", always_2d=True)):
        if not np.isfinite(peak := np.abs(block).max()):
            raise BadClipError("holds NaN or infinite samples")
        if peak > MAX_PEAK:
            raise BadClipError(f"holds samples of {peak:g}, where full scale is 1")
        if (total := total + len(block)) > MAX_SECONDS * file.samplerate:
            break
        yield block[:, 0] if file.channels == 1 else block.mean(axis=1, dtype=np.float32)
    _check_length(file, total)


def _check_length(file: _Recording, frames: int) -> None:
    seconds, stated = frames / file.samplerate, file.stated_frames or 0
    if not frames:
        raise BadClipError("holds no samples")
    if seconds > MAX_SECONDS:
        raise BadClipError(f"lasts longer than the limit of {MAX_SECONDS} s")
    if stated - frames > (_MP3_SLACK if file.format == "MP3" else 0):
        raise BadClipError(f"is cut short: it holds {seconds:g} s of the {stated / file.samplerate:g} s in its header")
    if headers.ends_inside_a_page(file.format, file.stream):
        raise BadClipError(f"is cut short: it breaks off after {seconds:g} s")
    if headers.holds_another_recording(file.format, file.stream):
        raise BadClipError(f"is several files joined together, of which only the first {seconds:g} s can be read")
