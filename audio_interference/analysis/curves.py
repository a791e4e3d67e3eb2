"""The runs that lie on one curve: those that differ only in duration, level or temperature."""

from audio_interference.analysis.scored_run import ScoredRun

AMOUNTS = {"duration": "duration", "level": "dbfs"}  # each variable, and the name that conditions have for it
Curves = dict[str, dict[float, ScoredRun]]  # by name, each with its runs in the order of the variable


def curves(variable: str, runs: list[ScoredRun]) -> Curves:
    """Of one model and task. For an amount, the runs must also share their decoding."""
    found: Curves = {}
    for run in sorted(runs, key=lambda run: run.decoding.repeats):  # of two at one point, the later stays
        if variable in AMOUNTS:
            x, name = run.condition.amounts.get(AMOUNTS[variable]), run.condition.label_without(AMOUNTS[variable])
        else:
            x, name = None if run.decoding.mitigated else run.decoding.temperature, run.label
        if run.comparison and x is not None:
            found.setdefault(name, {})[x] = run
    return {name: dict(sorted(points.items())) for name, points in found.items() if len(points) > 1}
