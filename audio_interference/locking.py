"""One writer at a time."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from audio_interference.errors import UserError


@contextmanager
def exclusive(path: Path) -> Iterator[None]:
    """Hold the right to write `path`. The system frees it when the process dies, however it dies."""
    from filelock import FileLock, Timeout

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        raise UserError(f"{path.parent} is a file, or lies under one. Choose another output path") from None
    lock_path = _lock_path(path)
    lock = FileLock(lock_path)
    try:
        lock.acquire(timeout=1)  # time for a process that was just killed to go
    except Timeout:
        raise UserError(f"another process is writing {path}. Wait for it, or choose another path") from None
    try:
        yield
    finally:
        with suppress(OSError):
            lock_path.unlink()
        lock.release()


def remove_stale_lock(path: Path) -> None:
    """Remove the lock file that a killed writer of `path` left. A live writer keeps its own."""
    with suppress(UserError, OSError):
        if _lock_path(path).exists():
            with exclusive(path):
                pass


def _lock_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.lock")
