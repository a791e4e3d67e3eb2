"""Models by conditions: the one table that sums up a study. Runs of different decodings never share a row."""

from dataclasses import dataclass

from audio_interference.conditions.condition import Role
from audio_interference.reporting.escaping import MARK
from audio_interference.reporting.grouping import grouped
from audio_interference.reporting.ranking import plain_runs
from audio_interference.reporting.scored import Decoding, ScoredRun, by_model_and_task, main_runs
from audio_interference.scoring.estimates import Estimate, pooled


@dataclass(frozen=True)
class Entry:
    """One model under one condition, with a run for each task."""

    runs: list[ScoredRun]
    lacking: list[str]  # the tasks that other entries have

    def estimate(self, name: str) -> Estimate | None:
        known = [found for run in self.runs if (found := run.estimates.get(name))]
        return pooled(known) if len(known) == len(self.runs) else None

    @property
    def effect(self) -> Estimate | None:
        """For a model that samples without repeats, this is only the share of answers that differ."""
        return None if any(run.is_void for run in self.runs) else self.estimate(measure_of(self.runs[0]))

    @property
    def is_beyond_chance(self) -> bool:
        return any(map(is_beyond_chance, self.runs))

    @property
    def cautions(self) -> list[str]:
        found = [caution for run in self.runs for caution in run.cautions]
        return list(dict.fromkeys(found + [f"it lacks {task}" for task in self.lacking]))

    @property
    def marks(self) -> str:
        return ("*" if self.is_beyond_chance else "") + (MARK if self.cautions else "")


@dataclass(frozen=True)
class ModelRow:
    model: str
    decoding: Decoding
    entries: dict[str, Entry]  # by the condition's label

    @property
    def runs(self) -> list[ScoredRun]:
        return [run for entry in self.entries.values() for run in entry.runs]

    @property
    def name(self) -> str:
        is_plain = not (self.decoding.is_sampled or self.decoding.mitigated)
        return self.model if is_plain else f"{self.model} ({self.decoding})"

    def shared(self, name: str) -> Estimate | None:
        """Of what a task's conditions have in common, such as the baseline's accuracy."""
        tasks = grouped(self.runs, lambda run: run.source.task).values()
        return Entry([max(group, key=lambda run: run.accuracy.total) for group in tasks], []).estimate(name)


@dataclass(frozen=True)
class Overview:
    rows: list[ModelRow]  # in the order that the models were given
    conditions: list[str]  # placebos last
    tasks: list[str]


def measure_of(run: ScoredRun) -> str:
    return run.decoding.measure or "influence_rate"


def evidence_of(run: ScoredRun) -> str:
    """The estimate that tells the audio's effect from chance."""
    return "disturbance" if run.decoding.repeats > 1 else "excess"


def is_beyond_chance(run: ScoredRun) -> bool:
    name = evidence_of(run)
    return not run.is_void and run.is_detectable(name) and run.estimates[name].value > 0


def overview_of(runs: list[ScoredRun]) -> Overview:
    """A model that ran only with mitigations is shown with its first."""
    shown = plain_runs(runs)
    has_plain = {run.source.model for run in shown}
    others = (run for run in runs if run.comparison and run.source.model not in has_plain)
    shown += [run for group in by_model_and_task(others).values() for run in main_runs(group)]
    tasks = list(dict.fromkeys(run.source.task for run in shown))

    def entry(group: list[ScoredRun]) -> Entry:
        return Entry(group, [task for task in tasks if all(run.source.task != task for run in group)])

    rows = [
        ModelRow(model, decoding, {label: entry(each) for label, each in grouped(group, lambda run: run.label).items()})
        for (model, decoding), group in grouped(shown, lambda run: (run.source.model, run.decoding)).items()
    ]
    placebos_last = sorted(shown, key=lambda run: run.condition.role is Role.PLACEBO)
    return Overview(rows, list(dict.fromkeys(run.label for run in placebos_last)), tasks)
