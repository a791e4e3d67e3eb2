"""Carrying out a planned run: resume, save each answer, publish the result file."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from audio_interference.engines.interface import Engine, device_of
from audio_interference.inference.answering import answer
from audio_interference.inference.planning import Run
from audio_interference.inference.recording import (
    Makers,
    brought_up_to_date,
    continued_record,
    rewrite_record,
)
from audio_interference.inference.resuming import Saved, kept_rows, survey
from audio_interference.results.journal import Journal
from audio_interference.results.record import RunRecord, Timing
from audio_interference.storage.jsonl import Row
from audio_interference.storage.locking import exclusive
from audio_interference.terminal.errors import UserError, shorten
from audio_interference.terminal.messages import progress, say, warn

_FAILURES_SHOWN = 3
_HOPELESS = 100  # failures before the first answer
_MOST_CUT = 0.05


@dataclass
class _Tally:
    failed: int = 0
    responses: int = 0
    cut: int = 0  # responses that reached the token limit

    def count(self, row: Row) -> Row:
        if row.get("error"):
            self.failed += 1
            return row
        reasons = row.get("finish_reason")
        for reason in reasons if isinstance(reasons, list) else [reasons]:
            self.responses += 1
            self.cut += reason == "length"
        return row


def execute(run: Run, load_engine: Callable[[], Engine], overwrite: bool) -> int:
    """Return the number of questions that failed. The engine is loaded only if there is work for it."""
    with exclusive(run.path):
        return finish(run, survey(run, overwrite), load_engine)


def finish(run: Run, saved: Saved, load_engine: Callable[[], Engine]) -> int:
    """As `execute`, for a caller that holds the lock and has decided what is kept."""
    questions = run.stimuli.questions
    if saved.finished and saved.record:
        guards = run.guard, run.mitigation_guard
        rewrite_record(run.path, brought_up_to_date(run.path, saved.record, run.record.model, *guards))
        say(f"{run.path} is already finished ({len(questions):,} questions).")
        return 0
    remaining = [question for question in questions if question.id not in saved.answered]
    if saved.answered:
        say(f"Resuming {run.path}: {len(remaining):,} of {len(questions):,} questions are left.")
    run.stimuli.prepare(remaining)
    engine = load_engine() if remaining else None  # first, so that a failed load replaces nothing

    tally = _Tally()
    record = continued_record(run, saved, device_of(engine))
    journal = Journal(run.path, record, map(tally.count, kept_rows(run, saved)))
    makers, started, kept = Makers(run, engine), time.monotonic(), len(journal)

    def timed() -> RunRecord:
        spent = Timing(time.monotonic() - started, len(journal) - kept - tally.failed)
        return replace(record, timing=record.timing + spent) if spent.questions else record

    try:
        with progress(run.path.name, len(questions), "questions", len(journal)) as bar:
            for row in answer(run, remaining, engine) if engine else ():
                journal.replace_record(record := makers.of(row, record))
                journal.append(tally.count(row))
                if tally.cut:
                    bar.set_postfix_str(f"{tally.cut:,} cut at the token limit", refresh=False)
                bar.update()
                if "error" in row and tally.failed <= _FAILURES_SHOWN:
                    warn(f"question {row['id']} failed: {shorten(row['error'], 400)}")
                if tally.failed == len(journal) == _HOPELESS < len(questions):
                    raise UserError(
                        f"the first {_HOPELESS} questions all failed. Mend the cause: {shorten(row['error'], 400)}"
                    )
        journal.publish((question.id for question in questions), timed())
    except BaseException as stop:
        answered = len(journal) - tally.failed
        stop.add_note(f"{answered:,} of {len(questions):,} answers are saved, and the same command continues.")
        with suppress(OSError):  # the disk may be full
            journal.replace_record(timed())
        raise
    finally:
        journal.close()
    say(f"Wrote {run.path} ({len(questions):,} questions).")
    if tally.cut > _MOST_CUT * tally.responses:
        warn(
            f"{tally.cut:,} of {tally.responses:,} responses ({tally.cut / tally.responses:.1%}) in {run.path} were "
            "cut at the token limit, and most of those will score as no answer. A model that thinks needs a higher "
            "--max_tokens, and on vLLM a --max_model_len to match"
        )
    return tally.failed
