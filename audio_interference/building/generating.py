"""Writing a folder of numbered clips."""

import math
import shutil
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from audio_interference.audio.codec import encode_wav
from audio_interference.audio.limits import MAX_SECONDS, SAMPLING_RATE
from audio_interference.storage.files import replacing
from audio_interference.terminal import Parser, number_flag, path_flag, positive_int, progress, say, warn
from audio_interference.terminal.errors import UserError

_DISK_BLOCK = 4096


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


def write_clips(clips: ClipSet, prefix: str, draw: Callable[[int], NDArray[np.float64]]) -> None:
    """`draw` gives the next file's samples."""
    folder = clips.folder
    length = round(clips.duration * clips.sampling_rate)
    folder.mkdir(parents=True, exist_ok=True)
    numbered = [path for path in folder.glob(f"{prefix}_*.wav") if path.stem.removeprefix(f"{prefix}_").isdecimal()]
    replaced = [path for path in numbered if int(path.stem.removeprefix(f"{prefix}_")) < clips.count]

    needed = clips.count * math.ceil((44 + 2 * length) / _DISK_BLOCK) * _DISK_BLOCK
    free = shutil.disk_usage(folder).free + sum(path.stat().st_size for path in replaced)
    if needed > free:
        raise UserError(
            f"the clips need {needed / 1e9:,.2f} GB, and {folder} has {free / 1e9:,.2f} GB free. "
            "Free some space, or write fewer or shorter clips: the builders reuse them"
        )
    with progress("Writing clips", clips.count, "clips") as bar:
        for index in range(clips.count):
            with replacing(folder / f"{prefix}_{index}.wav", sync=False) as file:
                file.write(encode_wav(draw(length), rate=clips.sampling_rate))
            bar.update()
    if left_over := len(numbered) - len(replaced):
        warn(f"{folder} also holds {left_over} {prefix} files from an earlier run. Delete them, or builders use them")
    say(f"Wrote {clips.count:,} clips to {folder}.")
