"""What has been saved at a result's path, whether or not its run is finished."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from audio_interference.results.endings import has_failed
from audio_interference.results.journal import journal_path, read_journal_record, read_journal_rows
from audio_interference.results.record import RunRecord, read_record
from audio_interference.storage import jsonl
from audio_interference.storage.files import beside
from audio_interference.storage.jsonl import Row
from audio_interference.terminal.errors import UserError


def saved_rows(result: Path) -> Iterator[Row]:
    if journal_path(result).exists():
        return read_journal_rows(result)
    return (row for _, row in jsonl.read_rows(result, nan_as_null=True))


def answered_rows(result: Path) -> Iterator[Row]:
    rows = saved_rows(result)
    return (row for row in rows if isinstance(row.get("id"), str) and "response" in row and not has_failed(row))


def has_answers(result: Path) -> bool:
    return next(answered_rows(result), None) is not None


def record_of_answers(result: Path) -> RunRecord | None:
    """None where no answer is saved, since such a record says nothing of a model, and where it cannot be read."""
    with suppress(UserError, OSError):
        if (record := read_journal_record(result)) and has_answers(result):
            return record
        rows = jsonl.read_rows(result if result.exists() else beside(result, ".gz"), nan_as_null=True)
        if any(not has_failed(row) for _, row in rows):
            return read_record(result)
    return None
