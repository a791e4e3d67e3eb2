"""Giving each run with audio the baseline and the control that fit it best."""

from dataclasses import replace
from functools import partial

from audio_interference.analysis.listed_run import ListedRun
from audio_interference.comparing.comparability import obstacles, shares_a_seed, unlike_settings
from audio_interference.conditions.condition import CONTROL, TEXT_ONLY


def with_baselines(runs: list[ListedRun]) -> list[ListedRun]:
    text_runs = [run for run in runs if run.description.text_only]
    baselines, controls = {}, {}
    for run in runs:
        if run.description.text_only:
            continue
        fitting = [other for other in text_runs if _may_serve(run, other)]
        fitting.sort(key=partial(_likeness, run), reverse=True)
        if baseline := next((other for other in fitting if not other.is_control), None):
            baselines[run] = baseline
            controls[run] = next((other for other in fitting if _may_control(other, run, baseline)), None)
    linked = {run: run for run in runs}
    for run in text_runs:
        if run in controls.values() and run not in baselines.values():
            linked[run] = replace(run, condition=CONTROL)
    for run, baseline in baselines.items():
        control = controls[run]
        linked[run] = replace(run, baseline=baseline, control=linked[control] if control else None)
    return list(linked.values())


def _may_serve(run: ListedRun, other: ListedRun) -> bool:
    if (run.model, run.task) != (other.model, other.task):
        return False
    mine, theirs = run.description, other.description
    # Without records, only a shared folder says that two runs had the same settings.
    vouched_for = (mine.record and theirs.record) or mine.path.parent == theirs.path.parent
    return bool(vouched_for) and not obstacles(mine, theirs)


def _likeness(run: ListedRun, other: ListedRun) -> tuple[int, ...]:
    """The most telling sign first."""
    mine, theirs = run.description, other.description
    return (
        -len(set(mine.mitigation.parts) ^ set(theirs.mitigation.parts)),
        mine.questions_digest == theirs.questions_digest,
        not (mine.record and theirs.record) or mine.record.question_count <= theirs.record.question_count,
        mine.seed == theirs.seed,
        mine.path.parent == theirs.path.parent,
        other.condition == str(TEXT_ONLY),
    )


def _may_control(control: ListedRun, run: ListedRun, baseline: ListedRun) -> bool:
    if control is baseline or unlike_settings(control.description, baseline.description):
        return False
    if not control.description.record:
        return control.is_control
    return not shares_a_seed(control.description, run.description, baseline.description)
