"""An estimate as a reader sees it: always with its interval. What is unknown is left empty."""

from audio_interference.scoring.estimates import Estimate


def number(share: float | None, digits: int = 1, sign: str = "") -> str:
    """As a percentage, or in points."""
    return "" if share is None else f"{100 * share:{sign}z.{digits}f}"


def percent(estimate: Estimate | None, unit: str = "", digits: int = 1, sign: str = "") -> str:
    """4.3 [2.5, 7.3] for a table, and with a unit for a sentence: 4.3% [2.5, 7.3]."""
    if not estimate:
        return ""
    low, high = number(estimate.low, digits), number(estimate.high, digits)
    return f"{number(estimate.value, digits, sign)}{unit} [{low}, {high}]"


def change(estimate: Estimate | None, unit: str = "", digits: int = 1) -> str:
    return percent(estimate, unit, digits, sign="+")


def multiple(estimate: Estimate, unit: str = "") -> str:
    return f"{estimate.value:.2f}{unit} [{estimate.low:.2f}, {estimate.high:.2f}]"
