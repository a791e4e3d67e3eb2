"""The three kinds of task: how each lays out its options, its prompt and its answer key.

The prompts are the stimuli of Li, Lin and Lee (arXiv:2510.00626), word for word.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from fractions import Fraction
from typing import Any

from audio_interference.errors import UserError, shorten

LETTERS = "ABCDEFGHIJ"
MITIGATION = "Focus on the text or audio that contains useful information.\n"
# Ours, not the paper's: a placebo for the clip, with no number or capital that could pass for an answer.
FILLER = "The old library on the corner keeps its windows open in the summer.\n"
INSTRUCTION_END = "Think step by step before answering.\n\n"
_CHOICE_INSTRUCTION = (
    "Answer the following multiple choice question. The last line of your response should be of the "
    "following format: 'Answer: $LETTER' (without quotes) where LETTER is one of {letters}. "
)
_NUMBER_INSTRUCTION = (
    "Answer the following question. The last line of your response should be of the following format: 'Answer: ...'. "
)
_KEY_NUMBER = re.compile(r"[-+]?(?:\d{1,50}(?:\.\d{0,50})?|\.\d{1,50})(?:[eE][-+]?\d{1,2}|/[1-9]\d{0,20})?")


class Kind(StrEnum):
    """Named after the benchmark whose columns a row has."""

    GSM8K = "gsm8k"  # no options; the key is a number
    MMLU = "mmlu"  # a list of options; the key is a 0-based index or a letter
    ARC = "arc"  # options with labels; the key is a label


@dataclass(frozen=True, slots=True)
class Options:
    kind: Kind
    texts: Sequence[str] = ()
    labels: Sequence[str] = ()


def read_options(choices: Any) -> Options:
    if choices is None or choices == "" or choices == []:
        return Options(Kind.GSM8K)
    if isinstance(choices, list):
        return Options(Kind.MMLU, _option_texts(choices))
    if isinstance(choices, dict) and isinstance(choices.get("text"), list):
        texts = _option_texts(choices["text"])
        labels = choices.get("label", list(LETTERS[: len(texts)]))
        if isinstance(labels, list) and len(labels) == len(texts) == len({str(label) for label in labels}):
            return Options(Kind.ARC, texts, [str(label) for label in labels])
    raise UserError(f"`choices` is {shorten(repr(choices))}. Give a list, or `text` and distinct `label` lists")


def _option_texts(options: list[Any]) -> list[str]:
    if not 2 <= len(options) <= len(LETTERS):
        raise UserError(f"`choices` has {len(options)} options. Give 2 to {len(LETTERS)}")
    if not set(map(type, options)) <= {str, int, float, bool}:
        raise UserError(f"`choices` is {shorten(repr(options))}. Write every option as a string")
    return list(map(str, options))


def build_query(question: str, options: Options) -> str:
    if options.kind is Kind.GSM8K:
        return f"{_NUMBER_INSTRUCTION}{INSTRUCTION_END}Question: {question}\n"
    # The paper offers ABCDE on every ARC row, however many options it has.
    offered = max(len(options.texts), 5 if options.kind is Kind.ARC else 0)
    instruction = _CHOICE_INSTRUCTION.format(letters=LETTERS[:offered])
    listed = "".join(f"\n{letter}) {text}" for letter, text in zip(LETTERS, options.texts, strict=False))
    return f"{instruction}{INSTRUCTION_END}{question.strip()}\n{listed}"


def gold_answer(answer: Any, options: Options) -> str:
    """The key as the letter that the prompt gives its option, or as a number in `number_text` form."""
    key = str(int(answer) if isinstance(answer, float) and answer.is_integer() else answer).strip()
    if options.kind is Kind.GSM8K:
        number = key.rpartition("###")[2].strip().replace("$", "").replace("−", "-")
        number = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", number)
        if _KEY_NUMBER.fullmatch(number) and not ("." in number and "/" in number):
            return number_text(Fraction(number))
        raise UserError(f"no `choices`, and `answer` is {shorten(repr(answer))}. Give a number, or end with '#### 18'")
    letters = LETTERS[: len(options.texts)]
    labels = options.labels or "0123456789"[: len(letters)]
    for names, name in ((labels, key), (letters, key.upper())):
        if name in list(names):
            return letters[names.index(name)]
    expected = f"one of the labels {', '.join(labels)}" if options.labels else f"an index from 0 to {labels[-1]}"
    raise UserError(f"`answer` is {shorten(repr(answer))}. Give {expected}, or a letter from A to {letters[-1]}")


def number_text(value: Fraction) -> str:
    """One spelling for each value, so that 18, 18.0 and 36/2 are the same string."""
    if value.denominator == 1:
        return str(value.numerator)
    return format(Decimal(value.numerator) / value.denominator, "f")
