"""Checking a split's rows and turning them into questions with stable ids."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from audio_interference.answers.choices import read_choices
from audio_interference.answers.types import AnswerType, answer_type_of
from audio_interference.storage.jsonl import Row
from audio_interference.tasks.benchmarks import form_name
from audio_interference.tasks.seeds import digest
from audio_interference.tasks.sources import Source
from audio_interference.tasks.tables import AUDIO_COLUMN, read_text
from audio_interference.tasks.task import Task
from audio_interference.terminal.errors import UserError, shorten

_USUAL_SPLITS = {"train", "validation", "valid", "dev", "test"}


@dataclass(frozen=True, slots=True)
class Question:
    id: str
    position: int  # in its split, from 0
    text: str
    choices: Any  # this field and the next keep the dataset's form
    answer: Any
    answer_type: AnswerType
    template: str | None
    subject: str = ""
    task: str = ""
    prompt: str = ""

    @property
    def query(self) -> str:
        return self.answer_type.query(self.text, read_choices(self.choices), self.template)


@dataclass(frozen=True)
class QuestionSet:
    questions: list[Question]
    files: list[Path]
    has_audio: bool


def default_split(source: Source) -> str:
    """The split that holds the test questions, when `--task_split` names none."""
    if "test" in source.splits:
        return "test"
    # Splits named after audio conditions share their questions, and silence is the smallest download.
    conditions = [split for split in source.splits if split not in _USUAL_SPLITS]
    if len(source.splits) > 1 and not conditions:
        raise UserError(f"{source.name} has no test split, only {', '.join(source.splits)}. Give one of its files")
    return "silence" if "silence" in conditions else (conditions or list(source.splits))[0]


def load_questions(task: Task, source: Source) -> QuestionSet:
    """Read a split's text. No audio is decoded."""
    chosen = task.split or default_split(source)
    files = source.files(chosen)
    questions: list[Question] = []
    id_counts: Counter[str] = Counter()
    has_audio = False
    for file in files:
        for place, row in read_text(file):
            try:
                question = _read_question(task, row, len(questions), id_counts)
                if questions and question.answer_type is not questions[0].answer_type:
                    this, first = form_name(question.answer_type), form_name(questions[0].answer_type)
                    raise UserError(f"it has {this}'s columns, and the first row {first}'s. Use one kind a file")
            except UserError as error:
                raise UserError(f"{file}, {place}: {error}") from None
            questions.append(question)
            has_audio = has_audio or AUDIO_COLUMN in row
    if not questions:
        raise UserError(f"{source.name} has no rows in its split {chosen}. Check the dataset")
    if not task.split and not has_audio and chosen != "test" and len(source.splits) > 1:
        raise UserError(f"{source.name} has no test split, only {', '.join(source.splits)}. Give one of its files")
    return QuestionSet(questions, files, has_audio)


def _read_question(task: Task, row: Row, position: int, id_counts: Counter[str]) -> Question:
    columns = task.columns
    text = row.get(columns.question)
    if not isinstance(text, str) or not text.strip():
        raise UserError(f"no `{columns.question}` text among the columns {shorten(', '.join(row))}. Add or rename it")
    written_choices = next((row[name] for name in columns.choices if row.get(name)), "")
    answer = next((row[name] for name in columns.answer if row.get(name) is not None), None)
    if answer is None:
        raise UserError(f"no `{columns.answer[0]}` among the columns {shorten(', '.join(row))}. Add or rename it")
    if not isinstance(answer, str | int | float):
        answer = str(answer)
    choices = read_choices(written_choices)
    answer_type = task.answer_type or answer_type_of(choices)
    answer_type.key(answer, choices)  # a key that cannot be scored should not cost a run to discover
    subject, label, prompt = (str(row.get(column) or "") for column in (columns.subject, "task", "prompt"))

    given = row.get(columns.id) not in (None, "")
    # From the content, so that the same question has the same id in any file and any order.
    name = str(row[columns.id]) if given else digest([subject, text.strip(), *choices.texts])
    id_counts[name] += 1
    if id_counts[name] > 1:
        if given:
            raise UserError(f"the id {shorten(name)} is used twice. Make ids unique, or drop the column")
        name = f"{name}-{id_counts[name]}"
    return Question(name, position, text, written_choices, answer, answer_type, task.template, subject, label, prompt)


def spread_subset(questions: list[Question], limit: int | None) -> list[Question]:
    """Evenly spaced rows: MMLU is sorted by subject, so its first rows are no sample of it."""
    if limit is None or limit >= len(questions):
        return questions
    return [questions[(2 * step + 1) * len(questions) // (2 * limit)] for step in range(limit)]
