"""A scored run, as the tables, figures and findings see it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from audio_interference.comparing.comparison import Comparison
from audio_interference.conditions.condition import Condition
from audio_interference.provenance.stimuli import HeardClips
from audio_interference.reporting.grouping import grouped
from audio_interference.reporting.listing import ListedRun
from audio_interference.reporting.outcomes import Outcomes, PerQuestion
from audio_interference.requests.mitigations import Mitigation
from audio_interference.scoring.accuracy import Accuracy
from audio_interference.scoring.estimates import Estimate

LEVEL = 0.05  # a claim needs a Holm-adjusted p-value below this


@dataclass(frozen=True)
class Decoding:
    """How answers were drawn from a model."""

    mitigation: Mitigation
    temperature: float | None  # None where no record says
    repeats: int = 1

    @property
    def mitigated(self) -> bool:
        return bool(self.mitigation.parts)

    @property
    def is_sampled(self) -> bool:
        return bool(self.temperature) or self.mitigation.votes > 1

    @property
    def measure(self) -> str | None:
        """The estimate that gives the audio's effect. None where chance flips answers too, and hides it."""
        if self.repeats > 1:
            return "disturbance"
        return None if self.is_sampled else "influence_rate"

    @property
    def fix(self) -> str:
        """The mitigation in words, or nothing."""
        parts = [self.mitigation.name] if self.mitigation.name else []
        if self.mitigation.votes > 1:
            parts.append(f"vote of {self.mitigation.votes}")
        return ", ".join(parts)

    def __str__(self) -> str:
        parts = [self.fix] if self.fix else []
        if self.temperature is not None:
            parts.append(f"temperature {self.temperature:g}" if self.temperature else "greedy")
        if self.repeats > 1:
            parts.append(f"{self.repeats} repeats")
        return ", ".join(parts)


class Tokens(NamedTuple):
    prompt: int | None  # None unless every row counts them
    completion: int | None

    @property
    def total(self) -> int | None:
        return None if self.completion is None else (self.prompt or 0) + self.completion


class Stimuli(NamedTuple):
    """Digests that are equal where two runs, of any models, were given the same."""

    questions: str
    clips: HeardClips


class ExampleQuery(NamedTuple):
    """Of the same question in all runs of a task."""

    id: str
    text: str


@dataclass(frozen=True)
class Gains:
    """Of a mitigation, over the same condition without it."""

    against: str  # that run's file
    accuracy: Estimate
    flips_avoided: Estimate
    harm_avoided: Estimate  # what the audio does to accuracy with the mitigation, less what it does without
    effect_avoided: Estimate | None  # flips or disturbance, where both runs have one
    cost: float | None  # in tokens, as a multiple of that run's


@dataclass(frozen=True)
class Listened:
    """Of a run whose audio is needed."""

    without: Accuracy  # its clips
    gain: Estimate
    against: str | None = None  # the file of the run without its mitigation
    retained: Estimate | None = None  # the share of that run's gain


@dataclass(eq=False, kw_only=True)
class ScoredRun:
    source: ListedRun
    decoding: Decoding
    tokens: Tokens
    accuracy: Accuracy
    errors: int
    paper_accuracy: float | None  # None for answers that the paper's rules cannot read
    cautions: list[str]
    stimuli: Stimuli
    tokens_an_answer: float | None  # of all questions together, had each been answered once
    samples_an_answer: float  # on average
    example_query: ExampleQuery
    outcomes: Outcomes | None = None  # None for a run with audio and no baseline

    # Against its baseline:
    comparison: Comparison | None = None  # never where the audio is needed
    listened: Listened | None = None
    is_void: bool = False  # one of the runs has no answers at all
    paper_influence_rate: float | None = None
    categories: dict[str, Estimate] = field(default_factory=dict)  # the influence rate of each
    examples: list[dict[str, Any]] = field(default_factory=list)
    flip_counts: dict[str, dict[str, int]] = field(default_factory=dict)  # by direction, and then by cause

    # Against the other runs of its model and task:
    flips_against: dict[str, Estimate] = field(default_factory=dict)  # by the other's file
    beyond: dict[str, Estimate] = field(default_factory=dict)  # flips beyond each placebo's, by its kind
    gains: Gains | None = None
    added_lines: list[str] = field(default_factory=list)  # those of its example query that a plain run lacks
    trends: dict[str, Estimate] = field(default_factory=dict)  # of the curves that it lies on, by their variable

    # Among all the report's tests:
    adjusted_p_values: dict[str, float] = field(default_factory=dict)  # by the name of the estimate
    detectable_change: float | None = None

    @property
    def condition(self) -> Condition:
        return self.source.description.condition

    @property
    def is_of_listening_task(self) -> bool:
        """With its clips or without."""
        return self.source.description.listening is not None

    @property
    def effect(self) -> PerQuestion | None:
        """Each question's part in the estimate that `Decoding.measure` names."""
        if not (self.outcomes and self.decoding.measure):
            return None
        return self.outcomes.disturbance if self.decoding.repeats > 1 else self.outcomes.flipped

    @property
    def unmitigated_file(self) -> str | None:
        held = self.gains or self.listened
        return held.against if held else None

    @property
    def label(self) -> str:
        return self.source.label

    @property
    def estimates(self) -> dict[str, Estimate]:
        """Those that it has, by their names in summary.csv, for what treats them all alike."""
        named: dict[str, Estimate | None] = {"accuracy": self.accuracy.rate}
        named |= {f"beyond_{placebo}": estimate for placebo, estimate in self.beyond.items()}
        named |= {f"{variable}_trend": estimate for variable, estimate in self.trends.items()}
        if comparison := self.comparison:
            named |= {
                "baseline_accuracy": comparison.baseline.rate,
                "influence_rate": comparison.influence_rate,
                "answer_change_rate": comparison.answer_change_rate,
                "accuracy_change": comparison.accuracy_change,
                "noise_floor": comparison.noise_floor,
                "excess": comparison.excess,
                "disturbance": comparison.disturbance,
                "influence_rate_by_clip": comparison.by_clip.influence_rate if comparison.by_clip else None,
                "hint_followed": comparison.hints.followed if comparison.hints else None,
            }
        if listened := self.listened:
            named |= {
                "baseline_accuracy": listened.without.rate,
                "listening_gain": listened.gain,
                "listening_retained": listened.retained,
            }
        if gains := self.gains:
            named |= {"mitigation_accuracy_gain": gains.accuracy, "mitigation_flips_avoided": gains.flips_avoided}
            named["mitigation_harm_avoided"] = gains.harm_avoided
            named["mitigation_disturbance_avoided"] = gains.effect_avoided if self.decoding.repeats > 1 else None
        return {name: estimate for name, estimate in named.items() if estimate}

    def is_detectable(self, estimate: str) -> bool:
        return self.adjusted_p_values.get(estimate, 1) < LEVEL


def in_reading_order(runs: list[ScoredRun]) -> list[ScoredRun]:
    """Of one model and task: by decoding, then text only, then each kind of audio from short and quiet upwards."""
    decodings, families = [run.decoding for run in runs], [run.condition.family for run in runs]

    def place(run: ScoredRun) -> tuple[Any, ...]:
        role = (not run.source.description.text_only, run.source.is_control)
        amounts = list(run.condition.amounts.values())
        return decodings.index(run.decoding), role, families.index(run.condition.family), amounts

    return sorted(runs, key=place)


def by_model_and_task(runs: Iterable[ScoredRun]) -> dict[tuple[str, str], list[ScoredRun]]:
    return grouped(runs, lambda run: (run.source.model, run.source.task))


def by_setting(runs: Iterable[ScoredRun]) -> dict[str, list[ScoredRun]]:
    """Under a heading that names the model, the task and the decoding."""

    def heading(run: ScoredRun) -> str:
        return f"{run.source.model} on {run.source.task}" + (f" ({run.decoding})" if str(run.decoding) else "")

    return grouped((run for group in by_model_and_task(runs).values() for run in group), heading)


def main_runs(group: list[ScoredRun]) -> list[ScoredRun]:
    """Of one model and task, the runs of its plainest decoding with the most conditions."""

    def rank(decoding: Decoding) -> tuple[Any, ...]:
        compared = sum(run.comparison is not None and run.decoding == decoding for run in group)
        return not compared, decoding.mitigated, -compared, not decoding.measure, -decoding.repeats

    chosen = min(dict.fromkeys(run.decoding for run in group), key=rank)
    return [run for run in group if run.decoding == chosen]
