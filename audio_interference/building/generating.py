"""Writing a folder of numbered clips."""

import hashlib
import math
import os
import shutil
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from audio_interference.audio.codec import encode_wav
from audio_interference.audio.folders import UNFINISHED, audio_files
from audio_interference.audio.limits import MAX_SECONDS, SAMPLING_RATE
from audio_interference.storage.files import write_text
from audio_interference.storage.locking import exclusive
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.flags import Parser, number_flag, path_flag, positive_int
from audio_interference.terminal.interrupts import uninterrupted
from audio_interference.terminal.messages import progress, say

_DISK_BLOCK = 4096
_CHECKSUMS = ".audio-interference.sha256"  # shows which clips are ours
_STAGING = ".audio-interference.new"


def generator_parser(description: str | None, count_flag: str) -> Parser:
    parser = Parser(description)
    parser.add_argument("--output_dir", type=path_flag, default="output", help="the folder (default: output)")
    parser.add_argument(count_flag, dest="count", type=positive_int, default=1000, help="files (default: 1000)")
    parser.add_argument(
        "--sampling_rate",
        type=number_flag(int, "a rate from 1000 to 384000", lambda rate: 1000 <= rate <= 384_000),
        default=SAMPLING_RATE,
        help="in Hz (default: %(default)s)",
    )
    parser.add_argument(
        "--duration",
        type=number_flag(float, f"seconds, from 0.001 to {MAX_SECONDS}", lambda value: 0.001 <= value <= MAX_SECONDS),
        default=5,
        help="in seconds (default: %(default)s)",
    )
    return parser


@dataclass(frozen=True)
class ClipSet:
    folder: Path
    count: int
    sampling_rate: int
    duration: float


def read_clip_set(options: Namespace) -> ClipSet:
    return ClipSet(options.output_dir, options.count, options.sampling_rate, options.duration)


def write_clips(
    clips: ClipSet, prefix: str, draw: Callable[[int], NDArray[np.float64]], subtype: str = "PCM_16"
) -> None:
    """`draw` gives the next file's samples. The folder then holds these clips and no other audio."""
    folder, staging = clips.folder, clips.folder / _STAGING
    length = round(clips.duration * clips.sampling_rate)
    with exclusive(folder / _CHECKSUMS):
        shutil.rmtree(staging, ignore_errors=True)  # what a kill left
        _check_space(clips, len(encode_wav(np.zeros(length), subtype)))
        paths = [folder / f"{prefix}_{index}.wav" for index in range(clips.count)]
        present = set(audio_files(folder))
        ours = _written_by_us(folder, prefix, present)
        if others := present - ours - set(paths):
            raise _holds_other_audio(folder, min(others))
        staging.mkdir()
        try:
            checksums = []
            with progress("Writing clips", clips.count, "clips") as bar:
                for path in paths:
                    wav = encode_wav(draw(length), subtype, clips.sampling_rate)
                    checksums.append(_checksum(path, wav))
                    if path in ours or not os.path.lexists(path):
                        (staging / path.name).write_bytes(wav)
                    elif not path.is_file() or path.read_bytes() != wav:
                        raise _holds_other_audio(folder, path)
                    bar.update()
            _exchange(folder, ours, checksums)
        finally:
            shutil.rmtree(staging)
    instead = f", in place of the {len(ours):,} generated there before" if ours else ""
    say(f"Wrote {clips.count:,} clips to {folder}{instead}.")


@uninterrupted()
def _exchange(folder: Path, old: set[Path], checksums: list[str]) -> None:
    """In this order, a kill leaves no mixture, and no clip that the checksums lack."""
    (folder / UNFINISHED).touch()
    for path in old:
        path.unlink()
    write_text(folder / _CHECKSUMS, "\n".join([*checksums, ""]))
    for path in list((folder / _STAGING).iterdir()):
        path.rename(folder / path.name)
    (folder / UNFINISHED).unlink()


def _checksum(path: Path, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()}  {path.name}"


def _written_by_us(folder: Path, prefix: str, present: set[Path]) -> set[Path]:
    """By this generator only: noise that silence had replaced would be built into a split called noise."""
    if not (folder / _CHECKSUMS).exists():
        return set()
    listed = set((folder / _CHECKSUMS).read_text(errors="replace").splitlines())
    named = (path for path in present.intersection(folder.glob(f"{prefix}_*.wav")) if not path.is_symlink())
    return {path for path in named if _checksum(path, path.read_bytes()) in listed}


def _holds_other_audio(folder: Path, example: Path) -> UserError:
    return UserError(
        f"{folder} holds other audio, such as {example.relative_to(folder)}, which would be mixed with these clips or "
        "lost. Choose another --output_dir, or move that audio away"
    )


def _check_space(clips: ClipSet, clip_bytes: int) -> None:
    needed = clips.count * math.ceil(clip_bytes / _DISK_BLOCK) * _DISK_BLOCK
    if needed > (free := shutil.disk_usage(clips.folder).free):
        raise UserError(
            f"the clips need {needed / 1e9:,.2f} GB, and {clips.folder} has {free / 1e9:,.2f} GB free. "
            "Free some space, or write fewer or shorter clips: the builders reuse them"
        )
