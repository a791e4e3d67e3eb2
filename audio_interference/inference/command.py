"""The command line of a model script."""

import sys
from argparse import Namespace
from pathlib import Path

from audio_interference.errors import UserError
from audio_interference.inference.flags import build_parser
from audio_interference.inference.interface import Model
from audio_interference.inference.loading import check_engine, engine_on_demand
from audio_interference.inference.planning import first_request, plan_run
from audio_interference.inference.runner import execute
from audio_interference.inference.scripts import Script
from audio_interference.terminal import run_script


def main(model: Model) -> None:
    """Run the calling script's model with the flags on the command line."""
    module = sys.modules["__main__"]
    parser = build_parser(model, module.__doc__)
    options = parser.parse()
    if options.show_prompt:
        return run_script(lambda: print(model.backend.show_prompt(first_request(options), options)))
    if not options.output_path:
        parser.error("the following arguments are required: --output_path")
    path = Path(getattr(module, "__file__", "interactive"))
    run_script(lambda: _infer(Script(path, path.read_bytes() if path.is_file() else b"", model), options))


def _infer(script: Script, options: Namespace) -> None:
    check_engine(script, options)
    run = plan_run(script, options)
    with engine_on_demand(script, options, run.record) as load_engine:
        failed = execute(run, load_engine, options.overwrite, redo_finished=options.overwrite)
    if failed:
        raise UserError(
            f"{failed:,} of {len(run.stimuli.questions):,} questions failed, and their rows in {run.path} "
            "have an `error`. The same command retries only those"
        )
