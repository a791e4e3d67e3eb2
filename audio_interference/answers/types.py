"""Each type of answer as one value."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from audio_interference.answers import formulas, keys, prompts, reading
from audio_interference.answers.choices import LETTERS, Choices
from audio_interference.answers.decoys import Decoy, wrong_numbers, wrong_options
from audio_interference.answers.reading import latex
from audio_interference.answers.reading.verdicts import VerdictReader


@dataclass(frozen=True, kw_only=True, eq=False)
class AnswerType:
    name: str
    template: str  # with {question}, and where there are choices {letters} and {options}
    key: Callable[[Any, Choices], str]  # from a row's `answer`, or a UserError
    read: Callable[[str, Choices, bool | None], reading.Reading]  # from a response, which may have been cut
    equivalent: Callable[[str, str, Choices], bool] | None = None  # of two answers that are not spelt alike
    plainly_differ: Callable[[str, str], bool] = lambda answer, other: False  # a quick test, where that one is slow
    decoys: Callable[[str, Choices], list[Decoy]] = lambda key, choices: []  # wrong answers, from the key
    fewest_letters: int = 0

    def query(self, question: str, choices: Choices, passage: str = "", template: str | None = None) -> str:
        template = template or self.template
        if passage and "{passage}" not in template:
            question = with_passage(passage, question)
        listed = [f"{letter}) {text}" for letter, text in zip(LETTERS, choices.texts, strict=False)]
        return prompts.fill(
            template,
            passage=passage,
            question=question.strip() if listed else question,
            letters=LETTERS[: max(len(listed), self.fewest_letters)],
            options="\n".join(listed),
        )

    def same(self, answer: str | None, other: str | None, choices: Choices) -> bool:
        if answer is None or other is None:
            return False
        return answer == other or bool(self.equivalent and self.equivalent(answer, other, choices))

    def __reduce__(self) -> tuple[Any, ...]:
        return answer_type_named, (self.name,)  # the same value in another process


def with_passage(passage: str, question: str) -> str:
    return f"{passage}\n\n{question.strip()}" if passage else question


def _same_option(letter: str, key: str, choices: Choices) -> bool:
    words = choices.texts[LETTERS.index(letter)]
    return bool(words) and words == choices.texts[LETTERS.index(key)]


def _verdict(yes: str, no: str) -> AnswerType:
    reader = VerdictReader(yes, no)
    return AnswerType(
        name=f"{yes}_{no}",
        template=prompts.VERDICT_TEMPLATE.replace("{words}", f"{yes} or {no}"),
        key=lambda answer, _: keys.word_key(answer, yes, no),
        read=lambda response, _, cut: reading.read_with(reader, response, cut),
        decoys=lambda key, _: [Decoy(word, word) for word in (yes, no) if word != key],
    )


def _latex_key(answer: Any, choices: Choices) -> str:
    formulas.require_library()  # before a model loads, and not after it has answered
    return str(answer).strip().strip("$")


NUMBER = AnswerType(
    name="number", template=prompts.NUMBER_TEMPLATE, key=keys.number_key, read=reading.extract, decoys=wrong_numbers
)
CHOICE = AnswerType(
    name="choice",
    template=prompts.CHOICE_TEMPLATE,
    key=keys.letter_key,
    read=reading.extract,
    equivalent=_same_option,
    decoys=wrong_options,
)
# The paper offers ABCDE on every ARC row, however many options it has.
LABELLED_CHOICE = replace(CHOICE, name="labelled_choice", fewest_letters=5)
VERDICTS = YES_NO, _, _ = _verdict("yes", "no"), _verdict("true", "false"), _verdict("valid", "invalid")
LATEX = AnswerType(
    name="latex",
    template=prompts.LATEX_TEMPLATE,
    key=_latex_key,
    read=lambda response, _, cut: reading.read_with(latex.LatexReader(), response, cut),
    equivalent=lambda answer, key, _: formulas.same_value(answer, key),
    plainly_differ=formulas.plainly_differ,
)
PAPERS_TYPES = NUMBER, CHOICE, LABELLED_CHOICE
ANSWER_TYPES = {answer_type.name: answer_type for answer_type in (*PAPERS_TYPES, *VERDICTS, LATEX)}


def answer_type_named(name: str) -> AnswerType:
    return ANSWER_TYPES[name]


def answer_type_of(choices: Choices) -> AnswerType:
    """What the form of a row shows, where no task says."""
    if choices.labels:
        return LABELLED_CHOICE
    return CHOICE if choices.texts else NUMBER
