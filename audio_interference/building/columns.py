"""The columns of a dataset of each benchmark."""

from typing import Any

from audio_interference.answers.choices import LETTERS, read_choices
from audio_interference.answers.types import CHOICE, LABELLED_CHOICE, NUMBER, AnswerType
from audio_interference.storage.jsonl import Row
from audio_interference.tasks.question import Question

CLIP_COLUMN = "clip"


def features(answer_type: AnswerType, with_clip_column: bool) -> Any:
    """The paper's columns, in its order."""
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
    return Features(columns | ({CLIP_COLUMN: text} if with_clip_column else {}))


def text_columns(question: Question) -> Row:
    choices = read_choices(question.choices)
    row: Row = {"id": question.id, "question": question.as_fields()["question"], "subject": question.subject}
    if question.answer_type is NUMBER:
        return row | {"answer": str(question.answer)}
    index = LETTERS.index(question.key)
    if question.answer_type is CHOICE:
        return row | {"choices": choices.texts, "answer": index}
    return row | {"choices": {"text": choices.texts, "label": choices.labels}, "answer": choices.labels[index]}
