"""Each type of answer as one value."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from audio_interference.answers import keys, prompts, reading
from audio_interference.answers.choices import LETTERS, Choices


@dataclass(frozen=True, kw_only=True, eq=False)
class AnswerType:
    name: str
    template: str  # with {question}, and where there are choices {letters} and {options}
    key: Callable[[Any, Choices], str]  # from a row's `answer`, or a UserError
    read: Callable[[str, Choices, bool | None], reading.Reading]  # from a response, which may have been cut
    fewest_letters: int = 0

    def query(self, question: str, choices: Choices, template: str | None = None) -> str:
        listed = [f"{letter}) {text}" for letter, text in zip(LETTERS, choices.texts, strict=False)]
        return (template or self.template).format(
            question=question.strip() if listed else question,
            letters=LETTERS[: max(len(listed), self.fewest_letters)],
            options="\n".join(listed),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return answer_type_named, (self.name,)  # the same value in another process


NUMBER = AnswerType(name="number", template=prompts.NUMBER_TEMPLATE, key=keys.number_key, read=reading.extract)
CHOICE = AnswerType(name="choice", template=prompts.CHOICE_TEMPLATE, key=keys.letter_key, read=reading.extract)
LABELLED_CHOICE = AnswerType(
    name="labelled_choice",
    template=prompts.CHOICE_TEMPLATE,
    key=keys.letter_key,
    read=reading.extract,
    fewest_letters=5,  # the paper offers ABCDE on every ARC row, however many options it has
)
ANSWER_TYPES = {answer_type.name: answer_type for answer_type in (NUMBER, CHOICE, LABELLED_CHOICE)}


def answer_type_named(name: str) -> AnswerType:
    return ANSWER_TYPES[name]


def answer_type_of(choices: Choices) -> AnswerType:
    """What the form of a row shows, where no task says."""
    if choices.labels:
        return LABELLED_CHOICE
    return CHOICE if choices.texts else NUMBER
