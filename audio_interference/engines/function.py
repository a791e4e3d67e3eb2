"""A model that is a Python function: the way in for code that no other backend runs."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from audio_interference.engines.batching import BatchingEngine
from audio_interference.engines.flags import add_batch_size_flag
from audio_interference.engines.interface import Backend, Completion, Engine
from audio_interference.requests.request import Request
from audio_interference.terminal.errors import ModelUnavailableError, shorten


@dataclass(frozen=True, kw_only=True)
class Function(Backend):
    """`load_model` gets `--model_id`, and returns a function from a list of requests to their responses."""

    load_model: Callable[[str], Callable[[list[Request]], Sequence[str]]]

    def add_flags(self, parser: ArgumentParser) -> None:
        add_batch_size_flag(parser, 8)

    def load(self, options: Namespace) -> Engine:
        respond = self.load_model(options.model_id)

        def answer(batch: list[Request]) -> list[Completion]:
            texts = respond(batch)
            if not isinstance(texts, list | tuple) or [isinstance(text, str) for text in texts] != [True] * len(batch):
                raise ModelUnavailableError(
                    f"the model returned {shorten(repr(texts))} for {len(batch)} requests. Return a string for each"
                )
            return [Completion(id=request.id, text=text) for request, text in zip(batch, texts, strict=True)]

        return BatchingEngine(answer, options.batch_size)
