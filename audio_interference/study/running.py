"""Running what is left of a study."""

from contextlib import suppress

from audio_interference.inference.recording import brought_up_to_date, rewrite_record
from audio_interference.results.manifest import read_manifest
from audio_interference.results.record import read_record
from audio_interference.storage.locking import exclusive, remove_stale_lock
from audio_interference.study.flags import Study
from audio_interference.study.model_process import run_model
from audio_interference.study.plan import ModelPlan, Plan
from audio_interference.study.planning import mitigation_guard_for, why_not_todays
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.messages import say, warn

_TRIALS = 4  # questions whose clips are prepared before a model loads, to show that they can be


def run_study(study: Study, plan: Plan) -> None:
    """A model that fails gets its `failure`."""
    for each in plan.usable:
        _update_records(study, each)
    say(plan.describe())
    with_work = [each for each in plan.usable if each.unfinished]
    try:
        for run in (run for each in with_work for run in each.unfinished):
            run.stimuli.prepare(run.stimuli.questions[:_TRIALS])  # the rest while the model runs
        for each in with_work:
            each.failure = run_model(each, study.overwrite)
            if each.failure:
                warn(f"{each.folder.name} failed: {each.failure}")
    except KeyboardInterrupt as stop:
        stop.add_note("Every answer so far is saved, and the same command continues.")
        raise
    finally:
        for cell in plan.cells:  # a finished cell is never locked again, so its lock file would stay for good
            remove_stale_lock(study.output_dir / cell.file)


def _update_records(study: Study, own: ModelPlan) -> None:
    """Of all the model's finished runs, so that --ignore_edits is needed once."""
    to_replace = {study.output_dir / file for file in read_manifest(study.output_dir).to_replace}
    for path in own.earlier.keys() - to_replace:
        with suppress(UserError), exclusive(path, patience=0):  # a sweep beside this one may be at work on it
            if (record := read_record(path)) and not why_not_todays(study, own, record):
                guards = own.model.guard, mitigation_guard_for(study, own, record)
                rewrite_record(path, brought_up_to_date(path, record, own.today, *guards))
