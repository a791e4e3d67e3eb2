"""The option probabilities in the row of a direct run."""

import math
from typing import NamedTuple

from audio_interference.results.reading import ResultRow
from audio_interference.terminal.errors import UserError, shorten

_LEAST_SHARE = 1e-12  # for a letter that an endpoint did not list
_MOST_MASS = 1.02  # half-precision numbers may sum to a little over 1


class OptionProbabilities(NamedTuple):
    mass: float  # that the letters hold together
    shares: tuple[float, ...]  # of that mass, by option
    right: float  # the share of the right option, or of its copies together


def read_probabilities(row: ResultRow) -> OptionProbabilities | None:
    """None where the row has none. A letter that an endpoint did not list counts as zero."""
    given, letters = row.fields.get("option_probabilities"), row.choices.letters
    if given is None or row.failed:
        return None
    if isinstance(given, list) and len(given) == len(letters):
        given = dict(zip(letters, given, strict=True))
    # A table with a column for each letter gives null for the letters that a question lacks.
    known = {letter: value for letter, value in given.items() if value is not None} if isinstance(given, dict) else None
    are_numbers = known is not None and all(type(value) in (int, float) and value >= 0 for value in known.values())
    if known is None or not are_numbers or known.keys() - set(letters) or sum(known.values()) > _MOST_MASS:
        raise UserError(
            f"line {row.line} has the `option_probabilities` {shorten(given)}. "
            f"Give a probability for each of the letters {letters or 'of its options'}, with a sum of at most 1"
        )
    mass = math.fsum(known.values())
    shares = {letter: known.get(letter, 0) / (mass or 1) for letter in letters}
    right = sum(share for letter, share in shares.items() if row.answer_type.same(letter, row.gold, row.choices))
    return OptionProbabilities(mass, tuple(shares.values()), right)


def margin(given: OptionProbabilities) -> float:
    """How far the likeliest option leads the next, in logs."""
    second, first = (math.log(max(share, _LEAST_SHARE)) for share in sorted(given.shares)[-2:])
    return first - second


def distance(one: OptionProbabilities, other: OptionProbabilities) -> float:
    """The share of the probability that lies on other options."""
    return math.fsum(abs(mine - theirs) for mine, theirs in zip(one.shares, other.shares, strict=True)) / 2
