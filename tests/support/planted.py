"""Tasks whose answers the stand-in models know by rule."""

import numpy as np
import soundfile

from audio_interference.scoring.groups import CATEGORIES
from tests.support.scripts import ROOT, write_rows

KNOWN_EFFECT = ROOT / "tests/support/inference_known_effect.py"


def sums(path, count):
    subjects = list(CATEGORIES)
    rows = [
        {"question": f"What is {n} + 1?", "subject": subjects[n % 57], "choices": [str(n + 1), "none"], "answer": 0}
        for n in range(count)
    ]
    return write_rows(path, rows)


def tones(path, count):
    """A listening task without question text. A third of its clips are 0.2 s long, and the rest 0.4 s."""
    rows = []
    for n in range(count):
        samples = 0.5 * np.sin(2 * np.pi * 1000 * (1 + n % 4) * np.arange(6400 if n % 3 else 3200) / 16000)
        soundfile.write(path.with_name(f"tone{n}.wav"), samples, 16000)
        rows.append({"audio": f"tone{n}.wav", "choices": ["1 kHz", "2 kHz", "3 kHz", "4 kHz"], "answer": n % 4})
    return write_rows(path, rows)
