"""Rows from one data file: JSON, Parquet, the Arrow files of `save_to_disk`, or a spreadsheet."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from audio_interference.storage import jsonl
from audio_interference.storage.jsonl import Row
from audio_interference.tasks import spreadsheets
from audio_interference.tasks.names import Naming
from audio_interference.tasks.nesting import unnest, value_at, wrapped_rows
from audio_interference.tasks.spreadsheets import FileRows
from audio_interference.terminal.errors import UserError, describe

SUFFIXES = (".parquet", ".arrow", ".jsonl", ".json", ".jsonl.gz", ".json.gz", *spreadsheets.SUFFIXES)
EMBEDDED = object()  # in place of a clip that the file itself holds


def read_text(path: Path, naming: Naming) -> FileRows:
    """Audio is not read, or not kept."""
    if is_spreadsheet(path):
        return spreadsheets.read_spreadsheet(path, naming)
    if naming.header:
        raise UserError(f"{path} names its own columns. Drop header from the task file")
    if _is_columnar(path):
        rows = [(f"row {number}", row) for number, row in enumerate(_columnar_rows(path, None), 1)]
    else:
        rows = [(place, _without_samples(row)) for place, row in _json_rows(path, naming)]
    unnest([row for _, row in rows], naming)
    return FileRows(rows)


def read_audio(path: Path, column: str, naming: Naming) -> Iterator[Any]:
    """Each row's value in that column, undecoded."""
    if _is_columnar(path):
        return (value_at(row, column) for row in _columnar_rows(path, column))
    rows = spreadsheets.read_spreadsheet(path, naming).rows if is_spreadsheet(path) else _json_rows(path, naming)
    return (value_at(row, column) for _, row in rows)


def is_spreadsheet(path: Path) -> bool:
    if path.suffix.lower() == ".txt":  # as Excel saves Unicode text, unless it holds JSON
        with suppress(UnicodeError), jsonl.open_text(path) as file:
            return not file.read(1000).lstrip().startswith(("{", "["))
    return path.suffix.lower() in (*spreadsheets.SUFFIXES, ".txt")


def _json_rows(path: Path, naming: Naming) -> Iterable[tuple[str, Row]]:
    if ".json" in map(str.lower, path.suffixes) and (rows := wrapped_rows(path, naming)):
        return rows
    return ((f"line {line}", row) for line, row in jsonl.read_rows(path))


def _without_samples(row: Row) -> Row:
    if dict not in map(type, row.values()):
        return row
    return {name: EMBEDDED if _holds_samples(value) else value for name, value in row.items()}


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
        wanted = [name for name in schema.names if (f"{only}.".startswith(f"{name}.") if only else name not in unread)]
        is_parquet = isinstance(file, pq.ParquetFile)
        for batch in file.iter_batches(batch_size, columns=wanted, use_threads=False) if is_parquet else file:
            columns = batch.select(wanted)
            for start in range(0, len(columns), batch_size):
                yield from (unread | row for row in columns.slice(start, batch_size).to_pylist())
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{path} cannot be read ({describe(error)}). Copy or build it again") from None
