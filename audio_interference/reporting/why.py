"""The causes of a model's flips in plain words."""

from collections.abc import Iterator

from audio_interference.analysis.causes import Causes, Responses
from audio_interference.reporting.numbers import number
from audio_interference.reporting.table import Table
from audio_interference.reporting.wording import audio_of, counted, listed

WHY_LEGEND = (
    "A pattern is named only if it is beyond chance, allowing for all of these tests. With few flips, a real one can "
    "go unseen. Hints and runs with a fix are left out."
)
_NONE = "No pattern is shown"
_FEATURES = {"cut": "are cut at the token limit", "missing": "give no answer"}


def why_table(causes: Causes) -> Table:
    source = causes.runs[0].source
    sentences = ["No answer flipped under irrelevant audio."]
    if causes.has_flips:
        questions = [*_same_questions(causes), *_near_ties(causes)]
        sentences = [f"Which questions? {each}" for each in questions]
        sentences += [f"Which clips? {_clips(causes)}", f"What changes in the response? {_responses(causes)}"]
    return Table([], [], f"Why the answers of {source.shown_model} flip on {source.task}", sentences)


def _same_questions(causes: Causes) -> Iterator[str]:
    if not (found := causes.same_questions):
        is_sampled = causes.runs[0].decoding.is_sampled
        reason = "the model samples" if is_sampled else "it takes two kinds of audio and a control"
        yield f"Whether the same ones flip under all audio is not tested, since {reason}."
        return
    claim = "The same ones flip under several kinds of audio" if found in causes.shown else _NONE
    yield (
        f"{claim}: {counted(found.flips, 'flip')} under {found.kinds} kinds fall on "
        f"{counted(found.questions, 'question')}, where chance would give {found.by_chance:,.0f}, and "
        f"{found.under_all:,} of those flip under every kind."
    )


def _near_ties(causes: Causes) -> Iterator[str]:
    if found := causes.near_ties:
        claim = "They were near-ties already" if found in causes.shown else "They are not shown to be near-ties"
        yield (
            f"{claim}: {found.closest:,} of the {found.flipped:,} that flip are in the closest quarter without audio, "
            f"where chance would give {found.by_chance:,.0f}, and the likeliest option's median lead in "
            f"log-probability is {found.margins[0]:.2f} for them and {found.margins[1]:.2f} for the others."
        )


def _clips(causes: Causes) -> str:
    if not causes.clips:
        return "This is not tested, since no run reuses several clips."
    worst, *others = [clip for clip in causes.clips if clip in causes.shown] or causes.clips[:1]
    evidence = (
        f"with {audio_of(worst.run)}, “{worst.name}” flips {worst.flips:,} of its {worst.uses:,} questions, against "
        f"{number(worst.others)}% for the other clips"
    )
    if worst not in causes.shown:
        return f"{_NONE}: at most, {evidence}, which chance can give."
    more = f", and {listed([f'“{clip.name}”' for clip in others])} also stand out" if others else ""
    return f"{'Some flip' if others else 'One flips'} more than the rest: {evidence}{more}."


def _responses(causes: Causes) -> str:
    if not (shown := [each for each in causes.responses if each in causes.shown]):
        return f"{_NONE} in its length, or in how often it is cut off or has no answer."
    sentence = "; ".join(map(_change, shown))
    return f"{sentence[0].upper()}{sentence[1:]}."


def _change(found: Responses) -> str:
    without, with_audio, _ = found.change
    opening, has_grown = f"with {audio_of(found.run)},", with_audio > without
    if found.feature in _FEATURES:
        shares = f"{number(with_audio)}% against {number(without)}% without audio"
        return f"{opening} {'more' if has_grown else 'fewer'} responses {_FEATURES[found.feature]} ({shares})"
    lengths = f"{with_audio:,.0f} characters on average against {without:,.0f} without audio"
    return f"{opening} responses get {'longer' if has_grown else 'shorter'} ({lengths})"
