"""Rows from one data file: JSONL, Parquet, or the Arrow files of `save_to_disk`."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from audio_interference.storage import jsonl
from audio_interference.storage.jsonl import Row
from audio_interference.terminal.errors import UserError, describe

SUFFIXES = (".parquet", ".arrow", ".jsonl", ".json", ".jsonl.gz", ".json.gz")
AUDIO_COLUMN = "audio"


def read_text(path: Path) -> Iterator[tuple[str, Row]]:
    """Each row with its place in the file. Columnar files' audio is not read: it appears as None."""
    if not _is_columnar(path):
        yield from ((f"line {line}", row) for line, row in jsonl.read_rows(path))
        return
    rows = _columnar_rows(path, lambda column: column != AUDIO_COLUMN, batch_size=1024)
    yield from ((f"row {number}", row) for number, row in enumerate(rows, 1))


def read_audio(path: Path) -> Iterator[Any]:
    """Each row's `audio` value, undecoded."""
    if _is_columnar(path):
        rows = _columnar_rows(path, lambda column: column == AUDIO_COLUMN, batch_size=8)
    else:
        rows = (row for _, row in jsonl.read_rows(path))
    return (row.get(AUDIO_COLUMN) for row in rows)


def _is_columnar(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".arrow")


def _columnar_rows(path: Path, wanted: Callable[[str], bool], batch_size: int) -> Iterator[Row]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        if path.suffix.lower() == ".arrow":
            batches = pa.ipc.open_stream(pa.memory_map(str(path)))
            names = batches.schema.names
        else:
            # Page by page: another tool's row groups can hold gigabytes of audio.
            file = pq.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20)
            names = file.schema_arrow.names
            batches = file.iter_batches(batch_size, columns=list(filter(wanted, names)), use_threads=False)
        blank = dict.fromkeys(names)
        for batch in batches:
            columns = batch.select(list(filter(wanted, names)))
            for start in range(0, len(columns), batch_size):
                yield from (blank | row for row in columns.slice(start, batch_size).to_pylist())
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{path} cannot be read ({describe(error)}). Copy or build it again") from None
