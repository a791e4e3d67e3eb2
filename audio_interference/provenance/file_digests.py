"""A digest of every byte of a file. A large file is read once, and remembered by its size and times."""

import os
import time
from contextlib import suppress
from pathlib import Path

import xxhash

from audio_interference.storage import hub
from audio_interference.terminal.errors import ModelUnavailableError
from audio_interference.terminal.messages import progress

_BLOCK_BYTES = 1 << 20  # a smaller file is not worth remembering
_DIGEST_LENGTH = 32


def digest_of_file(file: Path) -> str:
    status = file.stat()
    if status.st_size <= _BLOCK_BYTES:
        return xxhash.xxh3_128_hexdigest(file.read_bytes())
    note = hub.digest_folder() / xxhash.xxh3_128_hexdigest(os.fsencode(f"{file.resolve()} {_stamp(status)}"))
    with suppress(OSError):
        if len(remembered := note.read_text(errors="replace")) == _DIGEST_LENGTH:
            return remembered
    is_settled = _is_settled(status)
    digest = _read(file, status.st_size)
    if _stamp(file.stat()) != _stamp(status):
        raise ModelUnavailableError(f"{file} changed while it was read. Wait until the checkpoint is written")
    if is_settled:
        with suppress(OSError):  # without a cache, it is only read again
            note.parent.mkdir(parents=True, exist_ok=True)
            note.write_text(digest)
    return digest


def _stamp(status: os.stat_result) -> tuple[int, int, int]:
    """`cp -p` and rsync set the time of modification back, but no program can set the time of change."""
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _is_settled(status: os.stat_result) -> bool:
    """Whether a further write would get another time. Some file systems count whole seconds."""
    tick = 20_000_000 if status.st_ctime_ns % 10**9 else 2 * 10**9
    return time.time_ns() - status.st_ctime_ns > tick


def _read(file: Path, size: int) -> str:
    digest, block = xxhash.xxh3_128(), memoryview(bytearray(_BLOCK_BYTES))
    with file.open("rb", buffering=0) as stream, progress(f"Reading {file.name}", size >> 20, "MiB", delay=2) as bar:
        while count := stream.readinto(block):
            digest.update(block[:count])
            bar.update(count >> 20)
    return digest.hexdigest()
