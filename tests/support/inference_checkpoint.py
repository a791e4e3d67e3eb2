"""Checkpoints of a stand-in model, for `sums` and `tones` in tests/support/planted.py.

The model id is the percentage of answers that a clip flips. Words after it add faults: `10-deaf`, `10-mute`.
At a temperature above 0 it also slips at random.
"""

import re
import zlib

import numpy as np

from audio_interference.engines.function import Function
from audio_interference.inference import Model, main


def answer(request, percent, faults):
    audio = None if "deaf" in faults else request.audio
    if "mute" in faults:
        return "I cannot say."
    if not (found := re.search(r"What is (\d+) \+ 1", request.text)):
        hertz = 1000 if audio is None else np.abs(np.fft.rfft(audio)).argmax() * 16000 / len(audio)
        return f"Answer: {'ABCD'[round(hertz / 1000) - 1]}"
    number = int(found[1])
    right = number % 4 != 3
    if audio is not None:
        right ^= number * 37 % 100 < percent
    draw = zlib.crc32(f"{request.seed} {request.audio is None}".encode()) * 2654435761 % 2**32 / 2**32
    right ^= draw < 0.15 * request.sampling.temperature
    return "Answer: A" if right else "Answer: B"


def load(model_id):
    percent, *faults = model_id.split("-")
    return lambda batch: [answer(request, int(percent), faults) for request in batch]


MODEL = Model(backend=Function(load_model=load))

if __name__ == "__main__":
    main(MODEL)
