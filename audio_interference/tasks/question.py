"""One question, ready to be asked."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from audio_interference.answers.choices import read_choices
from audio_interference.answers.types import PAPERS_TYPES, AnswerType, with_passage
from audio_interference.tasks.seeds import digest


@dataclass(frozen=True, slots=True, kw_only=True)
class Question:
    id: str
    position: int  # in its split, from 0
    text: str
    passage: str
    choices: Any  # this field and the next keep the dataset's form where they can
    answer: Any
    key: str  # the answer, as its type's reader would spell it
    key_is_plain: bool  # whether `answer` alone gives it, as in the paper's benchmarks
    answer_type: AnswerType
    template: str | None
    subject: str
    task: str
    prompt: str
    spoken: str = ""  # the question itself, where a voice reads it and `text` only says so

    @property
    def query(self) -> str:
        return self.answer_type.query(self.text, read_choices(self.choices), self.passage, self.template)

    @property
    def digest(self) -> str:
        """Records hold it, so for the paper's forms it must never change."""
        parts = [self.id, self.query, str(self.answer)]
        if not (self.key_is_plain and self.answer_type in PAPERS_TYPES):
            parts += [self.answer_type.name, self.key]
        return digest([*parts, self.spoken] if self.spoken else parts)

    def as_fields(self) -> dict[str, str]:
        """What a result row says, so that scoring has nothing to work out."""
        return {
            "question": with_passage(self.passage, self.spoken or self.text),
            "answer_type": self.answer_type.name,
            "key": self.key,
        }


def digest_of_questions(questions: Iterable[Question]) -> str:
    return digest([question.digest for question in questions])
