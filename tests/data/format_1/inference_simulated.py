"""A stand-in model that answers at once. Its text shows what it was sent; SIM_* variables inject faults."""

import hashlib
import os
import time
from pathlib import Path

from audio_interference.inference import Backend, Completion, Model, main


def log(line):
    if path := os.environ.get("SIM_LOG"):
        with Path(path).open("a") as file:
            file.write(line + "\n")


class Simulated(Backend):
    def load(self, options):
        log("load")
        if path := os.environ.get("SIM_PLACES"):
            Path(path, str(os.getpid())).write_text(os.environ.get("CUDA_VISIBLE_DEVICES", ""))
        if options.model_id == "broken":
            raise RuntimeError("the weights are missing")
        return self

    def generate(self, requests):
        held = []
        for request in requests:
            log(request.id)
            if (word := os.environ.get("SIM_DIE_ON")) and word in request.text:
                os._exit(1)
            time.sleep(float(os.environ.get("SIM_DELAY", 0)))
            held.append(self.answer(request))
            if len(held) == 3:  # out of order, as real engines are
                yield from reversed(held)
                held = []
        yield from held

    def answer(self, request):
        if (word := os.environ.get("SIM_FAIL_ON")) and word in request.text:
            return Completion(id=request.id, error="the prompt is too long")
        audio = request.audio
        heard = "nothing"
        if audio is not None:
            heard = f"{len(audio)} {audio.std():.5f} {hashlib.sha256(audio[:4000]).hexdigest()[:8]}"
        seed = request.seed if request.sampling.temperature else 0
        choice = hashlib.sha256(f"{request.text}{heard}{seed}".encode()).digest()[0] % 4
        answer = "ABCD"[choice] if "LETTER" in request.text else choice
        text = f" heard {heard} \u2028 seed {seed}\nAnswer: {answer}\n"
        return Completion(
            id=request.id, text=text, finish_reason="stop", prompt_tokens=len(request.text), completion_tokens=7
        )


MODEL = Model(model_id="simulated", backend=Simulated())

if __name__ == "__main__":
    main(MODEL)
