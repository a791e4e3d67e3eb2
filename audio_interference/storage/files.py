"""Writing a file so that it is either whole or untouched."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from audio_interference.terminal.errors import UserError


def is_read_only(folder: Path) -> bool:
    return folder.is_dir() and not os.access(folder, os.W_OK)


def refuse_if_read_only(result: Path, *outer_folders: Path) -> None:
    for folder in filter(is_read_only, (*outer_folders, result.parent)):
        raise UserError(f"{result} is not finished, and {folder} is read-only. Copy that folder, or make it writable")


def beside(path: Path, suffix: str) -> Path:
    return path.with_name(path.name + suffix)


@contextmanager
def replacing(path: Path, sync: bool = True) -> Iterator[BinaryIO]:
    """Write to a scratch file that takes the place of `path` once it is complete and on disk."""
    scratch = path.with_name(f".{path.name}.tmp")  # a fixed name: the next try reuses what a kill left
    try:
        with scratch.open("wb") as file:
            yield file
            file.flush()
            if sync:
                os.fsync(file.fileno())
        scratch.replace(path)
    except OSError as error:
        if error.filename in (None, str(scratch)):
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode(errors="backslashreplace"))
