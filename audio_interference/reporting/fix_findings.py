"""Whether each fix helped and at what cost, in two findings at most."""

from collections.abc import Iterator
from typing import NamedTuple

from audio_interference.reporting.findings import Finding
from audio_interference.reporting.grouping import grouped
from audio_interference.reporting.scoreboard import Board, Line
from audio_interference.reporting.scoreboard_text import avoids, listening_of
from audio_interference.reporting.wording import counted, listed, signed
from audio_interference.terminal.errors import shorten

_MOST_TOLD = 3  # in one finding


class _Tried(NamedTuple):
    model: str
    line: Line


class _Judged(NamedTuple):
    name: str
    helps: bool  # and does not leave the model deaf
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
    def models(sign: int) -> list[str]:
        found = (each for each in tried if each.line.is_beyond_chance and each.line.benefit)
        return list(dict.fromkeys(each.model for each in found if sign * _benefit(each) > 0))

    helped, harmed, everyone = models(1), models(-1), {each.model for each in tried}
    lines, sentences = [each.line for each in tried], []
    if harmed and not helped:
        shown = min((each for each in tried if each.line.is_beyond_chance), key=_benefit)
    else:
        shown = max(tried, key=lambda each: (each.line.is_beyond_chance and _benefit(each) > 0, _benefit(each)))
    if shown.line.benefit:
        where = f"{'At worst' if harmed and not helped else 'At best'}, for {shown.model}, it" if tried[1:] else "It"
        sentences.append(f"{where} {avoids(shown.line)}.")
    listening = min(lines, key=lambda line: line.least_retained.value if line.least_retained else 9)
    sentences.append(f"{'At worst it' if tried[1:] and listening.least_retained else 'It'} {listening_of(listening)}.")
    losses = [change for line in lines if (change := line.text_accuracy_change) and change.high < 0]
    if losses:
        sentences.append(
            f"Text-only accuracy changes by {signed(min(losses, key=lambda each: each.value), ' points')}."
        )
    costliest = max(lines, key=lambda line: line.tokens.value if line.tokens else line.requests)
    sentences.append(_cost(costliest, "up to " if tried[1:] else ""))

    def whom(names: list[str]) -> str:
        if len(everyone) == 1:
            return ""
        return f" all {counted(len(names), 'model')}" if len(names) == len(everyone) > 2 else f" {listed(names, 2)}"

    retained = listening.least_retained
    may_be_deaf = bool(retained and retained.low <= 0 and retained.high < 1)
    if not helped:
        claim = f"{name} makes{whom(harmed) or ' it'} worse" if harmed else f"{name} is not shown to help"
    elif may_be_deaf:
        claim = f"{name} avoids interference, but nothing shows that the model still listens"
    else:
        claim = f"{name} helps{whom(helped)}"
        if harmed:
            claim += f" and harms{whom(harmed) or ' at another temperature'}"
        if retained and retained.high < 1:
            claim += ", at a cost in listening"
    cautions = [f"for {name}, {caution}" for line in lines for caution in line.cautions]
    return _Judged(name, bool(helped) and not may_be_deaf, f"{claim}.", " ".join(sentences), "".join(cautions[:1]))


def _cost(line: Line, bound: str) -> str:
    if tokens := line.tokens:
        return f"It uses {bound}{tokens.value:.2f} [{tokens.low:.2f}, {tokens.high:.2f}] times the tokens."
    if (requests := round(line.requests, 1)) == 1:
        return "It makes no extra requests."
    return f"It makes {bound}{requests:g} times the requests."


def _benefit(tried: _Tried) -> float:
    return tried.line.benefit.value if tried.line.benefit else -9
