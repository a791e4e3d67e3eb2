"""Intervals and tests for proportions. SciPy is imported late, since that costs more than scoring a file."""

import math

Interval = tuple[float, float]  # low and high, at 95%

Z = 1.959963984540054
_Z_OF_POWER = 0.8416212335729143  # of 80%


def wilson_interval(successes: int, total: int) -> Interval:
    centre = (successes + Z**2 / 2) / (total + Z**2)
    margin = Z * math.sqrt(successes * (total - successes) / total + Z**2 / 4) / (total + Z**2)
    return centre - margin if successes else 0.0, centre + margin if successes < total else 1.0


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


def student_quantile(freedom: int) -> float:
    """What `Z` is for the normal distribution."""
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975))


def mcnemar_p_value(gains: int, losses: int) -> float:
    """Exact and two-sided: how often a fair coin splits the changed questions this unevenly."""
    from scipy.special import bdtr

    return 1.0 if abs(gains - losses) <= 1 else 2 * float(bdtr(min(gains, losses), gains + losses, 0.5))


def hypergeometric_tail(found: int, drawn: int, marked: int, total: int) -> float:
    """The chance of at least `found` marked items among those drawn. SciPy's own takes a second to import."""

    def log_ways(count: int, chosen: int) -> float:
        return math.lgamma(count + 1) - math.lgamma(chosen + 1) - math.lgamma(count - chosen + 1)

    possible = range(max(found, drawn + marked - total), min(drawn, marked) + 1)
    logs = (log_ways(marked, n) + log_ways(total - marked, drawn - n) - log_ways(total, drawn) for n in possible)
    return min(1.0, math.fsum(map(math.exp, logs)))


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
    from scipy.special import ndtri

    spread = float(ndtri(1 - 0.025 / tests)) + _Z_OF_POWER
    # A difference changes at least its own share of the questions, even where none changed in this sample.
    return min(1.0, max(spread * math.sqrt(changed_share / total), spread**2 / total))
