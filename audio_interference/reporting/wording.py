"""Small parts of sentences."""

from collections.abc import Sequence

from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.reporting.escaping import MARK

NO_FIX = "no fix"
SHIFT_MEANING = (
    "The probability shift is the share of the probability that audio moves from some options to others, where the "
    "model is asked for the letter alone. A shift need not change an answer."
)


def listed(names: Sequence[str], most: int = 3) -> str:
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def marked(name: str, has_cautions: bool) -> str:
    return f"{name} {MARK}" if has_cautions else name


def first_caution(runs: list[ScoredRun]) -> str:
    cautions = [f"in {run.source.file}, {caution}" for run in runs for caution in run.cautions]
    if len(cautions) < 2:
        return "".join(cautions)
    return f"{cautions[0]} ({counted(len(cautions) - 1, 'more caution')} in the table of all runs)"


def audio_of(run: ScoredRun) -> str:
    return ("the " if run.is_hint else "") + in_sentence(run.label)


def in_sentence(label: str) -> str:
    """A condition's amounts go in brackets, where their commas cannot be taken for the sentence's."""
    kind, _, amounts = label.partition(", ")
    return f"{kind} ({amounts})" if amounts else kind
