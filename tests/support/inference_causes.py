"""A stand-in model for the questions of `sums`, in which --model_id plants one cause of flips, or none."""

import random
import re

from audio_interference.inference import Backend, Completion, Model, main


def reply(request, cause):
    number, heard = int(re.search(r"What is (\d+) ", request.text)[1]), request.audio is not None
    is_right = number % 4 != 3
    luck = random.Random(f"{cause} {number} {request.audio[:8] if heard else ''}").random()
    chance = {
        "fragile": 0.8 * (number % 10 == 0),
        "clip": 1 if heard and len(request.audio) == 3333 else 0.05,
    }.get(cause, 0.15 if is_right else 0.02)
    if heard and luck < chance:
        if cause == "cut":
            return Completion(id=request.id, text="Let me see", finish_reason="length")
        is_right = not is_right
    opening = "That is a sound. " if heard and cause == "wordy" else ""
    return Completion(id=request.id, text=f"{opening}Answer: {'A' if is_right else 'B'}", finish_reason="stop")


class Planted(Backend):
    def load(self, options):
        self.cause = options.model_id
        return self

    def generate(self, requests):
        return (reply(request, self.cause) for request in requests)


MODEL = Model(model_id="none", backend=Planted())

if __name__ == "__main__":
    main(MODEL)
