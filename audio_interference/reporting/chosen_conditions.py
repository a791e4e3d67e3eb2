"""`report.py --conditions`: which conditions the tables for a paper show, and in what order."""

from collections.abc import Sequence
from contextlib import suppress

from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.conditions.mixture import parse_sound
from audio_interference.terminal.errors import UserError, suggest


def labels_of(names: Sequence[str], runs: list[ScoredRun], as_named: list[ScoredRun]) -> list[str]:
    """A name is a `condition` of summary.csv, any spelling of one, or else a `kind`. `as_named` is as reported."""
    heard = [(run, named) for run, named in zip(runs, as_named, strict=True) if run.comparison]
    labels = []
    for name in names:
        spelt = None
        with suppress(UserError):
            spelt = parse_sound(name)
        found = [
            named.label for run, named in heard if name in (run.source.condition, named.source.condition, named.label)
        ]
        found = found or [named.label for run, named in heard if run.condition == spelt]
        found = found or [named.label for run, named in heard if run.condition.family == name]
        if not found:
            known = dict.fromkeys(named.source.condition for _, named in heard)
            raise UserError(f"--conditions {name} is no condition with results here. {suggest(name, known)}")
        labels += found
    return list(dict.fromkeys(labels))
