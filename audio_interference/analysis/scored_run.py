"""A run with its accuracy, and with what changed against its baseline."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from audio_interference.analysis.decoding import Decoding, Measure
from audio_interference.analysis.listed_run import ListedRun
from audio_interference.comparing.comparison import Comparison
from audio_interference.comparing.per_question import PerQuestion
from audio_interference.comparing.shifts import Shifts
from audio_interference.conditions.condition import Condition, Role
from audio_interference.conditions.kinds import Hint
from audio_interference.provenance.stimuli import HeardClips
from audio_interference.scoring.accuracy import Accuracy
from audio_interference.scoring.estimates import Estimate


class Tokens(NamedTuple):
    prompt: int | None  # None unless every row counts them
    completion: int | None

    @property
    def total(self) -> int | None:
        return None if self.completion is None else (self.prompt or 0) + self.completion


class StimulusDigests(NamedTuple):
    """Digests that are equal where two runs, of any models, were given the same."""

    questions: str
    clips: HeardClips


class ExampleQuery(NamedTuple):
    """Of the same question in all runs of a task."""

    id: str
    text: str
    clip: dict[str, str]  # its `id`, `clip` and `clip_fingerprint`, as a flip's example has them


@dataclass(frozen=True, kw_only=True)
class Outcomes:
    """Of the questions that a run and its baseline both answered. A text-only run is its own baseline."""

    correct: PerQuestion
    baseline_correct: PerQuestion
    control_correct: PerQuestion  # the baseline's, where there is no control
    paper_correct: PerQuestion | None  # under the paper's rules
    tokens: PerQuestion | None  # of one answer
    disturbance: PerQuestion | None  # of the samples, where there are several, even if they vote
    shifts: Shifts | None = None
    share_cut: float = 0  # of its responses, at the token limit
    baseline_share_cut: float = 0
    clips: tuple[PerQuestion, ...] = ()  # where they are reused

    @property
    def flipped(self) -> PerQuestion:
        return replace(self.correct.differs_from(self.baseline_correct), clips=self.clips)

    @property
    def unlike_control(self) -> PerQuestion:
        return self.correct.differs_from(self.control_correct)

    @property
    def change(self) -> PerQuestion:
        """What the audio does to each question's score."""
        return self.correct - self.baseline_correct


@dataclass(frozen=True, kw_only=True)
class Flips:
    """What there is to tell of a run's flips besides their rate."""

    counts: dict[str, dict[str, int]] = field(default_factory=dict)  # by direction, and then by cause
    examples: list[dict[str, Any]] = field(default_factory=list)
    by_category: dict[str, Estimate] = field(default_factory=dict)  # the influence rate of each of MMLU's
    paper_rate: float | None = None
    sizes: list[int] = field(default_factory=list)  # of the examples, in bytes


class ResponseChange(NamedTuple):
    without: float  # the mean over questions
    with_audio: float
    test: Estimate


@dataclass(frozen=True)
class Clues:
    """What may explain a run's flips."""

    flips: int = 0  # of the first samples
    by_clip: dict[str, tuple[int, int]] = field(default_factory=dict)  # of each reused clip, its flips and its uses
    responses: dict[str, ResponseChange] = field(default_factory=dict)  # of `length`, `cut` and `missing`


class Listened(NamedTuple):
    """Of a run whose audio is needed."""

    without: Accuracy  # its clips
    gain: Estimate


@dataclass(frozen=True, eq=False, kw_only=True)
class ScoredRun:
    source: ListedRun
    decoding: Decoding
    stimuli: StimulusDigests
    tokens: Tokens
    tokens_an_answer: float | None  # of all questions together, had each been answered once
    samples_an_answer: float  # on average
    example_query: ExampleQuery
    accuracy: Accuracy
    paper_accuracy: float | None  # None for answers that the paper's rules cannot read
    errors: int
    cautions: list[str]
    outcomes: Outcomes | None  # None for a run with audio and no baseline
    comparison: Comparison | None  # with its baseline, unless the audio is needed
    listened: Listened | None
    flips: Flips
    clues: Clues
    is_void: bool  # it, its baseline or its control has no answers at all
    cut_by_server: int = 0  # of its responses and its baseline's

    @property
    def condition(self) -> Condition:
        return self.source.description.condition

    @property
    def label(self) -> str:
        return self.source.label

    @property
    def is_of_listening_task(self) -> bool:
        """With its clips or without."""
        return self.source.description.listening is not None

    @property
    def is_hint(self) -> bool:
        """Speech that suggests an answer is misleading, and so never counts as irrelevant audio."""
        return self.condition.family == Hint.kind or bool(self.comparison and self.comparison.hints)

    @property
    def is_irrelevant(self) -> bool:
        return self.condition.role is Role.DISTRACTOR and not self.is_hint

    @property
    def missing(self) -> float:
        """The share of answers that failed, were cut or were not given, here or in the baseline if that is more."""
        sides = [self.accuracy, self.comparison.baseline] if self.comparison else [self.accuracy]
        unread = max(max(side.unanswered, side.truncated or 0) / side.total for side in sides)
        return (self.errors + unread * self.accuracy.questions) / (self.errors + self.accuracy.questions)

    @property
    def share_cut(self) -> float:
        """Of its answers, or of its baseline's if that is more. An answer that is cut in both cannot flip."""
        return max(self.outcomes.share_cut, self.outcomes.baseline_share_cut) if self.outcomes else 0

    @property
    def measure(self) -> Measure:
        return self.decoding.measure

    @property
    def effect(self) -> PerQuestion | None:
        """Each question's part in its measure. None where chance hides the audio's effect."""
        return self.effect_in(self.measure)

    def measure_within(self, common: Measure) -> Measure:
        """Beside runs without probabilities, its answers speak for it."""
        return common if common is Measure.SHIFT else self.decoding.measure_of_answers

    def effect_in(self, common: Measure) -> PerQuestion | None:
        measure = self.measure_within(common)
        if not (self.outcomes and measure.isolates_audio):
            return None
        if measure is Measure.SHIFT:
            return self.outcomes.shifts.size if self.outcomes.shifts else None
        return self.outcomes.disturbance if measure is Measure.DISTURBANCE else self.outcomes.flipped

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """Those that it has, by their names in summary.csv."""
        named: dict[str, Estimate | None] = {"accuracy": self.accuracy.rate}
        if comparison := self.comparison:
            named |= {
                "baseline_accuracy": comparison.baseline.rate,
                "influence_rate": comparison.influence_rate,
                "answer_change_rate": comparison.answer_change_rate,
                "accuracy_change": comparison.accuracy_change,
                "noise_floor": comparison.noise_floor,
                "excess": comparison.excess,
                "disturbance": comparison.disturbance,
                "hint_followed": comparison.hints.followed if comparison.hints else None,
                **(comparison.shift.estimates if comparison.shift else {}),
            }
        if listened := self.listened:
            named |= {"baseline_accuracy": listened.without.rate, "listening_gain": listened.gain}
        return {name: estimate for name, estimate in named.items() if estimate}
