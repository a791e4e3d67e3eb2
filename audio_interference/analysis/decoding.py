"""How answers were drawn from a model, and the measure of the audio's effect that this allows."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum

from audio_interference.requests.mitigations import Mitigation


class Measure(Enum):
    FLIPS = "influence_rate", "Influence rate", "flips", "excess"
    DISTURBANCE = "disturbance", "Disturbance", "disturbance", "disturbance"
    DIFFERENCES = "influence_rate", "Answers that differ", "flips", "excess"  # of one sample, so many are chance
    SHIFT = "probability_shift", "Probability shift", "shift", "probability_shift_excess", "probability_shift_floor"

    def __init__(self, key: str, title: str, noun: str, evidence: str, floor: str = "noise_floor") -> None:
        self.key = key  # of its estimate
        self.title = title
        self.noun = noun  # what a fix avoids
        self.evidence = evidence  # the key of the estimate that tells it from chance
        self.floor = floor  # the key of what two runs without audio give
        self.unit = "%"

    @property
    def isolates_audio(self) -> bool:
        """Only such a measure may be ranked, or compared between runs."""
        return self is not Measure.DIFFERENCES


@dataclass(frozen=True)
class Decoding:
    """How answers were drawn from a model."""

    mitigation: Mitigation
    temperature: float | None  # None where no record says
    repeats: int = 1
    direct: bool = False
    has_shifts: bool = field(default=False, compare=False)  # in all of its model's runs with audio
    short_name: str = field(default="", compare=False)  # of its mitigation, among those of one report

    @property
    def mitigated(self) -> bool:
        return bool(self.mitigation.parts)

    @property
    def is_sampled(self) -> bool:
        return bool(self.temperature) or self.mitigation.votes > 1

    @property
    def measure(self) -> Measure:
        return Measure.SHIFT if self.has_shifts else self.measure_of_answers

    @property
    def measure_of_answers(self) -> Measure:
        if self.repeats > 1:
            return Measure.DISTURBANCE
        return Measure.DIFFERENCES if self.is_sampled else Measure.FLIPS

    @property
    def fix(self) -> str:
        """The mitigation in words, or nothing."""
        parts = [self.short_name or self.mitigation.name] if self.mitigation.name else []
        if self.mitigation.votes > 1:
            parts.append(f"vote of {self.mitigation.votes}")
        return ", ".join(parts)

    def __str__(self) -> str:
        parts = [self.fix] if self.fix else []
        if self.direct:
            parts.append("direct")
        if self.temperature is not None:
            parts.append(f"temperature {self.temperature:g}" if self.temperature else "greedy")
        if self.repeats > 1:
            parts.append(f"{self.repeats} repeats")
        return ", ".join(parts)


def common_measure(decodings: Iterable[Decoding]) -> Measure:
    """Of figures that are shown together. Flips are the disturbance of a model that does not sample."""
    decodings = list(decodings)
    if decodings and all(decoding.has_shifts for decoding in decodings):
        return Measure.SHIFT
    has_repeats = any(decoding.measure_of_answers is Measure.DISTURBANCE for decoding in decodings)
    return Measure.DISTURBANCE if has_repeats else Measure.FLIPS
