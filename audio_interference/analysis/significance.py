"""Allowing for the number of tests. Every claim that something is beyond chance comes through here."""

from collections.abc import Mapping
from typing import Protocol, TypeVar

from audio_interference.scoring.statistics import holm_adjusted

LEVEL = 0.05  # a claim needs an adjusted p-value below this
Test = TypeVar("Test")


class Tested(Protocol):
    @property
    def p_value(self) -> float | None: ...


def adjusted_p_values(family: Mapping[Test, Tested]) -> dict[Test, float]:
    """By Holm's method. An estimate without a p-value shows nothing, and still counts as a test."""
    p_values = [1.0 if estimate.p_value is None else estimate.p_value for estimate in family.values()]
    return dict(zip(family, holm_adjusted(p_values), strict=True))


def beyond_chance(family: Mapping[Test, Tested]) -> set[Test]:
    return {test for test, p_value in adjusted_p_values(family).items() if p_value < LEVEL}
