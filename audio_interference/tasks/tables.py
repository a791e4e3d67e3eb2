"""Rows from one data file: JSON, Parquet, the Arrow files of `save_to_disk`, or a spreadsheet."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from audio_interference.storage import jsonl
from audio_interference.storage.jsonl import Row
from audio_interference.tasks import spreadsheets
from audio_interference.terminal.errors import UserError, describe

SUFFIXES = (".parquet", ".arrow", ".jsonl", ".json", ".jsonl.gz", ".json.gz", *spreadsheets.SUFFIXES)
EMBEDDED = object()  # in place of a clip that the file itself holds


def read_text(path: Path) -> Iterator[tuple[str, Row]]:
    """Each row with its place in the file. Audio is not read, or not kept."""
    if _is_columnar(path):
        yield from ((f"row {number}", row) for number, row in enumerate(_columnar_rows(path, None), 1))
        return
    for place, row in _text_rows(path):
        if dict in map(type, row.values()):
            row = {name: EMBEDDED if _holds_samples(value) else value for name, value in row.items()}
        yield place, row


def read_audio(path: Path, column: str) -> Iterator[Any]:
    """Each row's value in that column, undecoded."""
    rows = _columnar_rows(path, column) if _is_columnar(path) else (row for _, row in _text_rows(path))
    return (row.get(column) for row in rows)


def is_spreadsheet(path: Path | str) -> bool:
    return str(path).lower().endswith(spreadsheets.SUFFIXES)


def _text_rows(path: Path) -> Iterator[tuple[str, Row]]:
    if is_spreadsheet(path):
        return spreadsheets.read_spreadsheet(path)
    return ((f"line {line}", row) for line, row in jsonl.read_rows(path))


def _holds_samples(value: Any) -> bool:
    return isinstance(value, dict) and bool(value.get("array") or value.get("bytes"))


def _is_columnar(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".arrow")


def _columnar_rows(path: Path, only: str | None) -> Iterator[Row]:
    """With that column alone, or else with all that hold no audio."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    def is_media(kind: Any) -> bool:
        if pa.types.is_struct(kind):
            return any(field.name in ("bytes", "array") for field in kind)
        return bool(pa.types.is_binary(kind) or pa.types.is_large_binary(kind))

    batch_size = 8 if only else 1024
    try:
        if path.suffix.lower() == ".arrow":
            file = pa.ipc.open_stream(pa.memory_map(str(path)))
            schema = file.schema
        else:
            # Page by page: another tool's row groups can hold gigabytes of audio.
            file = pq.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20)
            schema = file.schema_arrow
        unread = {field.name: EMBEDDED for field in schema if is_media(field.type)}
        wanted = [name for name in schema.names if (name == only if only else name not in unread)]
        is_parquet = isinstance(file, pq.ParquetFile)
        for batch in file.iter_batches(batch_size, columns=wanted, use_threads=False) if is_parquet else file:
            columns = batch.select(wanted)
            for start in range(0, len(columns), batch_size):
                yield from (unread | row for row in columns.slice(start, batch_size).to_pylist())
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{path} cannot be read ({describe(error)}). Copy or build it again") from None
