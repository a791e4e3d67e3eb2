"""Pairing questions with clips, and streaming them into one Parquet file."""

import math
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import count, islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from audio_interference.audio.codec import BadClipError, decode, encode_wav
from audio_interference.audio.limits import SAMPLING_RATE, rms_at
from audio_interference.building.columns import CLIP_COLUMN, text_columns
from audio_interference.storage.jsonl import Row
from audio_interference.tasks.question import Question
from audio_interference.tasks.seeds import derive_seed
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.messages import progress

_GROUP_ROWS, _GROUP_BYTES = 100, 32 << 20  # the Hub's viewer reads a whole row group at once
_CACHE_BYTES = 128 << 20
_QUIETEST_16_BIT = rms_at(-80)


@dataclass(frozen=True)
class ClipFacts:
    seconds: float
    dbfs: float
    size: int  # in bytes, as stored


def deal(names: Sequence[str], total: int, seed: int) -> list[str]:
    """Shuffled rounds through all the clips, so that none is used twice before each is used once."""

    def shuffled(turn: int) -> list[str]:
        return sorted(names, key=lambda name: derive_seed(seed, "deal", turn, name))

    return list(islice((name for turn in count() for name in shuffled(turn)), total))


@dataclass(frozen=True)
class Pairing:
    questions: Sequence[Question]
    clips: dict[str, Path]
    seed: int
    facts: dict[str, ClipFacts] = field(default_factory=dict)  # of the clips that `rows` has used

    @property
    def size(self) -> int:
        """Of the audio, once `rows` has run."""
        return sum(self.facts[name].size for name in deal(list(self.clips), len(self.questions), self.seed))

    def rows(self, label: str) -> Generator[Row, None, None]:
        """`label` is for the progress bar."""
        cache: dict[str, bytes] = {}
        total = len(self.questions)
        room = _CACHE_BYTES if len(self.clips) < total else 0
        with progress(label, total, "rows") as bar:
            for question, name in zip(self.questions, deal(list(self.clips), total, self.seed), strict=True):
                if not (wav := cache.get(name)):
                    wav, self.facts[name] = _convert(self.clips[name])
                    if len(wav) <= room:
                        cache[name], room = wav, room - len(wav)
                # The Hub's player trusts the path's extension.
                audio = {"bytes": wav, "path": name if name.lower().endswith(".wav") else f"{name}.wav"}
                yield text_columns(question) | {"audio": audio, CLIP_COLUMN: name}
                bar.update()


def write_split(file: BinaryIO, schema: Any, pairing: Pairing) -> None:
    """`rebuilding.py` knows our files by the writer's settings."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    with (
        pq.ParquetWriter(file, schema, use_dictionary=False, write_statistics=False, write_page_index=True) as writer,
        closing(pairing.rows("Building")) as rows,
    ):
        for group in _groups(rows):
            writer.write_table(pa.Table.from_pylist(group, schema))


def _convert(path: Path) -> tuple[bytes, ClipFacts]:
    try:
        samples = decode(path)
    except BadClipError as error:
        raise UserError(f"{path} {error}. Replace it") from None
    if not len(samples):  # shorter than one sample at our rate
        samples = np.zeros(1, np.float32)
    rms = math.sqrt(np.square(samples, dtype=np.float64).mean())
    # 16 bits would clip the loudest sounds, and add their own noise to the quietest.
    fits = np.abs(samples).max() <= 1 and not 0 < rms < _QUIETEST_16_BIT
    wav = encode_wav(samples, "PCM_16" if fits else "FLOAT")
    return wav, ClipFacts(len(samples) / SAMPLING_RATE, 20 * math.log10(rms) if rms else -math.inf, len(wav))


def _groups(rows: Iterator[Row]) -> Iterator[list[Row]]:
    group: list[Row] = []
    size = 0
    for row in rows:
        group.append(row)
        size += len(row["audio"]["bytes"])
        if len(group) == _GROUP_ROWS or size >= _GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group
