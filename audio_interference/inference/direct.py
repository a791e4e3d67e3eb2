"""Asking for an option's letter alone."""

from dataclasses import replace

from audio_interference.answers.choices import LETTERS, read_choices
from audio_interference.answers.prompts import DIRECT_INSTRUCTION, DIRECT_TEMPLATE
from audio_interference.engines.interface import Completion, Model
from audio_interference.requests.request import Sampling
from audio_interference.results.endings import CUT
from audio_interference.results.settings import RunSettings
from audio_interference.tasks.question import Question
from audio_interference.terminal.errors import UserError

DIRECT_HELP = "ask for the letter alone, in one token, and save the options' probabilities"


def asked_directly(model: Model) -> Model:
    """A model without a cap thinks before it answers, so it keeps its own settings."""
    return replace(model, sampling=Sampling(max_tokens=1)) if model.sampling.max_tokens else model


def check_options(settings: RunSettings, questions: list[Question]) -> None:
    if settings.direct and not all(letters_of(question.choices) for question in questions):
        raise UserError(
            f"--direct asks for an option's letter, and the questions of {settings.task.name} have no options. "
            "Choose a multiple-choice task such as arc, or run this one without --direct"
        )


def letters_of(choices: object) -> str:
    return LETTERS[: len(read_choices(choices).texts)]


def query_of(question: Question, settings: RunSettings) -> str:
    if not settings.direct:
        return question.query
    return replace(question, template=question.template or DIRECT_TEMPLATE).query.rstrip() + DIRECT_INSTRUCTION


def as_direct_answer(completion: Completion, letters: str) -> Completion:
    """With the probabilities of these letters alone. A letter is a whole answer, though it met the token limit."""
    if (given := completion.option_probabilities) is not None:
        of_letters = {letter: float(given[letter]) for letter in letters if letter in given}
        completion = replace(completion, option_probabilities=of_letters)
    if completion.finish_reason in CUT and completion.text.strip().strip("*().") in set(letters):
        return replace(completion, finish_reason="stop", cut_by_server=False)
    return completion
