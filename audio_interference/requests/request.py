"""A question as a model gets it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from audio_interference.audio.codec import Samples

Patch = Callable[[Any], object]  # it gets the torch module, and returns what undoes its change


@dataclass(frozen=True, kw_only=True)
class Sampling:
    temperature: float = 0.0  # 0 is greedy
    top_p: float = 1.0
    max_tokens: int | None = 1024  # None is no cap
    unfiltered: ClassVar[bool] = False  # no field, since a user's backend may pass all the fields on to a library

    def with_filters(self, allowed: bool) -> "Sampling":
        return (Sampling if allowed else _Unfiltered)(**vars(self))


class _Unfiltered(Sampling):
    """An endpoint is told to add no top_k or min_p."""

    unfiltered = True


@dataclass(frozen=True, kw_only=True, eq=False)
class Request:
    """One sample of one question. It carries no answer key."""

    id: str  # the question's, then "#" and the sample's number from 0, even where there is one sample
    text: str
    audio: "Samples | None" = None  # 16 kHz mono
    sampling: Sampling = Sampling()
    seed: int = 0
    letters: str = ""  # under --direct, those of the options, such as "ABCD". The reply is to begin with one
    patch: Patch | None = None  # for the model that answers it. A mitigation's `when` decides
