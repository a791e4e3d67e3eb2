"""Carrying out a planned run: resume, save each answer, publish the result file."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain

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
from audio_interference.results.endings import reasons_of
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
    cut_by_server: int = 0  # those of them that ended below our cap

    def count(self, row: Row) -> Row:
        if row.get("error"):
            self.failed += 1
            return row
        for reason in reasons_of(row):
            self.responses += 1
            self.cut += reason == "length"
        self.cut_by_server += row.get("cut_by_server", 0)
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
    if saved.answered or saved.cut:
        of_them = f" {len(saved.cut):,} of them were cut at the lower token limit." if saved.cut else ""
        say(f"Resuming {run.path}: {len(remaining):,} of {len(questions):,} questions are left.{of_them}")
    run.stimuli.prepare(remaining)
    engine = load_engine() if remaining else None  # first, so that a failed load replaces nothing

    tally, started = _Tally(), time.monotonic()
    rows = answer(run, remaining, engine) if engine else iter(())
    if saved.cut:
        rows = chain(_up_to_an_answer(rows, run, saved), rows)
    record = continued_record(run, saved, device_of(engine))
    journal = Journal(run.path, record, map(tally.count, kept_rows(run, saved)))
    makers, kept = Makers(run, engine), len(journal)

    def timed() -> RunRecord:
        spent = Timing(time.monotonic() - started, len(journal) - kept - tally.failed)
        return replace(record, timing=record.timing + spent) if spent.questions else record

    try:
        with progress(run.path.name, len(questions), "questions", len(journal)) as bar:
            for row in rows:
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
    _warn_of_cuts(tally, run)
    return tally.failed


def _warn_of_cuts(tally: _Tally, run: Run) -> None:
    def share(count: int) -> str:
        return f"{count:,} of {tally.responses:,} responses ({count / tally.responses:.1%}) in {run.path}"

    if (at_our_cap := tally.cut - tally.cut_by_server) > _MOST_CUT * tally.responses:
        warn(
            f"{share(at_our_cap)} were cut at the token limit, and most of those will score as no answer. Repeat the "
            "command with a higher --max_tokens, and on vLLM a --max_model_len to match: only the cut answers are "
            "asked again"
        )
    if tally.cut_by_server:
        warn(
            f"{share(tally.cut_by_server)} were cut at the server's own limit, and most of those will score as no "
            "answer. Give the server a larger context or output limit (on llama.cpp, --ctx-size), and run again "
            "with a new place for the output"
        )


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
