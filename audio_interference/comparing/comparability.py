"""The one rule for which runs may be compared, and the doubts that remain where they may."""

from collections.abc import Iterator

from audio_interference.provenance.differences import Differences, between_runs
from audio_interference.provenance.doubts import mixtures
from audio_interference.results.description import RunDescription
from audio_interference.results.settings import OF_MITIGATION, PER_CELL


def obstacles(run: RunDescription, baseline: RunDescription) -> Differences:
    """What keeps `baseline` from being the run's baseline. It may lack the run's change to the prompt."""
    changed = unlike_settings(run, baseline)
    if not baseline.mitigation.name:
        changed = {name: values for name, values in changed.items() if name not in OF_MITIGATION}
    if not baseline.record and not set(baseline.mitigation.parts) <= set(run.mitigation.parts):
        changed["mitigation"] = run.mitigation, baseline.mitigation
    return changed


def unlike_settings(one: RunDescription, other: RunDescription) -> Differences:
    """What two records say differs, besides the audio and the seed. Nothing may, between a control and a baseline."""
    if not (one.record and other.record):
        return {}
    return {name: values for name, values in between_runs(one.record, other.record).items() if name not in PER_CELL}


def doubts(run: RunDescription, baseline: RunDescription, control: RunDescription | None) -> Iterator[str]:
    """Other causes of flips than the audio."""
    yield from mixtures([run, baseline, control] if control else [run, baseline])
    if run.temperature and baseline.record and run.seed != baseline.seed and not run.text_only:
        yield "the run with audio is sampled with another seed than its baseline, which adds flips"


def shares_a_seed(control: RunDescription, *others: RunDescription) -> bool:
    """Such a control agrees with them more than chance would."""
    return control.seed is not None and any(control.seed == other.seed for other in others)


def replays(control: RunDescription, *others: RunDescription) -> bool:
    """It samples with the very draws of another run, so what it would show of chance is wrong."""
    return bool(control.temperature) and shares_a_seed(control, *others)
