"""What a run's rows tell of the causes of its flips. `causes.py` weighs it."""

from collections import Counter
from collections.abc import Callable
from statistics import fmean

from audio_interference.analysis.graded_file import GradedFile
from audio_interference.analysis.scored_run import Clues, ResponseChange
from audio_interference.comparing.questions import Paired
from audio_interference.scoring.estimates import mean, paired_difference
from audio_interference.scoring.grading import Grade


def clues_of(answered: list[Paired], own: GradedFile, baseline: GradedFile) -> Clues:
    """From the first sample of each question, so that all are independent."""
    responses = {
        "cut": _change_in_share(answered, lambda graded: bool(graded.truncated)),
        "missing": _change_in_share(answered, lambda graded: graded.extracted is None and not graded.truncated),
        "length": _change_in_length(answered, own, baseline),
    }
    return Clues(sum(each.flipped for each in answered), _by_clip(answered, own), responses)


def _by_clip(answered: list[Paired], own: GradedFile) -> dict[str, tuple[int, int]]:
    clips = [str(own.shown[each.audio.position].fields["clip"]) for each in answered]
    uses = Counter(clips)
    if len(uses) == 1 or not all(each.audio.clip for each in answered):
        return {}
    flips = Counter(clip for clip, question in zip(clips, answered, strict=True) if question.flipped)
    return {clip: (flips[clip], count) for clip, count in uses.items() if count > 1}


def _change_in_share(answered: list[Paired], has_it: Callable[[Grade], bool]) -> ResponseChange:
    pairs, total = Counter((has_it(each.baseline), has_it(each.audio)) for each in answered), len(answered)
    gains, losses, both = pairs[False, True], pairs[True, False], pairs[True, True]
    return ResponseChange((both + losses) / total, (both + gains) / total, paired_difference(gains, losses, total))


def _change_in_length(answered: list[Paired], own: GradedFile, baseline: GradedFile) -> ResponseChange:
    """The test is of each question's relative change, so that no runaway response decides it."""
    before = [len(baseline.shown[each.baseline.position].responses[0]) for each in answered]
    after = [len(own.shown[each.audio.position].responses[0]) for each in answered]
    changes = [(new - old) / max(1, new + old) for old, new in zip(before, after, strict=True)]
    return ResponseChange(fmean(before), fmean(after), mean(changes, pretended=(-1, 1)))
