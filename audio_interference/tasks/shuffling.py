"""Shuffling a question's options, without changing what any of them means."""

import re
from collections.abc import Sequence
from dataclasses import replace

from audio_interference.answers.choices import LETTERS, read_choices
from audio_interference.answers.types import CHOICE
from audio_interference.tasks.question import Question
from audio_interference.tasks.seeds import derive_seed

_ABOUT_THE_OTHERS = re.compile(
    r"\bthe (?:above|below|preceding|previous|foregoing)\b|\b(?:all|none|both|neither)\b.*\b(?:above|below)\W*$"
    r"|\b(?:all|none|both|neither|any|either) of (?:these|those|them)\b|^(?:both|neither)\W*$|以上[都均皆]|上述",
    re.IGNORECASE,
)
_NAMES_ALL_ABOVE = re.compile(r"(?:all|both)\b", re.IGNORECASE)
_JOINER = r"\)?\s*(?:[,&、和或]|,?\s*\b(?:and|or|nor|but not|und|oder|et|ou|y)\b)\s*\(?"
_LETTER, _DIGIT = r"(?<![A-Za-z\d'’])[A-J](?![A-Za-z\d'’])", r"\b[1-9]\b"
_NAMES_OPTIONS = re.compile(
    rf"{_LETTER}(?:{_JOINER}{_LETTER})+|^\(?{_LETTER}\)? only"
    rf"|\b(?:option|answer|choice|only|same as) \(?{_LETTER}(?! [a-z])"
    rf"|\b(?:both|either|neither|options|answers|choices) \(?{_DIGIT}(?:{_JOINER}{_DIGIT})+",
    re.IGNORECASE,
)
_ONE_NAME = re.compile(f"{_LETTER}|{_DIGIT}", re.IGNORECASE)


def shuffled(question: Question, right_option_first: bool) -> Question:
    """By the question's id alone, so that every run shows the same order."""
    texts = read_choices(question.choices).texts
    order = list(range(len(texts)))
    dividers = {index for index in order if _ABOUT_THE_OTHERS.search(texts[index])}
    fixed = {place for index in order for place in _tied_places(texts, index)}
    if right_option_first and not fixed:  # the file's order is then not that of the paper on which it was set
        order.sort(key=lambda index: index in dividers)
    elif not right_option_first:
        fixed |= {place for index in dividers if _NAMES_ALL_ABOVE.match(texts[index]) for place in range(index)}

    # What is above "None of the above" stays above it.
    stretches: list[list[int]] = [[]]
    for place, index in enumerate(order):
        if index in dividers:
            stretches.append([])
        elif index not in fixed:
            stretches[-1].append(place)
    for places in stretches:
        drawn = sorted((order[place] for place in places), key=lambda n: derive_seed(0, "options", question.id, n))
        for place, index in zip(places, drawn, strict=True):
            order[place] = index
    key = LETTERS[order.index(LETTERS.index(question.key))]
    return replace(question, choices=[texts[index] for index in order], answer=key, key=key, answer_type=CHOICE)


def _tied_places(texts: Sequence[str], index: int) -> set[int]:
    """Of an option such as "Both A and B", and of those that it names."""
    names = [name for found in _NAMES_OPTIONS.finditer(texts[index]) for name in _ONE_NAME.findall(found[0])]
    named = {int(name) - 1 if name.isdigit() else LETTERS.find(name.upper()) for name in names}
    # An option cannot name itself, so such letters stand for something in the question.
    return named | {index} if named and named <= set(range(len(texts))) - {index} else set()
