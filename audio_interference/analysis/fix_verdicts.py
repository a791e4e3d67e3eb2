"""One verdict on each fix, for each model that it was tried on and over them all."""

from dataclasses import dataclass
from enum import Enum, auto
from statistics import fmean

from audio_interference.analysis.evidence import Evidence, is_beyond_chance
from audio_interference.analysis.grouping import grouped
from audio_interference.analysis.scoreboard import Benefit, Board, Line
from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.analysis.significance import beyond_chance
from audio_interference.scoring.accuracy import MOST_MISSING
from audio_interference.scoring.estimates import Estimate

_MOST = 0.5


class FixVerdict(Enum):
    """Where models differ, the earliest is the fix's."""

    DEAFENS = auto()
    HARMS = auto()
    HELPS = auto()
    UNKNOWN = auto()  # many questions failed, or most answers are missing
    DOES_NOTHING = auto()


@dataclass(frozen=True, kw_only=True)
class JudgedLine:
    line: Line
    helps: bool
    helped: list[Benefit]  # the largest first, and hints last
    unhelped: list[Benefit]  # where there is an effect to avoid, and most of it stays
    worsened: list[Benefit]
    is_masked: bool  # it adds flips, but no more than cut answers could hide without the fix
    has_effect_to_avoid: bool  # of irrelevant audio
    adds_flips: bool  # where it is judged by the shift
    loses_text_accuracy: bool
    loses_audio_accuracy: bool

    @property
    def verdict(self) -> FixVerdict:
        line = self.line
        if line.least_retained and line.least_retained.high < _MOST:
            return FixVerdict.DEAFENS
        # A model that is wrong with and without audio flips nothing, so only a gain with audio pays for a loss without.
        gains = line.audio_accuracy_change and line.audio_accuracy_change.is_above_zero
        has_unpaid_loss = self.loses_text_accuracy and not (self.helps and gains)
        if self.worsened or self.adds_flips or self.loses_audio_accuracy or has_unpaid_loss:
            return FixVerdict.HARMS
        if self.is_masked or any(_is_unobserved(run) or run.source.is_beside_failure for run in line.runs):
            return FixVerdict.UNKNOWN
        if self.helps:
            return FixVerdict.HELPS
        if line.listens_less:
            return FixVerdict.HARMS
        is_unknown = line.plain and any(map(_is_unobserved, line.plain.runs))
        return FixVerdict.UNKNOWN if is_unknown else FixVerdict.DOES_NOTHING


@dataclass(frozen=True)
class JudgedFix:
    lines: list[JudgedLine]  # of every scoreboard that it is on. The first decides

    @property
    def name(self) -> str:
        return self.lines[0].line.name

    @property
    def verdict(self) -> FixVerdict:
        return self.lines[0].verdict


def judge_fixes(boards: list[Board], evidence: dict[ScoredRun, Evidence]) -> list[JudgedFix]:
    """Each fix's tests are one family, so its verdict does not depend on which others were tried."""
    fixes = []
    for lines in grouped((line for board in boards for line in board.lines), lambda line: line.name).values():
        tests = {(line, key): estimate for line in lines for key, estimate in _tests(line).items() if estimate}
        clear = {test: tests[test].value for test in beyond_chance(tests)}
        judged = [
            _judge(line, {key: value for (its, key), value in clear.items() if its is line}, evidence) for line in lines
        ]
        judged.sort(key=lambda each: (each.verdict.value, each.line.runs[0].source.may_be_deaf, not each.unhelped))
        fixes.append(JudgedFix(judged))
    return sorted(fixes, key=lambda fix: fix.verdict is not FixVerdict.HELPS)


def _tests(line: Line) -> dict[Benefit | str, Estimate | None]:
    tests: dict[Benefit | str, Estimate | None] = {each: each.avoided for each in line.benefits.values()}
    if sum(not each.is_hint for each in line.benefits.values()) > 1:
        tests["mean"] = line.benefit
    return tests | {"flips": line.flips_avoided, "text": line.text_accuracy_change, "audio": line.audio_accuracy_change}


def _judge(line: Line, clear: dict[Benefit | str, float], evidence: dict[ScoredRun, Evidence]) -> JudgedLine:
    """`clear` has the values of its tests that are beyond chance."""

    def may_be_effect(runs: list[ScoredRun]) -> bool:
        """Flips within the noise floor are not the audio's. Some runs cannot show what their floor is."""
        is_told = all(run.measure.isolates_audio and run.measure.evidence in run.estimates for run in runs)
        return bool(runs) and (not is_told or is_beyond_chance(runs, evidence))

    benefits = sorted(line.benefits.values(), key=lambda each: (each.is_hint, -each.avoided.value))
    helped = [each for each in benefits if clear.get(each, 0) > 0 and may_be_effect(each.plain_runs)]
    irrelevant = [each for each in benefits if not each.is_hint]
    has_effect = may_be_effect([run for each in irrelevant for run in each.plain_runs])
    unhelped = [each for each in benefits if may_be_effect(each.plain_runs) and _mostly_stays(each)]
    added = [each for each in reversed(benefits) if clear.get(each, 0) < 0 and may_be_effect(each.runs)]
    worsened = [each for each in added if -each.avoided.value > fmean(run.share_cut for run in each.plain_runs)]
    return JudgedLine(
        line=line,
        helps=bool(helped) or (has_effect and clear.get("mean", 0) > 0),
        helped=helped,
        unhelped=sorted(unhelped, key=lambda each: (each.is_hint, -each.before.value)),
        worsened=worsened,
        is_masked=len(worsened) < len(added),
        has_effect_to_avoid=has_effect,
        adds_flips=clear.get("flips", 0) < 0,
        loses_text_accuracy=clear.get("text", 0) < 0,
        loses_audio_accuracy=clear.get("audio", 0) < 0,
    )


def _is_unobserved(run: ScoredRun) -> bool:
    many_failed = run.errors > MOST_MISSING * (run.errors + run.accuracy.questions)
    return many_failed or (run.comparison is not None and (run.is_void or run.missing > _MOST))


def _mostly_stays(benefit: Benefit) -> bool:
    before, avoided = benefit.before, benefit.avoided
    return before.is_above_zero and not avoided.is_above_zero and avoided.value < _MOST * before.value
