"""Running one model's cells in a process of its own, which frees the GPU when it ends and fails alone."""

import io
import multiprocessing
import os
import sys
from contextlib import redirect_stderr, suppress
from itertools import groupby
from multiprocessing.connection import Connection

from audio_interference.inference.loading import ChosenModel, engine_on_demand
from audio_interference.inference.mitigating import stopping
from audio_interference.inference.script_process import ScriptError
from audio_interference.inference.planning import Run
from audio_interference.inference.requesting import try_mitigation
from audio_interference.inference.runner import execute
from audio_interference.inference.scripts import USUAL_IMPORT_PATH
from audio_interference.inference.tally import Tally
from audio_interference.requests.mitigations import Mitigation
from audio_interference.study.plan import ModelPlan
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.exits import explain, refusing_exits, unwind_on_sigterm
from audio_interference.terminal.messages import say, warn
from audio_interference.terminal.processes import follow_parent

_SECONDS_TO_STOP = 20
_CLIPS_AT_ONCE = 64
_SECONDS_TO_TAKE_OVER = 0.25  # for a process that waits for the speech cache's lock


def run_model(own: ModelPlan, overwrite: bool) -> str | None:
    """Return what went wrong, or None."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_work, args=(theirs, USUAL_IMPORT_PATH))
    process.start()
    theirs.close()
    try:
        ours.send((own.model, own.unfinished, overwrite, Tally(own.folder.name, own.questions_left)))
        _prepare_meanwhile(own.unfinished, ours)
        problem: str | None = ours.recv()
        process.join(_SECONDS_TO_STOP)
        return problem
    except (EOFError, ConnectionError):
        process.join(_SECONDS_TO_STOP)
        return f"its process died with exit code {process.exitcode}, perhaps for lack of memory."
    finally:
        process.terminate()
        process.join(_SECONDS_TO_STOP)
        process.kill()
        process.join()


def _prepare_meanwhile(runs: list[Run], connection: Connection) -> None:
    """Make speech until the model's process reports. That process makes what it finds missing, and tells of faults."""
    with redirect_stderr(io.StringIO()), suppress(UserError, OSError):
        for stimuli in (run.stimuli for run in runs):
            for start in () if stimuli.is_prepared else range(0, len(stimuli.questions), _CLIPS_AT_ONCE):
                if connection.poll(_SECONDS_TO_TAKE_OVER):
                    return
                stimuli.prepare(stimuli.questions[start : start + _CLIPS_AT_ONCE])


def _work(connection: Connection, import_path: list[str]) -> None:
    sys.path[:] = import_path  # without what the sweep's other scripts have added
    follow_parent()
    unwind_on_sigterm()
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # standard output is for the sweep's findings
    problem = None
    try:
        model, runs, overwrite, tally = connection.recv()
        with refusing_exits():
            problem = _execute_all(model, runs, overwrite, tally)
    except KeyboardInterrupt:
        sys.exit(1)
    except Exception as error:
        problem = explain(error)
    connection.send(problem)


def _execute_all(model: ChosenModel, runs: list[Run], overwrite: bool, tally: Tally) -> str | None:
    """A mitigation that fails stops only its own cells, and is named before the model loads."""
    broken: dict[str, str] = {}
    for mitigation, group in groupby(runs, _mitigation):
        with stopping(mitigation):
            try:
                for run in group if mitigation.name not in broken else ():
                    try_mitigation(run)
            except ScriptError as error:
                broken[mitigation.name] = explain(error)
                warn(f"{broken[mitigation.name]} Its cells are left out")
    unprepared = {id(run.stimuli) for run in runs if not run.stimuli.is_prepared}
    planned = runs[0].record.model
    runs = [run for run in runs if _mitigation(run).name not in broken]
    # Speech is still being made, and a fix reuses the answers of the run without it.
    runs.sort(key=lambda run: (id(run.stimuli) in unprepared, bool(_mitigation(run).name)))
    with engine_on_demand(model, planned) as load_engine, tally:
        for mitigation, group in groupby(runs, _mitigation):
            with stopping(mitigation):
                for run in group:
                    execute(run, load_engine, overwrite, tally)
    if tally.reused:
        say(f"{tally.reused:,} answers were reused, since their requests had been asked before.")
    tally.give_cautions()
    errors = [f"{tally.failed:,} questions have an `error` in their rows."] if tally.failed else []
    return " ".join([*broken.values(), *errors]) or None


def _mitigation(run: Run) -> Mitigation:
    return run.settings.mitigation
