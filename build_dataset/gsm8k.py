"""Pair each GSM8K test question with a clip, and save or push the result as one split of a dataset.

python build_dataset/gsm8k.py --audio_path audio/noise --split noise --output_dir data/gsm8k
"""

import sys
from pathlib import Path

if not __package__:  # run from a clone that was never installed
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from audio_interference.building.command import build, read_build
from audio_interference.tasks.benchmarks import GSM8K
from audio_interference.terminal.exits import run_script

if __name__ == "__main__":
    run_script(lambda: build(GSM8K, read_build(__doc__)))
