"""tests/data/format_1/study/inference_own.py, ported as CHANGELOG.md says."""

import hashlib
import os

from audio_interference.inference import Backend, Completion, Model, Sampling, main


class Own(Backend):
    def add_flags(self, parser):
        parser.add_argument("--steering", type=int, default=1)
        parser.add_argument("--builtin", action="store_true")

    def check(self, options):
        if options.steering > 9:
            raise ValueError("--steering is too strong")

    def settings(self, options):
        return {"steering": options.steering, "cap": 300, "builtin": options.builtin}

    def load(self, options):
        assert not os.environ.get("NO_LOADING")
        self.steering = options.steering
        return self

    def generate(self, requests):
        for request in requests:
            heard = b"" if request.audio is None else request.audio.tobytes()
            seed = request.seed if request.sampling.temperature else 0
            digest = hashlib.sha256(f"{request.text}{seed}{self.steering}".encode() + heard).digest()
            answer = "AB"[digest[0] % 2] if "LETTER" in request.text else 2 + digest[0] % 2
            yield Completion(
                id=request.id,
                text=f"{digest.hex()[:8]}\nAnswer: {answer}",
                finish_reason="length" if digest[1] < 8 else "stop",
                prompt_tokens=len(request.text),
                completion_tokens=digest[2],
            )


MODEL = Model(model_id="own", backend=Own(), sampling=Sampling(top_p=0.9, max_tokens=300))

if __name__ == "__main__":
    main(MODEL)
