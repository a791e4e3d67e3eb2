"""What a scorer makes of a row."""

from typing import NamedTuple

Reading = tuple[str | None, str | None]  # the answer in one response, and the rule that found it


class Verdict(NamedTuple):
    extracted: str | None
    correct: bool
    readings: list[Reading]  # one a sample
