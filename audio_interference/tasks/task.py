"""A task as a value: where its questions are, and how to read and ask them."""

import re
from dataclasses import dataclass
from enum import StrEnum
from pathlib import PurePath

from audio_interference.answers.types import AnswerType
from audio_interference.tasks.benchmarks import BENCHMARKS, PUBLISHED_PREFIX

_DATA_SUFFIX = re.compile(r"\.(jsonl?|parquet|arrow|[ct]sv|xlsx|toml)(\.gz)?$", re.IGNORECASE)


class Listening(StrEnum):
    """Where the audio that a task needs comes from."""

    CLIPS = "clips"  # the dataset's own
    SPOKEN = "spoken"  # a voice reads each question


SPOKEN_PREFIX = f"{Listening.SPOKEN}:"


@dataclass(frozen=True)
class Columns:
    """Each part's column. None is the one with a usual name, and an empty name is no column."""

    question: str | None = None
    passage: str | None = None
    choices: tuple[str, ...] | None = None  # one column with a list, or a column for each option
    answer: str | None = None
    id: str | None = None
    subject: str | None = None
    audio: str | None = None


@dataclass(frozen=True)
class Task:
    source: str  # a sample's name, the absolute path of data or of a task file, or a Hub dataset as NAME or NAME:CONFIG
    revision: str | None = None  # of a Hub dataset
    split: str | None = None  # None is the one with the test questions
    columns: Columns = Columns()
    header: tuple[str, ...] = ()  # of a spreadsheet that has none
    answer_type: AnswerType | None = None  # None is what the rows' form shows
    keys: str | None = None  # how keys name an option, or write a number. None is the one way that fits
    shuffle: bool = False
    template: str | None = None  # None is the answer type's own
    listening: Listening | None = None  # None is a text task

    @property
    def name(self) -> str:
        """Short, for paths and tables."""
        return f"spoken-{self._source_name}" if self.listening is Listening.SPOKEN else self._source_name

    @property
    def _source_name(self) -> str:
        last_part = PurePath(self.source).name or self.source
        for benchmark in BENCHMARKS.values():
            if last_part == PurePath(benchmark.source).name:
                return benchmark.name
        return _DATA_SUFFIX.sub("", last_part).removeprefix(PUBLISHED_PREFIX)
