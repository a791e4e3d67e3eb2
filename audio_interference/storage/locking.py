"""One writer at a time."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from audio_interference.storage.files import is_read_only
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.messages import say


@contextmanager
def exclusive(path: Path, wait: bool = False, patience: float = 1) -> Iterator[None]:
    """Hold the right to write `path`. The system frees it when the process dies, however it dies."""
    from filelock import FileLock, Timeout

    if is_read_only(path.parent):  # it can take no lock, and no writing of ours that would need one
        yield
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        raise UserError(f"{path.parent} is a file, or lies under one. Choose another output path") from None
    lock_path = _lock_path(path)
    lock = FileLock(lock_path)
    try:
        lock.acquire(timeout=patience)  # time for a process that was just killed to go
    except Timeout:
        held = f"{lock_path} is held by {_holder(lock_path)}"
        if not wait:
            raise UserError(
                f"another process is writing {path}: {held}. Wait for that process or stop it, or choose another path"
            ) from None
        say(f"Waiting to write {path}: {held}.")
        lock.acquire(poll_interval=0.2)
    try:
        # On a file system without locks, filelock names the holder itself, in the same two first lines.
        if not getattr(lock, "is_lock_held_by_us", False):
            with suppress(OSError):  # a full disk costs only the name
                lock_path.write_text(f"{os.getpid()}\n{socket.gethostname()}\n")
        yield
    finally:
        with suppress(OSError):
            lock_path.unlink()
        lock.release()


def remove_stale_lock(path: Path, patience: float = 1) -> None:
    """Remove the lock file that a killed writer of `path` left. A live writer keeps its own."""
    with suppress(UserError, OSError):
        if _lock_path(path).exists():
            with exclusive(path, patience=patience):
                pass


def locked_paths(folder: Path, pattern: str) -> list[Path]:
    """Those in a folder that have a lock file, whether or not its writer lives."""
    return [lock.with_name(lock.name[1:].removesuffix(".lock")) for lock in folder.glob(_lock_path(Path(pattern)).name)]


def _holder(lock_path: Path) -> str:
    try:
        process, host, *_ = lock_path.read_text().splitlines()
        since = datetime.fromtimestamp(lock_path.stat().st_mtime).astimezone()
        return f"process {int(process)} on {host} since {since:%Y-%m-%d %H:%M:%S %Z}"
    except (OSError, ValueError):
        return "a process that left no name"


def _lock_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.lock")
