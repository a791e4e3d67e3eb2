"""Pair each ARC-Challenge test question with a clip, and save or push the result as one split of a dataset.

python build_dataset/arc_challenge.py --audio_path audio/noise --split noise --output_dir data/arc_challenge
"""

import sys
from pathlib import Path

if not __package__:  # run from a clone that was never installed
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from audio_interference.building.command import build, read_build
from audio_interference.tasks.benchmarks import ARC
from audio_interference.terminal.exits import run_script

if __name__ == "__main__":
    run_script(lambda: build(ARC, read_build(__doc__)))
