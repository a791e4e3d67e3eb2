"""Models by conditions: the one table that sums up a study. Runs of different decodings never share a row."""

from dataclasses import dataclass

from audio_interference.analysis.aggregates import Aggregate
from audio_interference.analysis.decoding import Decoding, Measure
from audio_interference.analysis.evidence import Evidence, is_beyond_chance
from audio_interference.analysis.grouping import by_model_and_task, grouped, main_runs, plain_runs
from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.conditions.condition import Role
from audio_interference.scoring.estimates import Estimate


@dataclass(frozen=True, eq=False, kw_only=True)
class Entry:
    """One model under one condition, with a run for each task."""

    runs: list[ScoredRun]
    estimates: dict[str, Estimate]  # the means of the runs' own
    is_beyond_chance: bool
    lacking: list[str]  # the tasks that other entries have

    @property
    def accuracy(self) -> Estimate | None:
        return self.estimates.get("accuracy")

    @property
    def effect(self) -> Estimate | None:
        """In the runs' measure."""
        return self.effect_in(self.runs[0].measure)

    def effect_in(self, common: Measure) -> Estimate | None:
        key = self.runs[0].measure_within(common).key
        return None if any(run.is_void for run in self.runs) else self.estimates.get(key)

    @property
    def excess(self) -> Estimate | None:
        """The part of that which chance does not explain."""
        return self.estimates.get(self.runs[0].measure.evidence)

    @property
    def missing(self) -> float:
        return max(run.missing for run in self.runs)


@dataclass(frozen=True, kw_only=True)
class ModelRow:
    model: str
    decoding: Decoding
    text_accuracy: Estimate | None
    noise_floor: Estimate | None  # in its measure
    entries: dict[str, Entry]  # by the condition's label

    @property
    def runs(self) -> list[ScoredRun]:
        return [run for entry in self.entries.values() for run in entry.runs]

    @property
    def name(self) -> str:
        is_plain = not (self.decoding.is_sampled or self.decoding.mitigated)
        shown = self.runs[0].source.shown_model
        return shown if is_plain else f"{shown} ({self.decoding})"


@dataclass(frozen=True)
class Overview:
    rows: list[ModelRow]  # in the order that the models were given
    conditions: list[str]  # irrelevant audio, then placebos, then hints
    tasks: list[str]


def overview_of(runs: list[ScoredRun], evidence: dict[ScoredRun, Evidence]) -> Overview:
    """A model that ran only with mitigations is shown with its first."""
    shown = plain_runs(runs)
    has_plain = {run.source.model for run in shown}
    others = (run for run in runs if run.comparison and run.source.model not in has_plain)
    shown += [run for group in by_model_and_task(others).values() for run in main_runs(group)]
    tasks = list(dict.fromkeys(run.source.task for run in shown))

    def entry(group: list[ScoredRun]) -> Entry:
        together = Aggregate.by_name(group)
        return Entry(
            runs=group,
            estimates={name: found for name in group[0].estimates if (found := together.estimate(name))},
            is_beyond_chance=is_beyond_chance(group, evidence),
            lacking=[task for task in tasks if all(run.source.task != task for run in group)],
        )

    rows = []
    for (model, decoding), group in grouped(shown, lambda run: (run.source.model, run.decoding)).items():
        entries = {label: entry(each) for label, each in grouped(group, lambda run: run.label).items()}
        together = Aggregate.by_name(run for each in entries.values() for run in each.runs)
        accuracy, floor = together.estimate("baseline_accuracy"), together.estimate(decoding.measure.floor)
        rows.append(
            ModelRow(model=model, decoding=decoding, text_accuracy=accuracy, noise_floor=floor, entries=entries)
        )
    in_order = sorted(shown, key=lambda run: (run.is_hint, run.condition.role is Role.PLACEBO))
    return Overview(rows, list(dict.fromkeys(run.label for run in in_order)), tasks)
