"""Prompt templates. Those up to FOCUS are Li, Lin and Lee's (arXiv:2510.00626), word for word."""

import re

INSTRUCTION_END = "Think step by step before answering.\n\n"
CHOICE_TEMPLATE = (
    "Answer the following multiple choice question. The last line of your response should be of the "
    "following format: 'Answer: $LETTER' (without quotes) where LETTER is one of {letters}. "
    + INSTRUCTION_END
    + "{question}\n\n{options}"
)
NUMBER_TEMPLATE = (
    "Answer the following question. The last line of your response should be of the following format: 'Answer: ...'. "
    + INSTRUCTION_END
    + "Question: {question}\n"
)
FOCUS = "Focus on the text or audio that contains useful information.\n"  # their mitigation

DIRECT_TEMPLATE = "Answer the following multiple choice question.\n\n{question}\n\n{options}"
DIRECT_INSTRUCTION = "\n\nReply with the letter of the right option alone."  # after a task's own template too
VERDICT_TEMPLATE = NUMBER_TEMPLATE.replace(
    "'Answer: ...'.", "'Answer: $VERDICT' (without quotes) where VERDICT is {words}."
)
LATEX_TEMPLATE = NUMBER_TEMPLATE.replace("'Answer: ...'.", "'Answer: \\boxed{...}'.")

# Braces after a LaTeX command are its argument.
_PLACEHOLDER = re.compile(r"\\[A-Za-z]+\{|\{(\w+)\}")


def placeholders(template: str) -> set[str]:
    return set(filter(None, _PLACEHOLDER.findall(template)))


def fill(template: str, **values: str) -> str:
    return _PLACEHOLDER.sub(lambda found: values[found[1]] if found[1] else found[0], template)
