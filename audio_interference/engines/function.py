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
    """`load_model` gets `--model_id`, and returns a function from a list of requests to their responses.

    A response is a string, or a pair of that string and what the model heard.
    """

    load_model: Callable[[str], Callable[[list[Request]], Sequence[str | tuple[str, str | None]]]]

    def add_flags(self, parser: ArgumentParser) -> None:
        add_batch_size_flag(parser, 8)

    def load(self, options: Namespace) -> Engine:
        respond = self.load_model(options.model_id)

        def answer(batch: list[Request]) -> list[Completion]:
            replies = respond(batch)
            pairs = list(map(_with_transcript, replies)) if isinstance(replies, list | tuple) else []
            if len(pairs) != len(batch) or not all(pairs):
                raise ModelUnavailableError(
                    f"the model returned {shorten(repr(replies))} for {len(batch)} requests. "
                    "Return a string for each, or a pair of the response and its transcript"
                )
            return [
                Completion(id=request.id, text=text, transcript=transcript)
                for request, (text, transcript) in zip(batch, filter(None, pairs), strict=True)
            ]

        return BatchingEngine(answer, options.batch_size)


def _with_transcript(reply: object) -> tuple[str, str | None] | None:
    match reply:
        case str():
            return reply, None
        case tuple((str() as text, str() | None as transcript)):
            return text, transcript
    return None
