"""The verdicts on the fixes in plain words."""

from collections.abc import Iterator

from audio_interference.analysis.fix_verdicts import FixVerdict, JudgedFix, JudgedLine
from audio_interference.analysis.grouping import grouped
from audio_interference.analysis.scoreboard import Benefit, Line
from audio_interference.reporting.findings import Statement
from audio_interference.reporting.numbers import number, percent
from audio_interference.reporting.wording import audio_of, first_caution, listed

_MOST_TOLD = 3  # with their figures. More fixes are only listed by their verdicts
_LINK = "#scoreboard"
VERDICTS = {
    FixVerdict.DEAFENS: "deafens",
    FixVerdict.HARMS: "harms",
    FixVerdict.UNKNOWN: "cannot be judged",
    FixVerdict.HELPS: "helps",
    FixVerdict.DOES_NOTHING: "does nothing measurable",
}


def fix_statements(fixes: list[JudgedFix]) -> Iterator[Statement]:
    if len(fixes) > _MOST_TOLD:
        claims = " ".join(_claim(fix.lines) for fix in fixes)
        verdicts = grouped(fixes, lambda fix: VERDICTS[fix.verdict])
        counts = "; ".join(f"{verdict}: {len(group)}" for verdict, group in verdicts.items())
        yield Statement(f"{len(fixes)} fixes were judged ({counts}).", claims, link=_LINK)
        return
    for fix in fixes:
        first = fix.lines[0]
        sentences = list(_reasons(first))
        if len(_models(fix.lines)) > 1:
            sentences[0] = f"For {first.line.model}, {sentences[0][0].lower()}{sentences[0][1:]}"
        for verdict, lines in grouped(fix.lines, lambda each: each.verdict).items():
            if verdict is not fix.verdict:
                sentences.append(f"For {listed([_row_name(each, fix) for each in lines], 2)}, it {VERDICTS[verdict]}.")
        claim = f"The fix {_claim(fix.lines)}"
        yield Statement(claim, " ".join(sentences), next(iter(line_cautions(first.line)), ""), _LINK)


def verdict_in_words(judged: JudgedLine) -> str:
    """On one model."""
    cautions = "; ".join(line_cautions(judged.line))
    return " ".join([_claim([judged]), *_reasons(judged), *([f"Caution: {cautions}."] if cautions else [])])


def line_cautions(line: Line) -> list[str]:
    cautions = [first_caution(line.runs)]
    if line.lacking:
        cautions.append(
            f"it lacks {line.lacking} of the {line.lacking + len(line.runs)} runs, so its averages are over fewer"
        )
    return list(filter(None, cautions + line.edits))


def _models(lines: list[JudgedLine]) -> list[str]:
    return list(dict.fromkeys(each.line.model for each in lines))


def _row_name(judged: JudgedLine, fix: JudgedFix) -> str:
    line = judged.line
    if sum(each.line.model == line.model for each in fix.lines) == 1 or not line.plain:
        return line.model
    return f"{line.model} ({line.plain.decoding})"


def _claim(lines: list[JudgedLine]) -> str:
    """The first line decides."""
    verdict = lines[0].verdict
    alike = [each for each in lines if each.verdict is verdict]
    claim = f"{lines[0].line.name} {VERDICTS[verdict]}"
    if verdict in (FixVerdict.DEAFENS, FixVerdict.HARMS, FixVerdict.HELPS) and len(_models(lines)) > 1:
        claim += f" {listed(_models(alike), 2)}"
    elif verdict in (FixVerdict.DEAFENS, FixVerdict.HARMS):
        claim += " the model"
    if verdict is not FixVerdict.HELPS:
        return f"{claim}."
    if all(each.helped and each.helped[0].is_hint for each in alike):
        claim += " only against the wrong hint"
    elif unhelped := list(dict.fromkeys(audio_of(benefit.runs[0]) for each in alike for benefit in each.unhelped)):
        claim += f", but not against {listed(unhelped, 2)}"
    prices = {
        "listening": any(each.line.listens_less for each in alike),
        "text-only accuracy": any(each.loses_text_accuracy for each in alike),
    }
    if paid := [price for price, is_paid in prices.items() if is_paid]:
        claim += f", at a cost in {listed(paid)}"
    if not all(each.line.least_retained for each in alike):
        claim += ". Whether the model still listens is unknown"
    return f"{claim}."


def _reasons(judged: JudgedLine) -> Iterator[str]:
    """At least one, and the weightiest first."""
    line, verdict = judged.line, judged.verdict
    if verdict is FixVerdict.DEAFENS:
        yield _listening(line)
    if verdict is FixVerdict.UNKNOWN:
        if judged.is_masked:
            yield "Without it, answers run out of tokens, which hides their flips. Raise --max_tokens."
        else:
            yield "Over 5% of a run's questions failed, or most of its answers are missing, with the fix or without."
        return
    assert line.plain
    for name, is_lost, before, after in (
        ("Accuracy with audio", judged.loses_audio_accuracy, line.plain.audio_accuracy, line.audio_accuracy),
        ("Text-only accuracy", judged.loses_text_accuracy, line.plain.text_accuracy, line.text_accuracy),
    ):
        if is_lost and before and after:
            yield f"{name} falls from {number(before.value)}% to {number(after.value)}%."
    if judged.adds_flips and line.flips_avoided:
        yield f"It adds {percent(-line.flips_avoided, ' points')} of flips."
    quoted = judged.worsened[:1] or judged.helped[:1] + judged.unhelped[:1]
    irrelevant = [each for each in line.benefits.values() if not each.is_hint]
    if irrelevant and all(each.is_hint for each in quoted):
        if judged.has_effect_to_avoid:
            quoted.insert(0, max(irrelevant, key=lambda each: each.avoided.value))
        elif verdict is FixVerdict.DOES_NOTHING:
            yield "Irrelevant audio had no clear effect to avoid."
    for benefit in quoted:
        audio = audio_of(benefit.runs[0])
        opening = f"It does not help against {audio}:" if benefit in judged.unhelped else f"With {audio},"
        yield f"{opening} it {_avoids(benefit)}."
    if verdict is not FixVerdict.DEAFENS:
        yield _listening(line)


def _avoids(benefit: Benefit) -> str:
    what = benefit.measure.noun if benefit.measure else "lost accuracy"
    if benefit.avoided.is_below_zero:
        return f"adds {percent(-benefit.avoided, ' points')} of {what}"
    if not benefit.measure:
        return f"avoids {percent(benefit.avoided, ' points')} of {what}"
    return f"avoids {percent(benefit.avoided)} of the {number(benefit.before.value)} points of {what}"


def _listening(line: Line) -> str:
    if not line.listening:
        return "It was not checked for listening."
    if not (retained := line.least_retained):
        return "It cannot be judged on listening."
    tasks = [task for task, each in line.listening.items() if each is retained]
    return f"It retains {percent(retained, '%', 0)} of the gain from listening on {tasks[0]}."
