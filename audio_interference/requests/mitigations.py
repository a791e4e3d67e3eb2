"""What a mitigation is, and those that need no script."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from audio_interference.answers.prompts import FOCUS
from audio_interference.requests.request import Patch, Request
from audio_interference.terminal.calls import split_call


def _unchanged(request: Request) -> Request:
    return request


def _put_first(sentence: str, request: Request) -> Request:
    return replace(request, text=sentence + request.text)


@dataclass(frozen=True, kw_only=True)
class Mitigation:
    """A change to each request or to the model, a vote among samples, or several. `str` gives its whole name."""

    name: str = ""  # of what it changes. A script's is its file's, with the parameters that it was given
    apply: Callable[[Request], Request] = field(default=_unchanged, compare=False)
    patch: Patch | None = field(default=None, compare=False)
    when: Callable[[Request], object] | None = field(default=None, compare=False)  # to patch; by default, always
    votes: int = 1
    temperature: float | None = field(default=None, compare=False)  # a vote's default, in place of the model's
    processes: int = field(default=1, compare=False)  # how many copies of a script may work side by side

    @property
    def parts(self) -> list[str]:
        parts = [self.name] if self.name else []
        if self.votes > 1:
            parts.append("self_consistency")
        return parts

    @property
    def call(self) -> tuple[str, str]:
        """The name that all of a script's settings share, and the parameters of this one."""
        return (self.name, "") if self.name.startswith("prompt=") else split_call(self.name)

    def __str__(self) -> str:
        return "+".join(self.parts) or "none"


MITIGATIONS = {
    str(mitigation): mitigation
    for mitigation in (
        Mitigation(),
        Mitigation(name="prompt", apply=partial(_put_first, FOCUS)),
        Mitigation(votes=8, temperature=0.5),
    )
}
NONE, PROMPT, SELF_CONSISTENCY = MITIGATIONS["none"], MITIGATIONS["prompt"], MITIGATIONS["self_consistency"]


def with_sentence(sentence: str) -> Mitigation:
    """The paper's prompt, in the user's own words."""
    if f"{sentence}\n" == FOCUS:
        return PROMPT
    return Mitigation(name=f"{PROMPT.name}={sentence}", apply=partial(_put_first, f"{sentence}\n"))


def sentence_of(mitigation: Mitigation) -> str | None:
    """What a prompt puts first. A record has only its name."""
    kind, _, sentence = mitigation.name.partition("=")
    return (sentence or FOCUS.strip()) if kind == PROMPT.name else None


def papers_mitigation(with_prompt: bool, votes: int) -> Mitigation:
    """The two that the paper has, alone or together."""
    return replace(PROMPT if with_prompt else NONE, votes=votes)
