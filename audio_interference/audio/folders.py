"""Finding the usable clips in a folder, in the same order on every file system."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from audio_interference.audio import codec
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.messages import progress, say, warn

# The second row cannot be decoded. Such files are still audio, so they are reported rather than passed over.
_SUFFIXES = {
    ".wav", ".wave", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".au", ".caf", ".w64", ".sph",
    ".m4a", ".aac", ".wma", ".webm", ".amr",
}  # fmt: skip
_MOST_NAMED = 20
UNFINISHED = ".audio-interference.unfinished"  # lies in a folder while a generator exchanges its clips


class ClipChecker:
    """Checks each folder once, however many of a command's runs draw from it."""

    def __init__(self, skip_bad: bool) -> None:
        self.skip_bad = skip_bad
        self._folders: dict[Path, dict[str, Path]] = {}

    def usable_clips(self, folder: Path) -> dict[str, Path]:
        if folder not in self._folders:
            self._folders[folder] = usable_clips(folder, self.skip_bad)
        return self._folders[folder]


def usable_clips(folder: Path, skip_bad: bool) -> dict[str, Path]:
    """Every clip by its name within the folder, sorted, and checked."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Give a folder of WAV, FLAC, Ogg or MP3 files")
    if (folder / UNFINISHED).exists():
        raise UserError(f"{folder} lacks some of its clips, since their generator did not finish. Run it again")
    # macOS stores accents decomposed and Linux as typed. One form gives one order.
    paths = audio_files(folder)
    found = sorted((unicodedata.normalize("NFC", path.relative_to(folder).as_posix()), path) for path in paths)
    clips, problems = {}, []
    with progress("Checking clips", len(found), "clips", delay=2) as bar:
        for name, path in found:
            try:
                codec.check(path)
                clips[name.encode(errors="backslashreplace").decode()] = path
            except codec.BadClipError as error:
                problems.append(f"{path} {error}")
            bar.update()
    report_bad_clips(problems, skip_bad)
    if not clips:
        raise UserError(f"{folder} holds no usable clips. Give a folder of WAV, FLAC, Ogg or MP3 files")
    return clips


def report_bad_clips(problems: list[str], skip_bad: bool, remedy: str = "") -> None:
    if not problems:
        return
    them = "it" if len(problems) == 1 else "them"
    remedy = f"{remedy or f'Replace {them}'}, or pass --skip_bad_clips to go on without {them}"
    if len(problems) == 1 and not skip_bad:
        raise UserError(f"{problems[0]}. {remedy}")
    for problem in problems[:_MOST_NAMED]:
        say(f"bad clip: {problem}")
    count = f"{len(problems)} bad clip(s)" + (f", the first {_MOST_NAMED} named" if problems[_MOST_NAMED:] else "")
    if not skip_bad:
        raise UserError(f"found {count}. {remedy}")
    warn(f"going on without {count}")


def audio_files(folder: Path, ancestors: tuple[Path, ...] = ()) -> Iterator[Path]:
    if (real := folder.resolve()) in ancestors:  # a link that loops
        return
    with os.scandir(folder) as entries:
        for entry in entries:
            path = Path(entry.path)
            if entry.name.startswith(".") or entry.name == "__MACOSX":
                continue
            if entry.is_dir():
                yield from audio_files(path, (*ancestors, real))
            elif path.suffix.lower() in _SUFFIXES and (entry.is_file() or entry.is_symlink()):
                yield path
