"""Whether each fix helped, over all the models that it was tried on, and at what cost."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto

from audio_interference.analysis.grouping import grouped
from audio_interference.analysis.scoreboard import Board, Line
from audio_interference.scoring.estimates import Estimate
from audio_interference.terminal.errors import shorten


class FixVerdict(Enum):
    HELPS = auto()
    NOT_SHOWN = auto()
    HARMS = auto()
    # These avoid interference, at a price that spoils it.
    MAY_DEAFEN = auto()
    LOWERS_ACCURACY = auto()
    HAS_FAILURES = auto()


@dataclass(frozen=True, kw_only=True)
class JudgedFix:
    verdict: FixVerdict
    lines: list[Line]  # of every scoreboard that it is on
    best: Line | None  # None where it only harms
    worst: Line | None  # None where it never does
    least_listening: Line
    costliest: Line
    text_accuracy_loss: Estimate | None  # the largest that is clear of zero
    audio_accuracy_loss: Estimate | None
    costs_text_accuracy: bool  # where it helps


def judge_fixes(boards: list[Board]) -> list[JudgedFix]:
    """Those that help come first."""
    lines = [line for board in boards for line in board.lines]
    judged = map(_judge, grouped(lines, lambda line: shorten(line.name, 40)).values())
    return sorted(judged, key=lambda fix: fix.verdict is not FixVerdict.HELPS)


def _judge(lines: list[Line]) -> JudgedFix:
    helped, harmed = [line for line in lines if line.helps], [line for line in lines if line.harms]
    least_listening = min(lines, key=lambda line: line.least_retained.value if line.least_retained else math.inf)
    if not helped:
        verdict = FixVerdict.HARMS if harmed else FixVerdict.NOT_SHOWN
    elif least_listening.may_be_deaf:
        verdict = FixVerdict.MAY_DEAFEN
    elif any(map(_only_loses_accuracy, helped)):
        verdict = FixVerdict.LOWERS_ACCURACY
    elif any(run.errors for line in helped for run in line.runs):
        verdict = FixVerdict.HAS_FAILURES
    else:
        verdict = FixVerdict.HELPS
    return JudgedFix(
        verdict=verdict,
        lines=lines,
        best=None if verdict is FixVerdict.HARMS else max(helped or lines, key=_benefit),
        worst=min(harmed, key=_benefit, default=None),
        least_listening=least_listening,
        costliest=max(lines, key=lambda line: line.tokens.value if line.tokens else line.requests),
        text_accuracy_loss=_largest_loss(line.text_accuracy_change for line in lines),
        audio_accuracy_loss=_largest_loss(line.audio_accuracy_change for line in lines),
        costs_text_accuracy=bool(_largest_loss(line.text_accuracy_change for line in helped)),
    )


def _benefit(line: Line) -> float:
    return line.benefit.value if line.benefit else -math.inf


def _only_loses_accuracy(line: Line) -> bool:
    """A model that is wrong with and without audio flips nothing."""
    text, audio = line.text_accuracy_change, line.audio_accuracy_change
    if audio and (audio.is_below_zero or audio.is_above_zero):
        return audio.is_below_zero
    return bool(text and text.is_below_zero)


def _largest_loss(changes: Iterable[Estimate | None]) -> Estimate | None:
    losses = [change for change in changes if change and change.is_below_zero]
    return min(losses, key=lambda change: change.value, default=None)
