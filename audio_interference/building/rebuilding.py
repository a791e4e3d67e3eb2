"""Whether a build may take the place of what a dataset has under the split's name."""

from collections.abc import Iterator
from contextlib import closing
from itertools import zip_longest
from pathlib import Path
from typing import Any

from audio_interference.audio.codec import without_timestamp
from audio_interference.building.card import Card, split_file
from audio_interference.building.splits import Pairing
from audio_interference.storage.jsonl import Row
from audio_interference.terminal.errors import UserError


def refuse_to_displace(card: Card, split: str, sources: list[Path], overwrite: bool) -> None:
    """Files under other names always stay, but the split would no longer mean them. A source lives on in it."""
    read = {path.resolve() for path in sources}
    others = [file for file in card.splits.get(split, []) if file != split_file(split)]
    displaced = [file for file in others if Path(card.name, file).resolve() not in read]
    if displaced and not overwrite:
        raise UserError(
            f"{card.name} already has a split {split}, in {displaced[0]}. Choose another --split, or pass "
            "--overwrite to give that name to the new rows; the old files stay"
        )


def must_write(card: Card, split: str, schema: Any, pairing: Pairing, overwrite: bool) -> bool:
    """False if the split's file holds these rows already. Refuse if it holds others that must not be replaced."""
    if (file := split_file(split)) not in card.files:
        return True
    stored = _open_if_ours(card.fetch(file))
    if stored:
        with closing(pairing.rows("Comparing")) as rows:
            if _holds(stored, schema, rows):
                return False
    if not stored or file in card.links:
        raise UserError(
            f"{card.name} has a {file} that these builders did not write, so it is never replaced. "
            "Move it, or choose another --split"
        )
    if not overwrite:
        raise UserError(
            f"{card.name} already has a split {split}, with other questions or clips. "
            "Choose another --split, or pass --overwrite to replace it"
        )
    return True


def _open_if_ours(path: Path) -> Any:
    """Every release has written audio with a page index, and without statistics or dictionaries.

    No library does so unasked. A mark in the metadata would prove less, since it survives a user's edits.
    """
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        stored = pq.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20)
    except (pa.ArrowException, OSError):
        return None
    if not stored.num_row_groups or "audio" not in stored.schema_arrow.names:
        return None
    group = stored.metadata.row_group(0)
    columns = map(group.column, range(group.num_columns))
    as_we_write = all(each.has_offset_index and not (each.is_stats_set or each.has_dictionary_page) for each in columns)
    return stored if as_we_write else None


def _holds(stored: Any, schema: Any, rows: Iterator[Row]) -> bool:
    if stored.schema_arrow.names != schema.names:
        return False
    stored_rows = (row for batch in stored.iter_batches(8, use_threads=False) for row in batch.to_pylist())
    for old, new in zip_longest(stored_rows, rows):
        if old is None or new is None:
            return False
        old["audio"]["bytes"] = without_timestamp(old["audio"]["bytes"])  # earlier releases left it in
        if any(old[name] != new[name] for name in schema.names):
            return False
    return True
