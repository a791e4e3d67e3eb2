"""The one rule for which runs may be compared, and the doubts that remain where they may."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from audio_interference.results.code import edited_files, names_its_files
from audio_interference.results.description import RunDescription
from audio_interference.results.differences import Differences, differences
from audio_interference.results.revisions import agree, prove_sameness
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
    mine, theirs = (
        {name: value for name, value in record.by_name.items() if name not in PER_CELL}
        for record in (one.record, other.record)
    )
    return differences(mine, theirs)


def doubts(run: RunDescription, baseline: RunDescription, control: RunDescription | None) -> Iterator[str]:
    """Other causes of flips than the audio."""
    yield from mixtures([run, baseline, control] if control else [run, baseline])
    if run.temperature and baseline.record and run.seed != baseline.seed and not run.text_only:
        yield "the run with audio is sampled with another seed than its baseline, which adds flips"


def mixtures(runs: Sequence[RunDescription]) -> Iterator[str]:
    """Signs that more than one model made the rows of these runs, or of this one."""
    models = [run.record.model for run in runs if run.record]
    when = "during this run" if len(runs) == 1 else "during or between these runs"
    for script in dict.fromkeys(model.script for model in models):
        for file in edited_files(model.code for model in models if model.script == script):
            yield f"{file} was edited {when}, which may have changed answers"
    yield from edited_mitigations(runs)
    if any(len(model.code) > 1 for model in models) and not all(names_its_files(model.code) for model in models):
        yield "a record is too old to show that the modules that the script imports stayed the same"
    revisions = dict.fromkeys(str(model.settings.get("model_revision")) for model in models)
    if any(agree(one, other) and not prove_sameness(one, other) for one, other in combinations(revisions, 2)):
        yield "a record is too old to show that the weights stayed the same"
    if len(servers := dict.fromkeys(server for model in models for server in model.servers)) > 1:
        yield f"the server changed {when} ({', '.join(servers)}), so the model may have too"


def edited_mitigations(runs: Sequence[RunDescription]) -> Iterator[str]:
    when = "during this run" if len(runs) == 1 else "during or between these runs"
    for name in dict.fromkeys(run.mitigation.name for run in runs):
        codes = [run.record.mitigation_code for run in runs if run.record and run.mitigation.name == name]
        for file in edited_files(codes, f"the mitigation {name}"):
            yield f"{file} was edited {when}, which may have changed answers"


def shares_a_seed(control: RunDescription, *others: RunDescription) -> bool:
    """Such a control agrees with them more than chance would."""
    return control.seed is not None and any(control.seed == other.seed for other in others)
