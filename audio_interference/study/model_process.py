"""Running one model's cells in a process of its own, which frees the GPU when it ends and fails alone."""

import io
import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, suppress
from itertools import groupby
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple, cast

from audio_interference.conditions.materials import Stimuli
from audio_interference.engines.patching import PatchError
from audio_interference.inference.loading import ChosenModel, engine_on_demand
from audio_interference.inference.mitigating import stopping
from audio_interference.inference.planning import Run
from audio_interference.inference.requesting import try_mitigation
from audio_interference.inference.runner import execute
from audio_interference.inference.script_process import ScriptError
from audio_interference.inference.scripts import USUAL_IMPORT_PATH
from audio_interference.inference.tally import Tally
from audio_interference.requests.mitigations import Mitigation
from audio_interference.study.plan import ModelPlan
from audio_interference.tasks.question import Question
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.exits import explain, refusing_exits, unwind_on_sigterm
from audio_interference.terminal.messages import say, warn
from audio_interference.terminal.processes import follow_parent

_SECONDS_TO_STOP = 20
_CLIPS_AT_ONCE = 64
_SECONDS_TO_TAKE_OVER = 0.25  # for a process that waits for the speech cache's lock


class _Begun(NamedTuple):
    """What the model's process says before each cell."""

    path: Path
    problems: list[str]  # so far


def run_model(own: ModelPlan, overwrite: bool) -> str | None:
    """Return what went wrong, or None. A patch may take the model down with it, which is then loaded again."""
    runs = own.unfinished
    problems: list[str] = []
    while runs:
        begun: list[_Begun] = []
        problem, has_ended = _run_in_a_process(own, runs, overwrite, begun)
        last = next((run for run in runs if begun and run.path == begun[-1].path), None)
        if has_ended or not last or not _mitigation(last).patch:
            return " ".join([*problems, *filter(None, [problem])]) or None
        problems += [*begun[-1].problems, f"With {_mitigation(last).name}: {problem}"]
        warn(f"{problems[-1]} Its cells are left out")
        done = {each.path for each in begun}
        runs = [run for run in runs if run.path not in done and _mitigation(run) != _mitigation(last)]
    return " ".join(problems)


def _run_in_a_process(own: ModelPlan, runs: list[Run], overwrite: bool, begun: list[_Begun]) -> tuple[str | None, bool]:
    """What went wrong, and whether it got to the end."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_work, args=(theirs, USUAL_IMPORT_PATH))
    process.start()
    theirs.close()

    def receive(seconds: float | None) -> tuple[str | None, bool] | None:
        while ours.poll(seconds):
            if not isinstance(message := ours.recv(), _Begun):
                return cast(tuple[str | None, bool], message)
            begun.append(message)
        return None

    try:
        questions = sum(own.questions_left[run.path] for run in runs)
        ours.send((own.model, runs, overwrite, Tally(own.folder.name, questions)))
        outcome = None
        for stimuli, questions_to_speak in _unprepared(runs):
            if outcome := receive(_SECONDS_TO_TAKE_OVER):
                break
            # The model's process makes what it finds missing, and tells of faults.
            with redirect_stderr(io.StringIO()), suppress(UserError, OSError):
                stimuli.prepare(questions_to_speak)
        outcome = outcome or receive(None)
        assert outcome
        process.join(_SECONDS_TO_STOP)
        return outcome
    except (EOFError, ConnectionError):
        process.join(_SECONDS_TO_STOP)
        return f"its process died with exit code {process.exitcode}, perhaps for lack of memory.", False
    finally:
        process.terminate()
        process.join(_SECONDS_TO_STOP)
        process.kill()
        process.join()


def _unprepared(runs: list[Run]) -> Iterator[tuple[Stimuli, list[Question]]]:
    """The speech that can be made while the model runs its other cells, a little at a time."""
    for stimuli in (run.stimuli for run in runs):
        for start in () if stimuli.is_prepared else range(0, len(stimuli.questions), _CLIPS_AT_ONCE):
            yield stimuli, stimuli.questions[start : start + _CLIPS_AT_ONCE]


def _work(connection: Connection, import_path: list[str]) -> None:
    sys.path[:] = import_path  # without what the sweep's other scripts have added
    follow_parent()
    unwind_on_sigterm()
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # standard output is for the sweep's findings
    try:
        model, runs, overwrite, tally = connection.recv()
        with refusing_exits():
            outcome = _execute_all(model, runs, overwrite, tally, connection.send), True
    except KeyboardInterrupt:
        sys.exit(1)
    except Exception as error:
        outcome = explain(error), False
    connection.send(outcome)


def _execute_all(
    model: ChosenModel, runs: list[Run], overwrite: bool, tally: Tally, tell: Callable[[_Begun], None]
) -> str | None:
    """A mitigation that fails stops only its own cells, and is named before the model loads."""
    broken: dict[str, str] = {}

    def give_up(mitigation: Mitigation, error: UserError) -> None:
        broken[mitigation.name] = explain(error)
        warn(f"{broken[mitigation.name]} Its cells are left out")

    def problems() -> list[str]:
        errors = [f"{tally.failed:,} questions have an `error` in their rows."] if tally.failed else []
        return [*broken.values(), *errors]

    for mitigation, group in groupby(runs, _mitigation):
        with stopping(mitigation):
            try:
                for run in group if mitigation.name not in broken else ():
                    try_mitigation(run)
            except ScriptError as error:
                give_up(mitigation, error)
    unprepared = {id(run.stimuli) for run in runs if not run.stimuli.is_prepared}
    planned = runs[0].record.model
    runs = [run for run in runs if _mitigation(run).name not in broken]
    # Speech is still being made, and a fix reuses the answers of the run without it.
    runs.sort(key=lambda run: (id(run.stimuli) in unprepared, bool(_mitigation(run).name)))
    with engine_on_demand(model, planned) as load_engine, tally:
        for mitigation, group in groupby(runs, _mitigation):
            with stopping(mitigation):
                try:
                    for run in group if mitigation.name not in broken else ():
                        if mitigation.patch:
                            load_engine()  # first, since a model that does not load is no fault of a patch
                        tell(_Begun(run.path, problems()))
                        execute(run, load_engine, overwrite, tally)
                except PatchError as error:
                    give_up(mitigation, UserError(str(error)))  # without the note on how to continue
    if tally.reused:
        say(f"{tally.reused:,} answers were reused, since their requests had been asked before.")
    tally.give_cautions()
    return " ".join(problems()) or None


def _mitigation(run: Run) -> Mitigation:
    return run.settings.mitigation
