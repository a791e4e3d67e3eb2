"""What a scorer makes of a row."""

from typing import NamedTuple

from audio_interference.answers.reading import Reading


class Verdict(NamedTuple):
    extracted: str | None
    correct: bool
    readings: list[Reading]  # one a sample
