"""What passes between the runner and a model."""

from abc import ABC, abstractmethod
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from audio_interference.audio.limits import MAX_SECONDS, SAMPLING_RATE
from audio_interference.requests.request import Request, Sampling

# A chat. Each message's content is a string, or a list of {"type": "text", "text": ...} and
# {"type": "audio"}, which marks where the request's clip goes.
Messages = list[dict[str, Any]]


@dataclass(frozen=True, kw_only=True)
class Completion:
    id: str  # the request's
    text: str = ""
    finish_reason: str | None = None  # "stop"; "length" where the token limit cut the text; "abort" to be asked again
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    transcript: str | None = None  # what a model that transcribes made of the clip
    served_model: str | None = None  # what a server's reply called the model
    option_probabilities: dict[str, float] | None = None  # of each of the request's `letters` as the first token
    reasoning: str | None = None  # thinking that came apart from the text. It is saved, and never scored
    cut_by_server: bool = False  # at a limit of the server's own, which a higher `max_tokens` does not lift
    error: str | None = None  # this request failed, and the others go on


class Engine(Protocol):
    """An engine may also have a `device_name`, such as "cpu", which is printed and recorded."""

    def generate(self, requests: Iterator[Request]) -> Iterator[Completion]:
        """Take requests as there is room, and yield a completion for each as it finishes, in any order.

        The requests of one call share their sampling settings. An exception stops the run. Under
        `--early_stop`, a completion can add requests: an engine that asks for more again gets them at once, and
        any other gets them in a further call.
        """
        ...


def device_of(engine: Engine | None) -> str | None:
    name = getattr(engine, "device_name", None)
    return name if isinstance(name, str) else None


class Backend(ABC):
    """A way of running models. Only `load` may be slow."""

    def add_flags(self, parser: ArgumentParser) -> None:  # noqa: B027
        """Add the backend's own flags. Their values arrive in `options`."""

    def check(self, options: Namespace) -> None:  # noqa: B027
        """Raise if the model could not load with these options."""

    def settings(self, options: Namespace) -> dict[str, Any]:
        """JSON values for all that affects answers. They are recorded, and must match for a run to resume."""
        return {}

    def actual_sampling(self, wanted: Sampling, options: Namespace) -> Sampling:
        """How the model samples when it is asked for `wanted`. Requests and the record get this."""
        return wanted

    def only_adds_room(self, setting: str, earlier: Any, options: Namespace) -> bool:
        """Whether a setting has changed from `earlier` in a way that can only lengthen answers that were cut."""
        return False

    def gpus(self, options: Namespace) -> int:
        """How many GPUs a worker reserves, on a cluster that has any."""
        return 0 if getattr(options, "device", None) == "cpu" else 1

    def rounds_to_16_bits(self, options: Namespace) -> bool:
        """Whether the model gets its clips in 16 bits. Those that would not survive it are then refused."""
        return False

    def takes_patches(self, options: Namespace) -> bool:
        """Whether its engine has an `access`, as `patching.py` describes it."""
        return False

    def show_prompt(self, request: Request, options: Namespace) -> str:
        """What the model would get for this request, without loading weights."""
        return request.text

    @abstractmethod
    def load(self, options: Namespace) -> Engine:
        """Load `options.model_id`."""


@dataclass(frozen=True, kw_only=True)
class Model:
    backend: Backend
    model_id: str | None = None  # the default for --model_id
    sampling: Sampling = field(default_factory=Sampling)
    max_clip_seconds: float = MAX_SECONDS  # a longer clip fails its question instead of being cut


def fill_audio(messages: Messages, audio_part: Callable[[], Any]) -> Messages:
    """The messages with each {"type": "audio"} in a library's own form."""

    def filled(content: Any) -> Any:
        if isinstance(content, str):
            return content
        return [audio_part() if part["type"] == "audio" else part for part in content]

    return [message | {"content": filled(message["content"])} for message in messages]


def in_parts(messages: Messages) -> Messages:
    """The messages with each string of content as a list of one text part."""
    return [
        message | {"content": [{"type": "text", "text": message["content"]}]}
        if isinstance(message["content"], str)
        else message
        for message in messages
    ]


# Without a clip and with one. Run records hold the prompts of these, so they must never change.
SAMPLE_REQUESTS = (
    Request(id="", text="{query}"),
    Request(id="", text="{query}", audio=np.zeros(SAMPLING_RATE, np.float32)),
)


def prompt_format(prompt: Callable[[Request], Any]) -> dict[str, Any]:
    """What a prompt function makes of a placeholder, so that editing it counts as changing a setting."""
    text_only, with_audio = SAMPLE_REQUESTS
    return {"text_only": prompt(text_only), "with_audio": prompt(with_audio)}
