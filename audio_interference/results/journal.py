"""An unfinished run: its record on the first line, then each row as it finishes."""

import json
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from audio_interference.results.record import RunRecord, parse_record, record_path
from audio_interference.storage.files import beside, replacing, write_text
from audio_interference.storage.jsonl import Row, encode_row

_SYNC_SECONDS = 5  # what a power cut can lose; a killed process loses nothing


def journal_path(result: Path) -> Path:
    return beside(result, ".partial")


def read_journal_record(result: Path) -> RunRecord | None:
    path = journal_path(result)
    try:
        with path.open("rb") as file:
            return parse_record(file.readline(), path)
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_journal_rows(result: Path) -> Iterator[Row]:
    with journal_path(result).open("rb") as file:
        file.readline()
        for line in file:
            try:
                row = json.loads(line)
            except ValueError:  # torn by a kill or a full disk: that question is asked again
                continue
            if isinstance(row, dict):
                yield row


class Journal:
    """Only offsets stay in memory, so a run's size does not matter."""

    def __init__(self, result: Path, record: RunRecord, kept: Iterable[Row]) -> None:
        self._result, self._record, self._path = result, record, journal_path(result)
        self._offsets: dict[str, int] = {}
        with replacing(self._path) as file:
            self._size = file.write(record.to_json().encode())
            for row in kept:
                self._note(row, file.write(encode_row(row)))
        self._file = self._path.open("ab", buffering=0)
        self._synced = time.monotonic()

    def __len__(self) -> int:
        return len(self._offsets)

    def append(self, row: Row) -> None:
        data = encode_row(row)
        try:
            written = 0
            while written < len(data):
                written += self._file.write(data[written:])
            if time.monotonic() - self._synced > _SYNC_SECONDS:
                os.fsync(self._file.fileno())
                self._synced = time.monotonic()
        except OSError as error:
            error.filename = str(self._path)
            raise
        self._note(row, len(data))

    def replace_record(self, record: RunRecord) -> None:
        if record is self._record or record == self._record:
            return
        with replacing(self._path) as new, self._path.open("rb") as old:
            shift = new.write(record.to_json().encode()) - len(old.readline())
            shutil.copyfileobj(old, new)
        self._file.close()
        self._file = self._path.open("ab", buffering=0)
        self._record, self._size = record, self._size + shift
        self._offsets = {question_id: offset + shift for question_id, offset in self._offsets.items()}

    def close(self) -> None:
        self._file.close()

    def publish(self, ids: Iterable[str], record: RunRecord) -> None:
        """Write the result file in the given order. The journal goes last, so any step can be repeated."""
        with replacing(self._result) as result, self._path.open("rb") as journal:
            for question_id in ids:
                journal.seek(self._offsets[question_id])
                result.write(journal.readline())
            result.flush()
            self._result.unlink(missing_ok=True)  # older rows never sit beside the new record
            write_text(record_path(self._result), record.to_json(indent=2))
        self.close()
        self._path.unlink()

    def _note(self, row: Row, size: int) -> None:
        self._offsets[row["id"]] = self._size
        self._size += size
