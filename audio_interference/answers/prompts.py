"""The prompts of Li, Lin and Lee (arXiv:2510.00626), word for word."""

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
