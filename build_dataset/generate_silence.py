"""Write silent WAV files.

python build_dataset/generate_silence.py --output_dir audio/silence
"""

import sys
from pathlib import Path

if not __package__:  # run from a clone that was never installed
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import numpy as np

from audio_interference.building.generating import generator_parser, read_clip_set, write_clips
from audio_interference.terminal.exits import run_script

if __name__ == "__main__":
    clips = read_clip_set(generator_parser(__doc__, "--num_silence").parse())
    run_script(lambda: write_clips(clips, "silence", np.zeros))
