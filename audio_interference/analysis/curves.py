"""The runs that lie on one curve: those that differ only in temperature, or in one number of their sound."""

from audio_interference.analysis.scored_run import ScoredRun

# Each variable with a trend, and the name that conditions have for it.
AMOUNTS = {"duration": "duration", "level": "dbfs"}
TEMPERATURE = "temperature"
Curves = dict[str, dict[float, ScoredRun]]  # by name, each with its runs in the order of the variable


def variables_of(runs: list[ScoredRun]) -> list[str]:
    others = (name for run in runs for name in run.condition.amounts if name not in AMOUNTS.values())
    return list(dict.fromkeys([*AMOUNTS, TEMPERATURE, *others]))


def curves(variable: str, runs: list[ScoredRun]) -> Curves:
    """Of one model and task. For an amount, the runs must also share their decoding."""
    found: Curves = {}
    for run in sorted(runs, key=lambda run: run.decoding.repeats):  # of two at one point, the later stays
        if variable == TEMPERATURE:
            x, name = None if run.decoding.mitigated else run.decoding.temperature, run.label
        else:
            amount = AMOUNTS.get(variable, variable)
            x, name = run.condition.amounts.get(amount), run.condition.label_without(amount)
        if run.comparison and x is not None:
            found.setdefault(name, {})[x] = run
    return {name: dict(sorted(points.items())) for name, points in found.items() if len(points) > 1}
