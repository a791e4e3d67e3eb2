"""What a file's header says of its length. libsndfile hides that: it trims a WAV's length, and guesses an MP3's."""

import io
from contextlib import suppress
from typing import BinaryIO

import soundfile

_UNKNOWN_LENGTH = 2**63 - 1  # libsndfile's, as of a FLAC file that was written to a pipe
_TRIMMED = ("WAV", "WAVEX", "RF64", "AIFF", "AU")
_PLACEHOLDER_VALUES = 0x7F000000 // 8  # a program that writes to a pipe states about 2 or 4 GB
_BIT_RATE_SPREAD = 20  # from the lowest to the highest in one MP3
_ID3V1_BYTES = 128


class _Endless:
    """A stream that claims to go on, so that no header promises more than there seems to be."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self.read, self.tell = stream, stream.read, stream.tell

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._stream.seek(2**40 + offset) if whence == io.SEEK_END else self._stream.seek(offset, whence)


def stated_frames(stream: BinaryIO) -> tuple[str, int | None]:
    """With the file's format. None where the header does not say."""
    kind, frames, _ = _look_at(stream)
    if kind in _TRIMMED:
        _, frames, channels = _look_at(_Endless(stream))
        return kind, frames if frames * channels < _PLACEHOLDER_VALUES else None
    if kind == "MP3" and _look_at(_behind_a_tag(stream, 4096))[1] != frames:  # a guess from the file's size
        return kind, None
    return kind, None if frames == _UNKNOWN_LENGTH else frames


def with_room_for_all(mp3: BinaryIO) -> BinaryIO:
    """libsndfile stops at the length that it guesses from the first frame and the file's size. Make that too long."""
    return _behind_a_tag(mp3, min(_BIT_RATE_SPREAD * mp3.seek(0, io.SEEK_END), 2**28 - 1))


def ends_inside_a_page(kind: str, stream: BinaryIO) -> bool:
    """Ogg states no length, and only the last page shows a cut. Its header ends in a count and a list of sizes."""
    if kind != "OGG":
        return False
    stream.seek(0)
    page = b"OggS\0" + stream.read().rpartition(b"OggS\0")[2]
    return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])


def holds_another_recording(kind: str, stream: BinaryIO) -> bool:
    """Of a file that has been read to its stated end. Joined files keep the first one's header."""
    if kind == "OGG":
        stream.seek(0)
        return stream.read().count(b"OggS\0\2") > 1  # the first page of a stream
    if kind == "MP3":
        rest = stream.read()
        rest = rest[_ID3V1_BYTES:] if rest.startswith(b"TAG") else rest
        with suppress(soundfile.SoundFileError):
            return rest.startswith((b"ID3", b"\xff")) and bool(soundfile.info(io.BytesIO(rest)).duration > 0.25)
    return False


def _look_at(stream: BinaryIO | _Endless) -> tuple[str, int, int]:
    stream.seek(0)
    with soundfile.SoundFile(stream) as file:
        return file.format, file.frames, file.channels


def _behind_a_tag(mp3: BinaryIO, size: int) -> BinaryIO:
    """An empty ID3 tag, whose size is written in 7 bits a byte."""
    mp3.seek(0)
    header = b"ID3\3\0\0" + bytes(size >> shift & 0x7F for shift in (21, 14, 7, 0))
    return io.BytesIO(b"".join([header, bytes(size), mp3.read()]))
