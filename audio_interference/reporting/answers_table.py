"""The file of `--answers`: a row for each question of each run, written one run at a time."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from audio_interference.analysis.answers import answers_of
from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.reporting.escaping import encodable
from audio_interference.reporting.spreadsheet import run_columns
from audio_interference.results.answers_table import COLUMNS, is_answers_line
from audio_interference.storage.files import replacing
from audio_interference.storage.jsonl import encode_row
from audio_interference.terminal.errors import UserError

_GROUP_ROWS = 2000
_MARK = {b"written_by": b"audio-interference"}  # pandas drops it from a table that it saves


def check_answers_path(path: Path) -> None:
    if path.suffix.lower() not in (".parquet", ".jsonl"):
        raise UserError(f"--answers {path} names no format. End it in .parquet or .jsonl")
    if path.is_symlink() or (path.exists() and not (path.is_file() and _is_ours(path))):
        raise UserError(
            f"--answers would replace {path}, which is no table of answers as we wrote it. Choose another path"
        )


def _is_ours(path: Path) -> bool:
    """An empty file, such as `mktemp` makes, has nothing to lose."""
    if path.suffix.lower() == ".jsonl" or not path.stat().st_size:
        with path.open("rb") as file:
            return all(map(is_answers_line, file))
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        return bool(pq.read_schema(path).equals(_schema(), check_metadata=True))
    except pa.ArrowException:
        return False


def write_answers(path: Path, runs: list[ScoredRun], as_named: list[ScoredRun]) -> None:
    """`as_named` has the same runs as summary.csv names them."""
    check_answers_path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    described = (run_columns(run) | {"direct": run.decoding.direct, "path": run.source.file} for run in as_named)
    rows = (
        _row(shared | answer._asdict())
        for shared, answers in zip(described, answers_of(runs), strict=True)
        for answer in answers
    )
    with replacing(path) as file:
        if path.suffix.lower() == ".parquet":
            _write_parquet(file, rows)
        else:
            file.writelines(map(encode_row, rows))


def _row(values: dict[str, Any]) -> dict[str, Any]:
    row = {name: values[name] for name in COLUMNS}
    texts = ((name, value) for name, value in row.items() if isinstance(value, str) and not value.isascii())
    return row | {name: encodable(text) for name, text in texts}


def _schema() -> Any:
    import pyarrow as pa

    return pa.schema(list(COLUMNS.items()), metadata=_MARK)


def _write_parquet(file: BinaryIO, rows: Iterator[dict[str, Any]]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with pq.ParquetWriter(file, schema := _schema()) as writer:
        while group := list(islice(rows, _GROUP_ROWS)):
            writer.write_table(pa.Table.from_pylist(group, schema))
