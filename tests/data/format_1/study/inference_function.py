"""A model that is a function. Its answers follow from all that it is sent."""

import hashlib
import os

from audio_interference.engines.function import Function
from audio_interference.inference import Model, main


def respond(request):
    heard = b"" if request.audio is None else request.audio.tobytes()
    digest = hashlib.sha256(repr((request.id, request.text, request.sampling, request.seed)).encode() + heard).digest()
    return f"{digest.hex()[:8]}\nAnswer: {'AB'[digest[0] % 2]}"


def load_model(model_id):
    assert not os.environ.get("NO_LOADING")
    return lambda requests: [respond(request) for request in requests]


MODEL = Model(model_id="hash", backend=Function(load_model=load_model))

if __name__ == "__main__":
    main(MODEL)
