"""An estimate as a reader sees it: always with its interval."""

from audio_interference.scoring.estimates import Estimate


def percent(estimate: Estimate | None, digits: int = 1) -> str:
    """Without its unit, for tables."""
    if not estimate:
        return ""
    value, low, high = (_rounded(each, digits) for each in (estimate.value, estimate.low, estimate.high))
    return f"{value} [{low}, {high}]"


def change(estimate: Estimate | None) -> str:
    text = percent(estimate)
    return f"+{text}" if text and not text.startswith("-") else text


def with_unit(estimate: Estimate, unit: str, digits: int = 1) -> str:
    """For sentences: 4.3% [2.5, 7.3], or 4.3 points [2.5, 7.3]."""
    return percent(estimate, digits).replace(" [", f"{unit} [")


def _rounded(share: float, digits: int) -> str:
    return f"{100 * share:z.{digits}f}"
