"""Putting a report's files into a folder where other files may lie. Only what we wrote is replaced or deleted."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path, PurePosixPath

from audio_interference.reporting.released import released_files
from audio_interference.storage.files import replacing, write_text

LEDGER = ".audio-interference-report"  # a line for each file that we wrote, as `sha256sum` prints it
_PLACES = ("report*.html", "summary.*", "table_*", "scoreboard_*", "figures*/*", "report_clips*/*")


class ReportFolder:
    """Nothing changes before `save`. A link is never ours, since we make none."""

    def __init__(self, folder: Path) -> None:
        self.path = folder
        self._added: dict[str, bytes] = {}
        self.displaced: dict[str, str] = {}  # the name that each file gets because its usual one is taken
        found = (path for place in _PLACES for path in folder.glob(place) if _is_plain_file(path))
        names = sorted(path.relative_to(folder).as_posix() for path in found)
        if (folder / LEDGER).is_file():
            lines = (folder / LEDGER).read_text(encoding="utf-8", errors="replace").splitlines()
            listed = {line.partition("  ")[2] for line in lines}
            now = {name: _line(name, (folder / name).read_bytes()) for name in names if name in listed}
            self._ours = {name: line for name, line in now.items() if line in lines}
            self._edited = now.keys() - self._ours.keys()
        else:
            self._ours = {name: _line(name, (folder / name).read_bytes()) for name in released_files(folder, names)}
            self._edited = set()

    def add(self, name: str, content: bytes | str) -> str:
        """Return the name that the file gets."""
        data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
        usual = PurePosixPath(name)
        subfolder = next(each for each in _variants(usual.parent) if self._may_hold_files(each))
        given = next(str(each) for each in _variants(subfolder / usual.name) if self._is_free(str(each), data))
        if given != name:
            self.displaced[name] = given
        self._added[given] = data
        return given

    @property
    def outdated(self) -> list[str]:
        """Files of an earlier report that stay because they were edited, and that have no successor."""
        return sorted(self._edited - self._added.keys() - self.displaced.keys())

    def save(self) -> None:
        lines = [_line(name, data) for name, data in self._added.items()]
        self._write_ledger([*self._ours.values(), *lines])  # whenever we are stopped, either version is known as ours
        with ExitStack() as written:  # none takes its place before all are written, in case the disk fills
            for name, data in self._added.items():
                (self.path / name).parent.mkdir(exist_ok=True)
                file = written.enter_context(replacing(self.path / name))
                file.write(data)
                file.flush()
        for name in self._ours.keys() - self._added.keys():
            (self.path / name).unlink()
            with suppress(OSError):  # it holds other files
                (self.path / name).parent.rmdir()
        self._write_ledger(lines)

    def _may_hold_files(self, subfolder: PurePosixPath) -> bool:
        path = self.path / subfolder
        return (path.is_dir() and os.access(path, os.W_OK)) or not os.path.lexists(path)

    def _is_free(self, name: str, data: bytes) -> bool:
        path = self.path / name
        if name in self._ours or not os.path.lexists(path):
            return True
        return _is_plain_file(path) and path.read_bytes() == data

    def _write_ledger(self, lines: list[str]) -> None:
        write_text(self.path / LEDGER, "".join(f"{line}\n" for line in dict.fromkeys(lines)))


def _variants(path: PurePosixPath) -> Iterator[PurePosixPath]:
    """summary.tex, summary.new.tex, summary.new2.tex and so on."""
    yield path
    for number in count(1):
        yield path.with_name(f"{path.stem}.new{number if number > 1 else ''}{path.suffix}")


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink() and os.access(path, os.R_OK)


def _line(name: str, data: bytes) -> str:
    return f"{hashlib.sha256(data).hexdigest()}  {name}"
