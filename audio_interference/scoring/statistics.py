"""Intervals and tests for proportions. SciPy has some of them, but importing it costs more than scoring a file."""

import functools
import math

Interval = tuple[float, float]  # low and high, at 95%

Z = 1.959963984540054
_Z_OF_POWER = 0.8416212335729143  # of 80%


def wilson_interval(successes: int, total: int) -> Interval:
    centre = (successes + Z**2 / 2) / (total + Z**2)
    margin = Z * math.sqrt(successes * (total - successes) / total + Z**2 / 4) / (total + Z**2)
    return centre - margin if successes else 0.0, centre + margin if successes < total else 1.0


def paired_difference_interval(gains: int, losses: int, total: int) -> Interval:
    """For (gains - losses) / total. Bonett and Price's adjustment keeps its coverage at small counts."""
    gain, loss = (gains + 1) / (total + 2), (losses + 1) / (total + 2)
    margin = Z * math.sqrt((gain + loss - (gain - loss) ** 2) / (total + 2))
    return max(-1.0, gain - loss - margin), min(1.0, gain - loss + margin)


def tango_interval(gains: int, losses: int, total: int) -> Interval:
    """For (gains - losses) / total: every difference that Tango's score test does not reject."""

    def holds(difference: float) -> bool:
        b = -(gains + losses) + (2 * total - gains + losses) * difference
        c = -losses * difference * (1 - difference)
        loss_share = (math.sqrt(max(0.0, b * b - 8 * total * c)) - b) / (4 * total)
        variance = total * (2 * loss_share + difference * (1 - difference))
        return (gains - losses - total * difference) ** 2 <= Z**2 * variance

    def last_that_holds(outside: float) -> float:
        inside = (gains - losses) / total
        for _ in range(50):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if holds(middle) else (inside, middle)
        return inside

    return last_that_holds(-1.0), last_that_holds(1.0)


def normal_p_value(z: float) -> float:
    """Two-sided."""
    return math.erfc(abs(z) / math.sqrt(2))


@functools.cache
def student_quantile(freedom: int) -> float:
    """What `Z` is for the normal distribution."""

    def share_within(t: float) -> float:
        # With whole degrees of freedom, this is a finite series in the cosine of an angle.
        angle, is_odd = math.atan(t / math.sqrt(freedom)), freedom % 2
        term, series = math.cos(angle) if is_odd else 1.0, 0.0
        for power in range(is_odd, freedom - 1, 2):
            series += term
            term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
        return 2 / math.pi * (angle + math.sin(angle) * series) if is_odd else math.sin(angle) * series

    low, high = Z, 13.0
    for _ in range(32):
        middle = (low + high) / 2
        low, high = (middle, high) if share_within(middle) < 0.95 else (low, middle)
    return high


def mcnemar_p_value(gains: int, losses: int) -> float:
    """Exact and two-sided: how often a fair coin splits the changed questions this unevenly."""
    changed = gains + losses
    log_scale = math.lgamma(changed + 1) - changed * math.log(2)
    tail = math.fsum(
        math.exp(log_scale - math.lgamma(count + 1) - math.lgamma(changed - count + 1))
        for count in range(min(gains, losses) + 1)
    )
    return 1.0 if abs(gains - losses) <= 1 else min(1.0, 2 * tail)


def holm_adjusted(p_values: list[float]) -> list[float]:
    adjusted, highest = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[index]))
    return adjusted


def questions_needed(variance: float, distance: float) -> int:
    """To tell a mean from one at this distance 80% of the time. For flips, the variance is the share that disagree."""
    return math.ceil((Z + _Z_OF_POWER) ** 2 * variance / distance**2)


def detectable_difference(changed_share: float, total: int, tests: int) -> float:
    """About the smallest true difference that McNemar's test finds 80% of the time, as one of several tests."""
    from statistics import NormalDist

    spread = NormalDist().inv_cdf(1 - 0.025 / tests) + _Z_OF_POWER
    # A difference changes at least its own share of the questions, even where none changed in this sample.
    return min(1.0, max(spread * math.sqrt(changed_share / total), spread**2 / total))
