"""Refusals and warnings about the three files that a user has named for one comparison."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

from audio_interference.comparing.comparability import doubts, obstacles, replays, shares_a_seed, unlike_settings
from audio_interference.conditions.condition import Role
from audio_interference.provenance.differences import describe_differences, what_makes_another_model
from audio_interference.results.description import PAPERS_CONDITIONS, RunDescription
from audio_interference.results.record import read_record
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.messages import warn


def describe_named_file(path: Path) -> RunDescription:
    """Users name their files freely, so only the paper's prefixes are taken to mean audio."""
    try:
        if record := read_record(path):
            return RunDescription.from_record(path, record)
    except UserError as error:
        warn(f"{error}. Its settings are not compared")
    prefix, underscore, _ = path.name.partition("_")
    return RunDescription.from_name(path, prefix if underscore and prefix in PAPERS_CONDITIONS else "")


def check_whole(description: RunDescription, rows: int, allow_partial: bool) -> list[str]:
    """The caution that remains where a part of a file was asked for."""
    if not (problem := description.unlike_its_record(rows)):
        return []
    if not allow_partial:
        raise UserError(
            f"{problem}. Copy it again, repeat the command that made it, or pass --allow_partial to score these rows"
        )
    return [problem]


def refuse_other_models(runs: Sequence[RunDescription]) -> None:
    """Two models differ with no audio at all. Files without records show nothing either way."""
    models = [(run.path, run.record.model) for run in runs if run.record]
    for (path, model), (other_path, other) in combinations(models, 2):
        if changed := what_makes_another_model(model, other):
            raise UserError(
                f"{path} and {other_path} are of different models: {describe_differences(changed, '{} against {}')}. "
                "Give runs of one model, or pass --allow_other_model to compare these"
            )


def cautions(
    run: RunDescription, baseline: RunDescription, control: RunDescription | None, per_sample: bool
) -> Iterator[str]:
    runs = [run, baseline, control] if control else [run, baseline]
    unlike = [(run, obstacles(run, baseline))]
    if control:
        unlike.append((control, unlike_settings(control, baseline)))
    for each, changed in unlike:
        if not (each.record and baseline.record) and each.mitigation.votes != baseline.mitigation.votes:
            changed = {"samples": (each.mitigation.votes, baseline.mitigation.votes)}
        if changed:
            named = describe_differences(changed, "{} against {}")
            yield f"{each.path} and {baseline.path} differ in more than the audio: {named}"

    if run.text_only and not baseline.text_only:
        yield "--input_path and --target_path look swapped: the input should have the audio, and the target none"
    elif not baseline.text_only:
        yield f"the target {baseline.path} has audio too, so this is not the influence rate against text alone"
    if run.condition.role is Role.NEEDED:
        yield "this audio is needed for its questions, so what it changes is listening, and not interference"
    yield from doubts(run, baseline, control)
    if len({each.path.resolve() for each in runs}) < len(runs):
        yield "the same file is given twice"
    if control is None:
        if not per_sample and any(each.temperature or each.mitigation.votes > 1 for each in runs):
            yield (
                "these runs are sampled, so some flips are chance. Add --control_path to measure how many, "
                "or make both runs with --repeats 4 and pass --per_sample"
            )
        return
    if not control.text_only:
        yield f"the control {control.path} has audio. It should be a second text-only run"
    if shares_a_seed(control, run, baseline):
        outcome = "it gives no noise floor" if replays(control, run, baseline) else "the floor misses batching's flips"
        yield f"the control shares --seed {control.seed} with another run, so {outcome}. Use another seed"
