"""A task as a value: where its questions are, and how to read and ask them."""

import re
from dataclasses import dataclass
from pathlib import PurePath

from audio_interference.answers.types import AnswerType
from audio_interference.tasks.benchmarks import BENCHMARKS, PUBLISHED_PREFIX

_DATA_SUFFIX = re.compile(r"\.(jsonl?|parquet|arrow)(\.gz)?$", re.IGNORECASE)


@dataclass(frozen=True)
class Columns:
    """Where a part has several names, the first that a row fills counts."""

    id: str = "id"
    question: str = "question"
    choices: tuple[str, ...] = ("choices", "options")
    answer: tuple[str, ...] = ("answer", "answerKey")
    subject: str = "subject"


@dataclass(frozen=True)
class Task:
    source: str  # a sample's name, an absolute path, or a Hub dataset as NAME or NAME:CONFIG
    revision: str | None = None  # of a Hub dataset
    split: str | None = None  # None is the one with the test questions
    columns: Columns = Columns()
    answer_type: AnswerType | None = None  # None is what the rows' form shows
    template: str | None = None  # None is the answer type's own
    needs_audio: bool = False  # whether its questions are about its own clips

    @property
    def address(self) -> str:
        """What `--task_id` would be, to open exactly this source."""
        return f"{self.source}@{self.revision}" if self.revision else self.source

    @property
    def name(self) -> str:
        """Short, for paths and tables."""
        last_part = PurePath(self.source).name or self.source
        for benchmark in BENCHMARKS.values():
            if last_part == PurePath(benchmark.source).name:
                return benchmark.name
        return _DATA_SUFFIX.sub("", last_part).removeprefix(PUBLISHED_PREFIX)
