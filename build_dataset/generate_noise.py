"""Write WAV files of Gaussian noise. A seed gives the same samples as in the paper.

python build_dataset/generate_noise.py --output_dir audio/noise --dbfs -40
"""

import sys
from pathlib import Path

if not __package__:  # run from a clone that was never installed
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import numpy as np

from audio_interference.audio.limits import MIN_16_BIT_DBFS, MIN_DBFS, rms_at
from audio_interference.building.generating import generator_parser, read_clip_set, write_clips
from audio_interference.conditions.kinds import check_noise_level
from audio_interference.terminal.exits import run_script
from audio_interference.terminal.flags import Parser, non_negative, number_flag, seed_number


def build_parser() -> Parser:
    parser = generator_parser(__doc__, "--num_noise")
    level = parser.add_mutually_exclusive_group()
    level.add_argument("--sigma", type=non_negative, default=0.01, help="standard deviation (default: 0.01)")
    level.add_argument(
        "--dbfs",
        type=number_flag(float, f"a level from {MIN_DBFS} to 0, such as -40", lambda dbfs: MIN_DBFS <= dbfs <= 0),
        help="the RMS level instead; -40 is a sigma of 0.01",
    )
    parser.add_argument("--seed", type=seed_number, default=0, help="(default: 0)")
    return parser


def generate() -> None:
    options = build_parser().parse()
    sigma = options.sigma if options.dbfs is None else rms_at(options.dbfs)
    check_noise_level(sigma, f"--sigma {sigma:g}" if options.dbfs is None else f"--dbfs {options.dbfs:g}")
    subtype = "FLOAT" if 0 < sigma < rms_at(MIN_16_BIT_DBFS) else "PCM_16"  # 16 bits would round it away
    generator = np.random.RandomState(options.seed)  # the legacy generator, which the paper uses
    clips = read_clip_set(options)
    write_clips(clips, "gaussian_noise", lambda length: generator.standard_normal(length) * sigma, subtype)


if __name__ == "__main__":
    run_script(generate)
