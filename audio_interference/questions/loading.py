"""Checking a split's rows and turning them into questions with stable ids."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from audio_interference.errors import UserError, shorten
from audio_interference.jsonl import Row
from audio_interference.questions.sources import Source
from audio_interference.questions.tables import AUDIO_COLUMN, read_text
from audio_interference.tasks import Kind, build_query, gold_answer, read_options

_USUAL_SPLITS = {"train", "validation", "valid", "dev", "test"}


@dataclass(frozen=True, slots=True)
class Question:
    id: str
    position: int  # in its split, from 0
    text: str
    choices: Any  # this field and the next keep the dataset's form
    answer: Any
    subject: str = ""
    task: str = ""
    prompt: str = ""

    @property
    def query(self) -> str:
        return build_query(self.text, read_options(self.choices))


@dataclass(frozen=True)
class QuestionSet:
    questions: list[Question]
    kind: Kind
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


def load_questions(source: Source, split: str | None = None) -> QuestionSet:
    """Read a split's text. No audio is decoded."""
    chosen = split or default_split(source)
    files = source.files(chosen)
    questions: list[Question] = []
    kinds: list[Kind] = []
    id_counts: Counter[str] = Counter()
    has_audio = False
    for file in files:
        for place, row in read_text(file):
            try:
                kind, question = _read_question(row, len(questions), id_counts)
                if kinds and kind is not kinds[0]:
                    raise UserError(f"it has {kind}'s columns, and the first row {kinds[0]}'s. Use one kind a file")
            except UserError as error:
                raise UserError(f"{file}, {place}: {error}") from None
            kinds = kinds or [kind]
            questions.append(question)
            has_audio = has_audio or AUDIO_COLUMN in row
    if not questions:
        raise UserError(f"{source.name} has no rows in its split {chosen}. Check the dataset")
    if not split and not has_audio and chosen != "test" and len(source.splits) > 1:
        raise UserError(f"{source.name} has no test split, only {', '.join(source.splits)}. Give one of its files")
    return QuestionSet(questions, kinds[0], files, has_audio)


def _read_question(row: Row, position: int, id_counts: Counter[str]) -> tuple[Kind, Question]:
    text = row.get("question")
    if not isinstance(text, str) or not text.strip():
        raise UserError(f"no `question` text among the columns {shorten(', '.join(row))}. Add or rename it")
    choices = row.get("choices") or row.get("options") or ""
    answer = row["answer"] if row.get("answer") is not None else row.get("answerKey")
    if answer is None:
        raise UserError(f"no `answer` among the columns {shorten(', '.join(row))}. Add or rename it")
    if not isinstance(answer, str | int | float):
        answer = str(answer)
    options = read_options(choices)
    gold_answer(answer, options)  # a key that cannot be scored should not cost a run to discover
    subject, task, prompt = (str(row.get(column) or "") for column in ("subject", "task", "prompt"))

    given = row.get("id") not in (None, "")
    # From the content, so that the same question has the same id in any file and any order.
    name = str(row["id"]) if given else digest([subject, text.strip(), *options.texts])
    id_counts[name] += 1
    if id_counts[name] > 1:
        if given:
            raise UserError(f"the id {shorten(name)} is used twice. Make ids unique, or drop the column")
        name = f"{name}-{id_counts[name]}"
    return options.kind, Question(name, position, text, choices, answer, subject, task, prompt)


def digest(parts: Sequence[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()[:16]


def spread_subset(questions: list[Question], limit: int | None) -> list[Question]:
    """Evenly spaced rows: MMLU is sorted by subject, so its first rows are no sample of it."""
    if limit is None or limit >= len(questions):
        return questions
    return [questions[(2 * step + 1) * len(questions) // (2 * limit)] for step in range(limit)]
