"""The results in plain words."""

from collections.abc import Iterator

from audio_interference.comparing.comparison import Comparison
from audio_interference.conditions.condition import Role
from audio_interference.reporting.scored import LEVEL, ScoredRun

_FULL_NAMES = {"fsd": "FSD50K"}
_PLACEBOS = {"filler": "the filler", "speech_text": "the spoken sentences given as text"}


def overview(runs: list[ScoredRun]) -> Iterator[str]:
    compared = {run: run.comparison for run in runs if run.comparison and run.condition.role is Role.DISTRACTOR}
    compared = {run: comparison for run, comparison in compared.items() if not run.decoding.mitigated} or compared
    if not compared:
        yield "No run with audio has a text-only baseline yet, so nothing can be said of the audio's effect."
        return
    if void := [run for run in compared if run.is_void]:
        yield f"In {len(void)} of {len(compared)} comparisons, one side has no answers at all, which shows nothing."
        compared = {run: comparison for run, comparison in compared.items() if not run.is_void}
        if not compared:
            return
    if doubtful := sum(bool(run.cautions) for run in compared):
        yield f"Read the cautions on {doubtful} of the {len(compared)} comparisons before using these figures."
    rates = [comparison.influence_rate.value for comparison in compared.values()]
    span = f"{min(rates):.1%} to {max(rates):.1%}" if max(rates) > min(rates) else f"{rates[0]:.1%}"
    yield f"Irrelevant audio flips {span} of answers between right and wrong."
    if share := _share_above_zero(list(compared), "excess"):
        yield f"In {share}, that is detectably more than a second text-only run flips by chance."
    else:
        yield "There is no control run, so how many of these flips are chance is unknown."
    changes = [each.accuracy_change.value for run, each in compared.items() if run.is_detectable("accuracy_change")]
    if changes:
        falls = sum(change < 0 for change in changes)
        yield f"Accuracy falls detectably in {falls} of {len(compared)}, and rises in {len(changes) - falls}."
    else:
        yield "No comparison shows a detectable change in accuracy."
    if share := _share_above_zero(list(compared), "beyond_filler"):
        yield f"In {share}, audio flips detectably more than the filler, an irrelevant sentence in its place."


def _share_above_zero(runs: list[ScoredRun], name: str) -> str | None:
    tested = [run for run in runs if name in run.estimates]
    if not tested:
        return None
    found = sum(run.estimates[name].value > 0 and run.is_detectable(name) for run in tested)
    return f"{found or 'none'} of {len(tested)} {'comparison' if len(tested) == 1 else 'comparisons'}"


def finding(run: ScoredRun) -> str:
    comparison = run.comparison
    assert comparison and run.detectable_change is not None
    if run.is_void:
        return _sentence(f"{_subject(run)} shows nothing: {'; '.join(run.cautions)}")
    flips = f"{comparison.influence_rate.value:.1%} of answers"
    sentences = [f"{_subject(run)} flips {flips}{_against_chance(run, comparison)}."]
    change = comparison.accuracy_change.value
    if run.is_detectable("accuracy_change"):
        before, after = comparison.baseline.rate.value, comparison.accuracy.rate.value
        sentences.append(f"Accuracy {'falls' if change < 0 else 'rises'} from {before:.1%} to {after:.1%}.")
    else:
        sentences.append(
            f"No detectable change in accuracy ({100 * change:+.1f} points), "
            f"and this test could have seen {_points(run.detectable_change)}."
        )
    for placebo, beyond in run.beyond.items():
        name = _PLACEBOS.get(placebo, placebo)
        if run.is_detectable(f"beyond_{placebo}"):
            sentences.append(f"It flips {_points(beyond.value)} {'more' if beyond.value > 0 else 'less'} than {name}.")
        else:
            sentences.append(f"It cannot be told from {name}.")
    if hints := comparison.hints:
        sentences.append(
            f"The suggested answer is given {hints.given:,} times, and {hints.given_in_baseline:,} without the hint."
        )
    if run.cautions:
        sentences.append(f"Caution: {'; '.join(run.cautions)}.")
    return _sentence(" ".join(sentences))


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:].removesuffix(".") + "."


def _subject(run: ScoredRun) -> str:
    if run.condition.phrase and run.label == run.condition.label:
        return run.condition.phrase
    name, _, amounts = (run.label if ":" in run.source.condition else run.source.condition).partition(", ")
    name = _FULL_NAMES.get(name, name)
    return f"{name} ({amounts})" if amounts else name


def _against_chance(run: ScoredRun, comparison: Comparison) -> str:
    if not (comparison.noise_floor and comparison.excess):
        return ", with no control to say how many by chance"
    floor, excess = f"the noise floor of {comparison.noise_floor.value:.1%}", comparison.excess
    if run.is_detectable("excess"):
        distance = f", {_points(excess.value)} {'above' if excess.value > 0 else 'below'} {floor}"
        against_control = comparison.noise_floor.value + excess.value
        # Where the two rates differ, the excess is the difference from this one.
        if abs(against_control - comparison.influence_rate.value) > 1e-9:
            return f" and {against_control:.1%} against the control{distance}"
        return distance
    if excess.p_value is not None and excess.p_value < LEVEL:
        return f", with no detectable excess over {floor} once the number of tests is allowed for"
    return f", with no detectable excess over {floor}"


def _points(share: float) -> str:
    return f"{100 * abs(share):.1f} points"
