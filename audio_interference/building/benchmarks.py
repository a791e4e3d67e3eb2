"""What a dataset of each benchmark holds, and whom it credits."""

from dataclasses import dataclass
from typing import Any

from audio_interference.jsonl import Row
from audio_interference.questions.loading import Question
from audio_interference.tasks import LETTERS, Kind, gold_answer, read_options

CLIP_COLUMN = "clip"


@dataclass(frozen=True)
class Benchmark:
    kind: Kind
    title: str
    hub_name: str
    credit: str


GSM8K = Benchmark(Kind.GSM8K, "GSM8K", "openai/gsm8k", "Cobbe et al., 2021; MIT licence")
MMLU = Benchmark(Kind.MMLU, "MMLU", "cais/mmlu", "Hendrycks et al., 2021; MIT licence")
ARC = Benchmark(Kind.ARC, "ARC-Challenge", "allenai/ai2_arc", "Clark et al., 2018; CC BY-SA 4.0")


def features(kind: Kind, with_clip_column: bool) -> Any:
    """The paper's columns, in its order."""
    from datasets import Audio, Features, List, Value

    text, audio = Value("string"), Audio(sampling_rate=16_000)
    columns = {
        Kind.GSM8K: {"audio": audio, "question": text, "answer": text},
        Kind.MMLU: {"audio": audio, "question": text, "subject": text, "choices": List(text), "answer": Value("int64")},
        Kind.ARC: {
            "id": text,
            "audio": audio,
            "question": text,
            "choices": {"text": List(text), "label": List(text)},
            "answer": text,
        },
    }[kind]
    return Features(columns | ({CLIP_COLUMN: text} if with_clip_column else {}))


def text_columns(question: Question) -> Row:
    options = read_options(question.choices)
    row: Row = {"id": question.id, "question": question.text, "subject": question.subject}
    if options.kind is Kind.GSM8K:
        return row | {"answer": str(question.answer)}
    index = LETTERS.index(gold_answer(question.answer, options))
    if options.kind is Kind.MMLU:
        return row | {"choices": options.texts, "answer": index}
    return row | {"choices": {"text": options.texts, "label": options.labels}, "answer": options.labels[index]}
