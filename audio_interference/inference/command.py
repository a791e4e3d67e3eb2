"""The command line of a model script."""

import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from audio_interference.engines.interface import Engine, Model
from audio_interference.engines.options import backend_options
from audio_interference.inference.earlier_sampling import sampled_as_before
from audio_interference.inference.flags import build_parser, read_settings, read_workers
from audio_interference.inference.loading import ChosenModel, check_engine, engine_on_demand
from audio_interference.inference.mitigating import stopping
from audio_interference.inference.planning import Run, open_materials, open_stimuli, plan_run
from audio_interference.inference.rechecking import SavedAnswers, contradiction, warn_of_unchecked_answers
from audio_interference.inference.requesting import build_request, try_mitigation
from audio_interference.inference.resuming import Saved, survey
from audio_interference.inference.runner import finish
from audio_interference.inference.scripts import Script
from audio_interference.inference.tally import Tally
from audio_interference.provenance.own_files import OwnFiles
from audio_interference.results.saved import record_of_answers
from audio_interference.storage.locking import exclusive
from audio_interference.terminal.errors import ModelUnavailableError, UserError
from audio_interference.terminal.exits import explain, refusing_exits, run_script
from audio_interference.terminal.messages import say


def main(model: Model) -> None:
    """Run the calling script's model with the flags on the command line."""
    module = sys.modules["__main__"]
    parser = build_parser(model, module.__doc__)
    options = parser.parse()
    if (options.task_id is None) == (options.listening is None):
        parser.error("give --task_id, or --listening in its place")
    if options.show_prompt:
        return run_script(lambda: _show_prompt(model, options))
    if not options.output_path:
        parser.error("the following arguments are required: --output_path")
    path = Path(getattr(module, "__file__", "interactive"))
    script = Script(path, path.read_bytes() if path.is_file() else b"", model, OwnFiles(path).look())
    run_script(lambda: _infer(script, options))


def read_run(script: Script, options: Namespace) -> tuple[ChosenModel, Run]:
    own = backend_options(script.model.backend, options.model_id, options)
    model = ChosenModel(script, options.model_id, read_workers(options), options.ignore_edits, own)
    check_engine(model)
    materials = open_materials(options.skip_bad_clips)
    settings = read_settings(options, script.model, materials)
    return model, plan_run(model, settings, options.output_path, materials)


@refusing_exits()
def _show_prompt(model: Model, options: Namespace) -> None:
    materials = open_materials(options.skip_bad_clips)
    settings = read_settings(options, model, materials)
    stimuli = open_stimuli(settings, materials)
    question = stimuli.questions[0]
    stimuli.prepare([question])
    audio = stimuli.clips.load(question) if stimuli.clips else None
    with stopping(settings.mitigation):
        request = build_request(settings, question, audio)
    print(model.backend.show_prompt(request, backend_options(model.backend, options.model_id, options)))


@refusing_exits()
def _infer(script: Script, options: Namespace) -> None:
    model, run = read_run(script, options)
    if earlier := record_of_answers(run.path):  # only a sweep counts deployments
        run = run.with_model(deployment=earlier.model.deployment)
        run = run if options.overwrite else sampled_as_before(run, [earlier])
    with engine_on_demand(model, run.record.model) as load_engine, stopping(run.settings.mitigation):

        def load_unless_hopeless() -> Engine:
            try_mitigation(run)
            return load_engine()

        with exclusive(run.path):
            saved = survey(run, options.overwrite, replace_any_file=options.overwrite)
            if options.overwrite and (saved.finished or saved.is_pilot):
                saved = Saved()
            if (saved.answered or saved.cut) and run.record.model.servers:
                run, saved = _rechecked(run, saved, load_engine, options.overwrite)
            _finish_aloud(run, saved, load_unless_hopeless)


def _finish_aloud(run: Run, saved: Saved, load_engine: Callable[[], Engine]) -> None:
    total, kept = len(run.stimuli.questions), len(saved.answered)
    if not saved.finished and (kept or saved.cut):
        of_them = f" {len(saved.cut):,} of them were cut at the lower token limit." if saved.cut else ""
        say(f"Resuming {run.path}: {total - kept:,} of {total:,} questions are left.{of_them}")
    with Tally(run.path.name, total, kept) as tally:
        finish(run, saved, load_engine, tally)
    outcome = f"{run.path} is already finished" if saved.finished else f"Wrote {run.path}"
    say(f"{outcome} ({total:,} questions).")
    tally.give_cautions()
    if tally.failed:
        raise UserError(
            f"{tally.failed:,} of {total:,} questions failed, and their rows in {run.path} "
            "have an `error`. The same command retries only those"
        )


def _rechecked(run: Run, saved: Saved, load_engine: Callable[[], Engine], overwrite: bool) -> tuple[Run, Saved]:
    assert saved.record
    model = run.record.model
    try:
        evidence = contradiction([SavedAnswers(run.path, saved.record, run)], load_engine(), run.guard.ignore_edits)
    except ModelUnavailableError as error:
        if not saved.finished:
            raise
        warn_of_unchecked_answers(model.id, explain(error))
        return run, saved
    if not evidence:
        return run.with_model(confirmed_servers=model.servers), saved
    if overwrite:
        return run, Saved()
    raise UserError(
        f"{model.id} is not the model that gave the answers in {run.path}: {evidence}. "
        "For another model, choose another output path, or pass --overwrite to replace them"
    )
