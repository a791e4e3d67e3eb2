"""An estimate as a reader sees it: always with its interval."""

from collections.abc import Sequence
from typing import NamedTuple

from audio_interference.reporting.scored import ScoredRun
from audio_interference.scoring.estimates import Estimate


class Table(NamedTuple):
    heading: str
    header: list[str]  # a name with a colon takes two lines
    rows: list[list[str]]
    sentences: list[str]


def listed(names: Sequence[str], most: int = 3) -> str:
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def marked(name: str, has_cautions: bool) -> str:
    return f"{name} †" if has_cautions else name


def first_caution(runs: list[ScoredRun]) -> list[str]:
    cautions = [f"in {run.source.file}, {caution}" for run in runs for caution in run.cautions]
    if len(cautions) < 2:
        return cautions
    return [f"{cautions[0]} ({counted(len(cautions) - 1, 'more caution')} in the table of all runs)"]


def in_sentence(label: str) -> str:
    """A condition's amounts go in brackets, where their commas cannot be taken for the sentence's."""
    kind, _, amounts = label.partition(", ")
    return f"{kind} ({amounts})" if amounts else kind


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


def signed(estimate: Estimate, unit: str) -> str:
    return change(estimate).replace(" [", f"{unit} [")


def _rounded(share: float, digits: int) -> str:
    return f"{100 * share:z.{digits}f}"
