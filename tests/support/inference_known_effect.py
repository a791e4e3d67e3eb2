"""A stand-in model with a known effect. It knows 75% of the sums and a clip flips 2% + 1% a second of its answers.

At a temperature above 0 it also slips at random. The model id `deaf` ignores the audio.
"""

import hashlib
import re
from dataclasses import dataclass

from audio_interference.inference import Backend, Completion, Model, main


def chance(*names):
    return int.from_bytes(hashlib.sha256(repr(names).encode()).digest()[:6]) / 2**48


@dataclass
class KnownEffect(Backend):
    model_id: str = ""

    def load(self, options):
        return KnownEffect(options.model_id)

    def generate(self, requests):
        for request in requests:
            number = int(re.search(r"What is (\d+) \+ 1", request.text)[1])
            right = chance("knows", self.model_id, number) < 0.75
            if request.audio is not None and self.model_id != "deaf":
                rate = 0.02 + len(request.audio) / 16000 / 100
                right ^= chance("flips", number, bool(request.audio.any())) < rate
            right ^= chance("slips", request.seed, request.audio is None) < 0.2 * request.sampling.temperature
            answer = ("A" if right else "B") if "LETTER" in request.text else number + right
            text = (
                f"<script>window.attacked = true</script><img src=x onerror='window.attacked = true'>\nAnswer: {answer}"
            )
            yield Completion(id=request.id, text=text, finish_reason="stop", prompt_tokens=20, completion_tokens=100)


MODEL = Model(model_id="hearing", backend=KnownEffect())

if __name__ == "__main__":
    main(MODEL)
