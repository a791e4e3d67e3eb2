"""An engine that answers with real models' long responses, one in ten of them changed by the clip."""

import json
import zlib
from argparse import Namespace
from collections.abc import Iterator

from audio_interference.inference import Backend, Completion, Engine, Model, Request
from perf.measuring import shared_data


class Replay(Backend):
    def load(self, options: Namespace) -> Engine:
        self._responses = {
            has_options: [
                json.loads(line)["response"]
                for path in sorted((shared_data() / "responses" / folder).glob("*.jsonl"))
                for line in path.read_bytes().splitlines()
            ]
            for has_options, folder in ((True, "mmlupro_answer_line"), (False, "gsm8k_answer_line"))
        }
        return self

    def generate(self, requests: Iterator[Request]) -> Iterator[Completion]:
        for request in requests:
            responses, question = self._responses["LETTER" in request.text], zlib.crc32(request.id.encode())
            heard = (
                0 if request.audio is None else zlib.crc32(request.audio[-64:].tobytes(), question + len(request.audio))
            )
            text = responses[(question + (heard % 10 == 1) * heard) % len(responses)]
            yield Completion(id=request.id, text=text, finish_reason="stop", prompt_tokens=200, completion_tokens=400)


MODEL = Model(backend=Replay())
