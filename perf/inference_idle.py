"""An engine that answers after a fixed time, or at once, so that only the harness is measured."""

import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import dataclass

from audio_interference.inference import Backend, Completion, Engine, Model, Request, main


@dataclass
class Idle(Backend):
    latency: float = 0

    def add_flags(self, parser: ArgumentParser) -> None:
        parser.add_argument("--latency", type=float, default=0)

    def load(self, options: Namespace) -> Engine:
        return Idle(options.latency)

    def generate(self, requests: Iterator[Request]) -> Iterator[Completion]:
        for request in requests:
            if self.latency:
                time.sleep(self.latency)
            yield Completion(id=request.id, text="Answer: A")


MODEL = Model(model_id="idle", backend=Idle())

if __name__ == "__main__":
    main(MODEL)
