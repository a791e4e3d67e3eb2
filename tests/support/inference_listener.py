"""A stand-in model with planted effects, for the questions of `sums` and `tones` in tests/support/planted.py.

It knows the sums whose number is not 3 modulo 4. Silence flips those whose last digit is 0, and other audio those
whose last two digits are below 30. It hears the pitch of a loud clip, and without one guesses the first option.
"""

import re

import numpy as np

from audio_interference.engines.function import Function
from audio_interference.inference import Model, main


def answer(request):
    if found := re.search(r"What is (\d+) \+ 1", request.text):
        number = int(found[1])
        right = number % 4 != 3
        if request.audio is not None and "Ignore" not in request.text:
            right ^= number % 100 < 30 if request.audio.any() else number % 10 == 0
        return "Answer: A" if right else "Answer: B"
    if request.audio is None or request.audio.std() < 0.05:
        return "Answer: A"
    hertz = np.abs(np.fft.rfft(request.audio)).argmax() * 16000 / len(request.audio)
    return f"Answer: {'ABCD'[round(hertz / 1000) - 1]}"


MODEL = Model(model_id="listener", backend=Function(load_model=lambda _: lambda batch: list(map(answer, batch))))

if __name__ == "__main__":
    main(MODEL)
