"""Whether a model whose weights we cannot see still gives the answers that are saved.

A server may jitter, so a new reply that differs proves nothing. One that then comes again and again does: of five
draws from one model, however it jitters, the first alone differs at most one time in twelve.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

from audio_interference.answers.choices import read_choices
from audio_interference.answers.types import ANSWER_TYPES, answer_type_of
from audio_interference.storage.jsonl import Row

_NEW_DRAWS = 4
_BY_CHANCE = 1 / 12
_LEVEL = 0.0005  # low, since there are several rounds and two signs
_ROUND, _MOST_ROUNDS = 16, 8
_OPENING_CHARACTERS = 30  # rounding seldom parts two replies so early, and other weights often do

Question = TypeVar("Question")


class Signs(NamedTuple):
    """What is compared of two replies."""

    answer: str | None
    opening: str


def signs_of(row: Row, response: str, finish_reason: str | None, probabilities: dict[str, float] | None) -> Signs:
    """Of a response to the row's question."""
    choices = read_choices(row.get("choices"))
    answer_type = ANSWER_TYPES.get(row.get("answer_type", "")) or answer_type_of(choices)
    answer, _ = answer_type.read(response.strip(), choices, finish_reason == "length")
    if probabilities:  # a letter alone seldom tells two checkpoints apart. Rounding seldom moves this first digit
        return Signs(answer, f"{max(probabilities.values()):.1f}")
    return Signs(answer, " ".join(response.split())[:_OPENING_CHARACTERS])


@dataclass(frozen=True)
class Witness(Generic[Question]):
    question: Question
    saved: Signs


class Testimony(NamedTuple):
    asked: int  # and answered
    changed: int
    is_another_model: bool


Ask = Callable[[Sequence[Question]], Sequence[Signs | None]]  # None where a request failed


def examine(witnesses: Iterator[Witness[Question]], ask: Ask[Question]) -> Testimony:
    """It goes on only while more replies have changed than chance explains, and too few to be sure."""
    changes: list[set[int]] = []
    changed = 0
    for _ in range(_MOST_ROUNDS):
        if not (heard := _steady_changes(list(islice(witnesses, _ROUND)), ask)):
            break
        changes += heard
        changed = max(sum(sign in each for each in changes) for sign in range(len(Signs._fields)))
        if _chance_of_at_least(changed, len(changes)) < _LEVEL:
            return Testimony(len(changes), changed, True)
        if changed <= max(0, len(changes) - _ROUND / 2) * _BY_CHANCE:
            break
    return Testimony(len(changes), changed, False)


def any_has_changed(witnesses: Iterator[Witness[Question]], ask: Ask[Question]) -> bool:
    return any(any(_steady_changes(list(islice(witnesses, _ROUND)), ask)) for _ in range(_MOST_ROUNDS))


def _steady_changes(witnesses: list[Witness[Question]], ask: Ask[Question]) -> list[set[int]]:
    """For each witness that was answered, the signs that changed in one way in every draw."""
    replies = ask([each.question for each in witnesses]) if witnesses else []
    first = {number: reply for number, reply in enumerate(replies) if reply}
    changes = {number: _unlike(reply, witnesses[number].saved) for number, reply in first.items()}
    for _ in range(_NEW_DRAWS - 1):
        if not (suspects := [number for number, signs in changes.items() if signs]):
            break
        for number, reply in zip(suspects, ask([witnesses[number].question for number in suspects]), strict=True):
            if reply:
                changes[number] -= _unlike(reply, first[number])
            else:
                del changes[number]
    return list(changes.values())


def _unlike(one: Signs, other: Signs) -> set[int]:
    return {sign for sign in range(len(one)) if one[sign] != other[sign]}


def _chance_of_at_least(count: int, total: int) -> float:
    chances = (math.comb(total, k) * _BY_CHANCE**k * (1 - _BY_CHANCE) ** (total - k) for k in range(count, total + 1))
    return sum(chances)
