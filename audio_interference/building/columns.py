"""The columns of a dataset of each benchmark."""

from collections.abc import Collection, Sequence
from typing import Any

from audio_interference.answers.choices import LETTERS, read_choices
from audio_interference.answers.types import CHOICE, LABELLED_CHOICE, NUMBER, AnswerType
from audio_interference.storage.jsonl import Row
from audio_interference.tasks import ids
from audio_interference.tasks.question import Question

CLIP_COLUMN = "clip"
_EXTRA_COLUMNS = ("id", "subject", CLIP_COLUMN)


def features(answer_type: AnswerType, extra: Collection[str] = ()) -> Any:
    """The paper's columns, in its order, and then those of `extra` that it lacks."""
    from datasets import Audio, Features, List, Value

    text, audio = Value("string"), Audio(sampling_rate=16_000)
    columns = {
        NUMBER: {"audio": audio, "question": text, "answer": text},
        CHOICE: {"audio": audio, "question": text, "subject": text, "choices": List(text), "answer": Value("int64")},
        LABELLED_CHOICE: {
            "id": text,
            "audio": audio,
            "question": text,
            "choices": {"text": List(text), "label": List(text)},
            "answer": text,
        },
    }[answer_type]
    return Features(columns | {name: text for name in _EXTRA_COLUMNS if name in extra})


def columns_to_keep(questions: Sequence[Question]) -> set[str]:
    """Those without which the questions would come back with other ids or subjects."""
    contents = [
        ids.content_of(each.subject, each.as_fields()["question"], read_choices(each.choices).texts)
        for each in questions
    ]
    unnamed = [""] * len(questions)
    ids_return = ids.unique_ids(unnamed, contents, unnamed) == [each.id for each in questions]
    kept = {"subject"} if any(each.subject for each in questions) else set()
    if not ids_return or ids.ambiguous_contents(contents, [each.key for each in questions]):
        kept.add("id")
    return kept


def text_columns(question: Question) -> Row:
    choices = read_choices(question.choices)
    row: Row = {"id": question.id, "question": question.as_fields()["question"], "subject": question.subject}
    if question.answer_type is NUMBER:
        return row | {"answer": str(question.answer)}
    index = LETTERS.index(question.key)
    if question.answer_type is CHOICE:
        return row | {"choices": choices.texts, "answer": index}
    labels = choices.labels or list(choices.letters)
    return row | {"choices": {"text": choices.texts, "label": labels}, "answer": labels[index]}
