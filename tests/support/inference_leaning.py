"""A stand-in model with known option probabilities, for the questions of `sums` in tests/support/planted.py.

The right option holds 55%, 65%, 75% or 95% of the letters' probability, by the question's number. Silence takes 2
points from it and other audio 10, so only noise flips answers: a quarter. The model ids are:
`leaning`; `steady`, which moves 0.4 times as far; `slight`, which hardly moves; `wordy`, whose letters hold 20% of the
first token; `plain`, which gives no probabilities. "Ignore" in the prompt halves the move.
"""

import re
from dataclasses import dataclass

from audio_interference.inference import Backend, Completion, Model, main


@dataclass
class Leaning(Backend):
    model_id: str = ""

    def load(self, options):
        return Leaning(options.model_id)

    def generate(self, requests):
        for request in requests:
            right = (0.55, 0.65, 0.75, 0.95)[int(re.search(r"What is (\d+) \+ 1", request.text)[1]) % 4]
            if request.audio is not None:
                move = (0.1 if request.audio.any() else 0.02) * {"steady": 0.4, "slight": 0.01}.get(self.model_id, 1)
                right -= move / 2 if "Ignore" in request.text else move
            letter, mass = "A" if right > 0.5 else "B", 0.2 if self.model_id == "wordy" else 0.9
            if not request.letters:
                yield Completion(id=request.id, text=f"Answer: {letter}", finish_reason="stop")
                continue
            assert (request.letters, request.sampling.max_tokens) == ("AB", 1)
            yield Completion(
                id=request.id,
                text=letter,
                finish_reason="length",
                prompt_tokens=20,
                completion_tokens=1,
                option_probabilities=None if self.model_id == "plain" else {"A": mass * right, "B": mass * (1 - right)},
            )


MODEL = Model(model_id="leaning", backend=Leaning())

if __name__ == "__main__":
    main(MODEL)
