"""Whether each model is shown to listen. A deaf one would look the most robust of all."""

from dataclasses import dataclass, replace

from audio_interference.analysis.aggregates import pooled
from audio_interference.analysis.grouping import by_model_and_task, grouped, main_runs
from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.scoring.estimates import Estimate


@dataclass(frozen=True)
class Listener:
    runs: list[ScoredRun]  # one for each listening task
    gain: Estimate

    @property
    def may_be_deaf(self) -> bool:
        return not self.gain.is_above_zero


def listeners_among(runs: list[ScoredRun]) -> dict[str, Listener]:
    """By name, the models that were checked."""
    tasks = by_model_and_task(run for run in runs if run.listened and not run.decoding.mitigated).values()
    models = grouped((run for task in tasks for run in main_runs(task)), lambda run: run.source.model)
    listeners = {}
    for model, group in models.items():
        if gain := pooled([run.estimates["listening_gain"] for run in group]):
            listeners[model] = Listener(group, gain)
    return listeners


def with_deaf_models_marked(runs: list[ScoredRun]) -> list[ScoredRun]:
    deaf = {model for model, listener in listeners_among(runs).items() if listener.may_be_deaf}
    return [replace(run, source=replace(run.source, may_be_deaf=run.source.model in deaf)) for run in runs]
