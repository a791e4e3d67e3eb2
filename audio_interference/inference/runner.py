"""Carrying out a planned run: resume, save each answer, publish the result file."""

from collections.abc import Callable
from contextlib import closing

from audio_interference.errors import UserError, shorten
from audio_interference.inference.answering import answer
from audio_interference.inference.interface import Engine
from audio_interference.inference.planning import Run
from audio_interference.inference.resuming import Saved, continued_record, kept_rows, survey, warn_of_edits
from audio_interference.locking import exclusive
from audio_interference.results.journal import Journal
from audio_interference.terminal import progress, say, warn

_FAILURES_SHOWN = 3
_HOPELESS = 100  # failures before the first answer


def execute(run: Run, load_engine: Callable[[], Engine], overwrite: bool, redo_finished: bool = False) -> int:
    """Return the number of questions that failed. The engine is loaded only if there is work for it."""
    with exclusive(run.path):
        saved = survey(run, overwrite)
        if saved.finished and redo_finished:
            saved = Saved()
        warn_of_edits(run, saved)
        questions = run.stimuli.questions
        if saved.finished:
            say(f"{run.path} is already finished ({len(questions):,} questions).")
            return 0
        remaining = [question for question in questions if question.id not in saved.answered]
        if saved.answered:
            say(f"Resuming {run.path}: {len(remaining):,} of {len(questions):,} questions are left.")
        engine = load_engine() if remaining else None  # first, so that a failed load replaces nothing

        failed = 0
        journal = Journal(run.path, continued_record(run, saved), kept_rows(run, saved))
        try:
            with closing(journal), progress(run.path.name, len(questions), "questions", len(journal)) as bar:
                for row in answer(run, remaining, engine) if engine else ():
                    journal.append(row)
                    bar.update()
                    if "error" in row and (failed := failed + 1) <= _FAILURES_SHOWN:
                        warn(f"question {row['id']} failed: {shorten(row['error'], 400)}")
                    if failed == len(journal) == _HOPELESS < len(questions):
                        raise UserError(
                            f"the first {failed} questions all failed. Mend the cause: {shorten(row['error'], 400)}"
                        )
            journal.publish(question.id for question in questions)
        except BaseException as stop:
            answered = len(journal) - failed
            stop.add_note(f"{answered:,} of {len(questions):,} answers are saved, and the same command continues.")
            raise
    say(f"Wrote {run.path} ({len(questions):,} questions).")
    return failed
