"""Running one model's cells in a process of its own, which frees the GPU when it ends and fails alone."""

import multiprocessing
import os
import sys
from multiprocessing.connection import Connection

from audio_interference.inference.loading import ChosenModel, engine_on_demand
from audio_interference.inference.planning import Run
from audio_interference.inference.runner import execute
from audio_interference.inference.scripts import USUAL_IMPORT_PATH
from audio_interference.terminal import explain, say, unwind_on_sigterm
from audio_interference.terminal.exits import refusing_exits
from audio_interference.terminal.processes import follow_parent

_SECONDS_TO_STOP = 20


def run_model(model: ChosenModel, runs: list[Run], overwrite: bool) -> str | None:
    """Return what went wrong, or None."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_work, args=(theirs, USUAL_IMPORT_PATH))
    process.start()
    theirs.close()
    try:
        ours.send((model, runs, overwrite))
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


def _work(connection: Connection, import_path: list[str]) -> None:
    sys.path[:] = import_path  # without what the sweep's other scripts have added
    follow_parent()
    unwind_on_sigterm()
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # standard output is for the sweep's table
    problem = None
    try:
        model, runs, overwrite = connection.recv()
        model.watch_code()
        failed = 0
        with refusing_exits(), engine_on_demand(model, runs[0].record.model) as load_engine:
            for number, run in enumerate(runs, 1):
                say(f"Cell {number} of {len(runs)} for {model.id}")
                failed += execute(run, load_engine, overwrite)
        if failed:
            problem = f"{failed:,} questions have an `error` in their rows."
    except KeyboardInterrupt:
        sys.exit(1)
    except Exception as error:
        problem = explain(error)
    connection.send(problem)
