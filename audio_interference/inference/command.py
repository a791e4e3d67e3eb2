"""The command line of a model script."""

import sys
from argparse import Namespace
from pathlib import Path

from audio_interference.conditions.materials import Materials
from audio_interference.engines.interface import Engine, Model
from audio_interference.inference.flags import build_parser, read_settings, read_workers
from audio_interference.inference.loading import ChosenModel, check_engine, engine_on_demand
from audio_interference.inference.mitigating import stopping
from audio_interference.inference.planning import Run, open_stimuli, plan_run
from audio_interference.inference.requesting import build_request, try_mitigation
from audio_interference.inference.runner import execute
from audio_interference.inference.scripts import Script
from audio_interference.terminal import run_script
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.exits import refusing_exits


def main(model: Model) -> None:
    """Run the calling script's model with the flags on the command line."""
    module = sys.modules["__main__"]
    parser = build_parser(model, module.__doc__)
    options = parser.parse()
    if (options.task_id is None) == (options.listening_task is None):
        parser.error("give --task_id, or --listening in its place")
    if options.show_prompt:
        return run_script(lambda: _show_prompt(model, options))
    if not options.output_path:
        parser.error("the following arguments are required: --output_path")
    path = Path(getattr(module, "__file__", "interactive"))
    run_script(lambda: _infer(Script(path, path.read_bytes() if path.is_file() else b"", model), options))


def read_run(script: Script, options: Namespace) -> tuple[ChosenModel, Run]:
    model = ChosenModel(script, options.model_id, read_workers(options), options.ignore_edits, options)
    model.watch_code()
    check_engine(model)
    materials = Materials(options.skip_bad_clips)
    return model, plan_run(model, read_settings(options, materials), options.output_path, materials)


@refusing_exits()
def _show_prompt(model: Model, options: Namespace) -> None:
    materials = Materials(options.skip_bad_clips)
    settings = read_settings(options, materials)
    stimuli = open_stimuli(settings, materials)
    question = stimuli.questions[0]
    stimuli.prepare([question])
    audio = stimuli.clips.load(question) if stimuli.clips else None
    with stopping(settings.mitigation):
        print(model.backend.show_prompt(build_request(settings, question, audio), options))


@refusing_exits()
def _infer(script: Script, options: Namespace) -> None:
    model, run = read_run(script, options)
    with engine_on_demand(model, run.record.model) as load_engine, stopping(run.settings.mitigation):

        def load_unless_hopeless() -> Engine:
            try_mitigation(run)
            return load_engine()

        failed = execute(run, load_unless_hopeless, options.overwrite, redo_finished=options.overwrite)
    if failed:
        raise UserError(
            f"{failed:,} of {len(run.stimuli.questions):,} questions failed, and their rows in {run.path} "
            "have an `error`. The same command retries only those"
        )
