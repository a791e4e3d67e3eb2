"""The verdicts on the fixes in plain words, in two statements at most."""

from collections.abc import Iterator

from audio_interference.analysis.fix_verdicts import FixVerdict, JudgedFix
from audio_interference.analysis.grouping import grouped
from audio_interference.analysis.scoreboard import Line
from audio_interference.reporting.findings import Statement
from audio_interference.reporting.numbers import change, multiple
from audio_interference.reporting.scoreboard_table import avoids, line_cautions, listening_of
from audio_interference.reporting.wording import counted, listed
from audio_interference.terminal.errors import shorten

_MOST_TOLD = 3  # in one statement
_CLAIMS = {
    FixVerdict.NOT_SHOWN: "is not shown to help",
    FixVerdict.MAY_DEAFEN: "avoids interference, but nothing shows that the model still listens",
    FixVerdict.LOWERS_ACCURACY: "avoids interference, but lowers accuracy",
    FixVerdict.HAS_FAILURES: "avoids interference, but only the questions that did not fail are counted",
}


def fix_statements(fixes: list[JudgedFix]) -> Iterator[Statement]:
    by_success = grouped(fixes, lambda fix: fix.verdict is FixVerdict.HELPS).values()
    for group in by_success if len(fixes) > 2 else ([fix] for fix in fixes):
        caution = "; ".join(dict.fromkeys(filter(None, map(_caution, group))))
        if len(group) == 1:
            yield Statement(_claim(group[0]), _evidence(group[0]), caution)
            continue
        what = "reduce the interference" if group[0].verdict is FixVerdict.HELPS else "are not shown to work"
        told = [f"{_claim(fix)} {_evidence(fix)}" for fix in group[:_MOST_TOLD]]
        if untold := list(map(_name, group[_MOST_TOLD:])):
            told.append(f"The scoreboard also has {listed(untold)}.")
        yield Statement(f"{len(group)} fixes {what}.", "\n".join(told), caution)


def _name(fix: JudgedFix) -> str:
    return shorten(fix.lines[0].name, 40)


def _claim(fix: JudgedFix) -> str:
    harmed = _whom([line for line in fix.lines if line.harms], fix)
    if fix.verdict is FixVerdict.HARMS:
        return f"{_name(fix)} makes{harmed or ' it'} worse."
    if fix.verdict is not FixVerdict.HELPS:
        return f"{_name(fix)} {_CLAIMS[fix.verdict]}."
    claim = f"{_name(fix)} helps{_whom([line for line in fix.lines if line.helps], fix)}"
    if fix.worst:
        claim += f" and harms{harmed or ' at another temperature'}"
    prices = {"listening": fix.least_listening.listens_less, "text-only accuracy": fix.costs_text_accuracy}
    if paid := [price for price, is_paid in prices.items() if is_paid]:
        claim += f", at a cost in {listed(paid)}"
    if not fix.least_listening.least_retained:
        claim += ", but whether the model still listens is unknown"
    return f"{claim}."


def _whom(lines: list[Line], fix: JudgedFix) -> str:
    names, everyone = list(dict.fromkeys(line.model for line in lines)), {line.model for line in fix.lines}
    if len(everyone) == 1:
        return ""
    return f" all {counted(len(names), 'model')}" if len(names) == len(everyone) > 2 else f" {listed(names, 2)}"


def _evidence(fix: JudgedFix) -> str:
    sentences, is_one_of_several = [], len(fix.lines) > 1
    for words, line in ("At best", fix.best), ("At worst", fix.worst):
        if line and line.benefit:
            subject = f"{words}, for {line.model}, it" if is_one_of_several else "It"
            sentences.append(f"{subject} {avoids(line)}.")
    subject = "At worst it" if is_one_of_several and fix.least_listening.least_retained else "It"
    sentences.append(f"{subject} {listening_of(fix.least_listening)}.")
    for name, loss in ("Text-only accuracy", fix.text_accuracy_loss), ("Accuracy with audio", fix.audio_accuracy_loss):
        if loss:
            sentences.append(f"{name} changes by {change(loss, ' points')}.")
    return " ".join([*sentences, _cost(fix.costliest, "up to " if is_one_of_several else "")])


def _cost(line: Line, bound: str) -> str:
    if line.tokens:
        return f"It uses {bound}{multiple(line.tokens)} times the tokens."
    if (requests := round(line.requests, 1)) == 1:
        return "It makes no extra requests."
    return f"It makes {bound}{requests:g} times the requests."


def _caution(fix: JudgedFix) -> str:
    return next((f"for {_name(fix)}, {caution}" for line in fix.lines for caution in line_cautions(line)), "")
