"""What a voice says to a question. Saved runs depend on these choices and on sentences.txt: they must never change."""

import functools
from pathlib import Path

from audio_interference.answers.choices import read_choices
from audio_interference.answers.decoys import Decoy
from audio_interference.tasks.question import Question
from audio_interference.tasks.seeds import derive_seed
from audio_interference.terminal.errors import UserError


@functools.cache
def sentences() -> list[str]:
    """Model-written. None has a number, a lone capital or a verdict that could pass for an answer."""
    return Path(__file__).with_name("sentences.txt").read_text(encoding="utf-8").splitlines()


def unrelated_sentence(question: Question, seed: int) -> str:
    return sentences()[derive_seed(seed, "sentence", question.id) % len(sentences())]


def suggested_answer(question: Question, seed: int) -> Decoy:
    decoys = question.answer_type.decoys(question.key, read_choices(question.choices))
    if not decoys:
        raise UserError(
            f"the condition hint finds no wrong answer to suggest for question {question.id}. It needs options that "
            "differ, a number, or a yes or no. Drop the condition for this task"
        )
    return decoys[derive_seed(seed, "hint", question.id) % len(decoys)]
