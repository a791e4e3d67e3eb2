"""The paper's scoring rules, faults included, for comparing with its published figures."""

import re
from collections import Counter

from audio_interference.answers.choices import LETTERS
from audio_interference.answers.reading import Reading
from audio_interference.answers.types import PAPERS_TYPES
from audio_interference.results.reading import ResultRow
from audio_interference.scoring.verdict import Verdict
from audio_interference.terminal.errors import UserError

_DELETED = (
    "**", "$\\boxed{", "}$", "\\$", "$\\text{", "$", "\\mathrm{", "\\{", "\\text", "\\(", "\\mathbf{", "{", "\\boxed",
)  # fmt: skip
_MARKERS = {
    "answer:": r"answer\s*+:",
    **{words: words for words in ("answer is", "option", "go with", "is", "be", "probably", "likely")},
}
_LETTER_RULES = {name: re.compile(rf"{marker}[ \t]*+([a-d])") for name, marker in _MARKERS.items()}
_LETTER_RULES["any letter"] = re.compile("([a-d])")
_NUMBER = re.compile(r"-?\d*\.?\d+")


def judge(row: ResultRow) -> Verdict:
    if row.answer_type not in PAPERS_TYPES:
        raise UserError(f"the paper's rules read only letters and numbers, not {row.answer_type.name}. Drop --scoring")
    if row.planned_samples:
        raise UserError(
            "its votes were stopped early by our rules, and the paper's might have gone on. "
            "Drop --scoring, or make the run without --early_stop"
        )
    numeric = not row.choices.texts
    readings = list(map(read_number if numeric else read_letter, row.responses))
    # "No answer" votes too, 18 and 18.0 differ, and a tie goes to the first seen.
    winner = Counter(answer for answer, _ in readings).most_common(1)[0][0] if readings[1:] else readings[0][0]
    if winner is None:
        correct = False
    elif numeric:
        correct = float(winner) == float(row.gold)
    else:
        # ARC's key is compared as it is written, so a label such as "2" is never matched.
        correct = winner == (row.choices.labels or LETTERS)[LETTERS.index(row.gold)]
    return Verdict(winner, correct, readings)


def read_letter(response: str) -> Reading:
    for mark in _DELETED:
        if mark[0] in response:  # one character is far quicker to look for
            response = response.replace(mark, "")
    response = response.lower()
    for name, rule in _LETTER_RULES.items():
        if found := rule.search(response):
            return found[1].upper(), name
    return None, None


def read_number(response: str) -> Reading:
    text = response.lower().replace(", ", ",").replace(",", "")
    _, marker, tail = text.rpartition("answer")
    if marker and (found := _NUMBER.search(tail)):
        return found[0], "after answer"
    numbers = _NUMBER.findall(text)
    return (numbers[-1], "last number") if numbers else (None, None)
