"""Carrying out a planned run: resume, save each answer, publish the result file."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from audio_interference.engines.interface import Engine, device_of
from audio_interference.inference.answering import answer
from audio_interference.inference.mitigating import is_a_mitigations_fault
from audio_interference.inference.planning import Run
from audio_interference.inference.recording import (
    Makers,
    brought_up_to_date,
    continued_record,
    rewrite_record,
)
from audio_interference.inference.resuming import Saved, kept_rows, survey
from audio_interference.inference.reusing import REUSED_FROM, EarlierAnswers
from audio_interference.inference.tally import Tally
from audio_interference.results.journal import Journal
from audio_interference.results.record import RunRecord, Timing
from audio_interference.storage.files import refuse_if_read_only
from audio_interference.storage.jsonl import Row
from audio_interference.storage.locking import exclusive
from audio_interference.terminal.errors import UserError, shorten

_HOPELESS = 100  # failures before the first answer


def execute(run: Run, load_engine: Callable[[], Engine], overwrite: bool, tally: Tally) -> None:
    """The engine is loaded only if a question is left."""
    with exclusive(run.path):
        finish(run, survey(run, overwrite), load_engine, tally)


def finish(run: Run, saved: Saved, load_engine: Callable[[], Engine], tally: Tally) -> None:
    """As `execute`, for a caller that holds the lock and has decided what is kept."""
    questions = run.stimuli.questions
    if saved.finished and saved.record:
        guards = run.guard, run.mitigation_guard
        rewrite_record(run.path, brought_up_to_date(run.path, saved.record, run.record.model, *guards))
        return
    remaining = [question for question in questions if question.id not in saved.answered]
    refuse_if_read_only(run.path)
    run.stimuli.prepare(remaining)
    engine = load_engine() if remaining else None  # first, so that a failed load replaces nothing

    earlier, started = EarlierAnswers(run, device_of(engine)), time.monotonic()
    rows = answer(run, remaining, engine, earlier) if engine else iter(())
    if saved.cut:
        rows = chain(_up_to_an_answer(rows, run, saved), rows)
    record = continued_record(run, saved, device_of(engine))
    record = replace(record, model=replace(record.model, code=earlier.code | record.model.code))
    tally.begin(run.path)
    journal = Journal(run.path, record, map(tally.kept, kept_rows(run, saved)))
    makers, asked, failed = Makers(run, engine), 0, 0

    def timed() -> RunRecord:
        return replace(record, timing=record.timing + Timing(time.monotonic() - started, asked)) if asked else record

    try:
        for row in rows:
            journal.replace_record(record := makers.of(row, record))
            journal.append(row)
            failed += "error" in row
            asked += "error" not in row and REUSED_FROM not in row
            tally.add(row)
            if failed == len(journal) == _HOPELESS < len(questions) and not is_a_mitigations_fault(row):
                raise UserError(
                    f"the first {_HOPELESS} questions all failed. Mend the cause: {shorten(row['error'], 400)}"
                )
        journal.publish((question.id for question in questions), timed())
    except BaseException as stop:
        stop.add_note(
            f"{len(journal) - failed:,} of {len(questions):,} answers are saved, and the same command continues."
        )
        with suppress(OSError):  # the disk may be full
            journal.replace_record(timed())
        raise
    finally:
        journal.close()


def _up_to_an_answer(rows: Iterator[Row], run: Run, saved: Saved) -> list[Row]:
    """A limit cannot be lowered again, so nothing is replaced until the model is seen to take the new one."""
    first, failed = [], 0
    for row in rows:
        first.append(row)
        if "error" not in row:
            break
        failed += row["id"] in saved.cut
        if failed == min(len(saved.cut), _HOPELESS):
            raise UserError(
                f"with the higher token limit, the cut questions fail: {shorten(row['error'], 400)}. "
                f"{run.path} is unchanged. Mend the cause, or raise --max_tokens by less"
            )
    return first
