"""Whether each fix helped and at what cost, in two findings at most."""

from collections.abc import Iterator
from typing import NamedTuple

from audio_interference.reporting.findings import Finding
from audio_interference.reporting.grouping import grouped
from audio_interference.reporting.scoreboard import Board, Line
from audio_interference.reporting.scoreboard_text import avoids, listening_of
from audio_interference.reporting.wording import counted, listed, signed
from audio_interference.scoring.estimates import Estimate
from audio_interference.terminal.errors import shorten

_MOST_TOLD = 3  # in one finding


class _Tried(NamedTuple):
    model: str
    line: Line


class _Judged(NamedTuple):
    name: str
    helps: bool  # and does not leave the model deaf or less accurate
    claim: str
    evidence: str
    caution: str


def fix_findings(boards: list[Board]) -> Iterator[Finding]:
    tried = [_Tried(board.model, line) for board in boards for line in board.lines]
    fixes = [_judge(name, group) for name, group in grouped(tried, lambda each: shorten(each.line.name, 40)).items()]
    fixes.sort(key=lambda fix: not fix.helps)
    groups = [[fix] for fix in fixes] if len(fixes) <= 2 else grouped(fixes, lambda fix: fix.helps).values()
    for group in groups:
        caution = "; ".join(dict.fromkeys(filter(None, (fix.caution for fix in group))))
        if len(group) == 1:
            yield Finding(group[0].claim, group[0].evidence, caution)
            continue
        claim = f"{len(group)} fixes {'reduce the interference' if group[0].helps else 'are not shown to work'}."
        told = [f"{fix.claim} {fix.evidence}" for fix in group[:_MOST_TOLD]]
        if untold := [fix.name for fix in group[_MOST_TOLD:]]:
            told.append(f"The scoreboard also has {listed(untold)}.")
        yield Finding(claim, "\n".join(told), caution)


def _judge(name: str, tried: list[_Tried]) -> _Judged:
    clear = [each for each in tried if each.line.is_beyond_chance and each.line.benefit]
    helped, harmed = [each for each in clear if _benefit(each) > 0], [each for each in clear if _benefit(each) < 0]
    lines = [each.line for each in tried]
    listening = min(lines, key=lambda line: line.least_retained.value if line.least_retained else 9)
    retained = listening.least_retained

    def whom(group: list[_Tried]) -> str:
        names, everyone = list(dict.fromkeys(each.model for each in group)), {each.model for each in tried}
        if len(everyone) == 1:
            return ""
        return f" all {counted(len(names), 'model')}" if len(names) == len(everyone) > 2 else f" {listed(names, 2)}"

    helps = False
    if not helped:
        claim = f"{name} makes{whom(harmed) or ' it'} worse" if harmed else f"{name} is not shown to help"
    elif retained and retained.low <= 0 and retained.high < 1:
        claim = f"{name} avoids interference, but nothing shows that the model still listens"
    elif any(_only_loses_accuracy(each.line) for each in helped):
        claim = f"{name} avoids interference, but lowers accuracy"
    elif any(each.line.has_failures for each in helped):
        claim = f"{name} avoids interference, but only the questions that did not fail are counted"
    else:
        helps, claim = True, f"{name} helps{whom(helped)}"
        if harmed:
            claim += f" and harms{whom(harmed) or ' at another temperature'}"
        prices = {
            "listening": retained and retained.high < 1,
            "text-only accuracy": any(_is_loss(each.line.text_accuracy_change) for each in helped),
        }
        if paid := [price for price, is_paid in prices.items() if is_paid]:
            claim += f", at a cost in {listed(paid)}"
        if not retained:
            claim += ", but whether the model still listens is unknown"

    sentences = list(_extremes(tried, helped, harmed))
    sentences.append(f"{'At worst it' if tried[1:] and retained else 'It'} {listening_of(listening)}.")
    sentences += _losses("Text-only accuracy", [line.text_accuracy_change for line in lines])
    sentences += _losses("Accuracy with audio", [line.audio_accuracy_change for line in lines])
    costliest = max(lines, key=lambda line: line.tokens.value if line.tokens else line.requests)
    sentences.append(_cost(costliest, "up to " if tried[1:] else ""))
    cautions = [f"for {name}, {caution}" for line in lines for caution in line.cautions]
    return _Judged(name, helps, f"{claim}.", " ".join(sentences), "".join(cautions[:1]))


def _extremes(tried: list[_Tried], helped: list[_Tried], harmed: list[_Tried]) -> Iterator[str]:
    shown = {}
    if helped or not harmed:
        shown["At best"] = max(helped or tried, key=_benefit)
    if harmed:
        shown["At worst"] = min(harmed, key=_benefit)
    for words, (model, line) in shown.items():
        if line.benefit:
            yield f"{words}, for {model}, it {avoids(line)}." if tried[1:] else f"It {avoids(line)}."


def _is_loss(change: Estimate | None) -> bool:
    return change is not None and change.high < 0


def _only_loses_accuracy(line: Line) -> bool:
    """A model that is wrong with and without audio flips nothing."""
    gains_with_audio = line.audio_accuracy_change is not None and line.audio_accuracy_change.low > 0
    return _is_loss(line.audio_accuracy_change) or (_is_loss(line.text_accuracy_change) and not gains_with_audio)


def _losses(name: str, changes: list[Estimate | None]) -> list[str]:
    worst = min((each for each in changes if each and _is_loss(each)), key=lambda each: each.value, default=None)
    return [f"{name} changes by {signed(worst, ' points')}."] if worst else []


def _cost(line: Line, bound: str) -> str:
    if tokens := line.tokens:
        return f"It uses {bound}{tokens.value:.2f} [{tokens.low:.2f}, {tokens.high:.2f}] times the tokens."
    if (requests := round(line.requests, 1)) == 1:
        return "It makes no extra requests."
    return f"It makes {bound}{requests:g} times the requests."


def _benefit(tried: _Tried) -> float:
    return tried.line.benefit.value if tried.line.benefit else -9
