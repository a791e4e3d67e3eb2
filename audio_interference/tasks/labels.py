"""Options that bring their own labels, in a list or at the end of the question. The prompt gives each label once."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

# A)  (A)  [A]  A.  A:  1)  1.   But not e.g. or 1.5.
_LABEL = re.compile(
    r"[(\[（]?(?P<mark>[A-Za-z](?=\s?[)\]）．:：、]|\s?\.(?![a-z]\.))|\d\d?(?=\)\s|\.\s))\s?[)\]）.．:：、]\s*"
)
_BARE_LABEL = re.compile(r"(?P<mark>[A-Z])\??\s+")
# Among rows without labels, "A. thaliana" and "(A) only" are options as they stand.
_SURE_LABEL = re.compile(r"\(?(?P<mark>[A-Z])\)\s*+(?!(?:and|or|only)\b)(?=.)")
_LIST_HEADING = re.compile(r"(?:^|\n)\s*(?:answer )?(?:options|choices)\s*:?\s*$", re.IGNORECASE)


def have_labels(rows: Sequence[Sequence[str]]) -> bool:
    """Whether most rows label their options. It is decided once for a file."""
    return 2 * sum(_are_in_order(_LABEL, [text.strip() for text in texts]) for texts in rows) > len(rows)


def without_labels(options: Sequence[str], in_labelled_file: bool, key_is_letter: bool) -> list[str]:
    """And without outer spaces, which can give the right option away."""
    texts = [text.strip() for text in options]
    if in_labelled_file:
        texts = _without_untidy_labels(texts, key_is_letter)
    while _are_in_order(_SURE_LABEL, texts):  # AQuA has A)A)59
        texts = [_SURE_LABEL.sub("", text, count=1) for text in texts]
    return texts


def _without_untidy_labels(texts: list[str], key_is_letter: bool) -> list[str]:
    """Typed labels change their style within a row, and some are missing, repeated or out of order."""
    places, rests = [], []
    for position, text in enumerate(texts):
        label = _LABEL.match(text) or _BARE_LABEL.match(text)
        place = _place(label) if label else None
        is_label = label and (place == position or (label[0].strip().endswith(")") and place in range(len(texts))))
        places.append(place if is_label else None)
        rests.append(text[label.end() :] if label and is_label else text)
    if 2 * places.count(None) > len(texts) or (len(texts) == 2 and None in places):
        return texts
    if key_is_letter and set(places) == set(range(len(texts))):  # the key names a label, wherever that stands
        return [rests[places.index(place)] for place in range(len(texts))]
    return rests


def split_off_options(question: str) -> tuple[str, list[str]]:
    """The question and its options, if its last lines are labelled from A on."""
    lines = question.rstrip().split("\n")
    listed: list[str] = []
    while len(lines) > 1:
        if not (line := lines.pop().strip()):
            continue
        label = _LABEL.match(line)
        if not label or label["mark"].isdigit():
            break
        listed.insert(0, line)
        if _are_in_order(_LABEL, listed):
            stem = _LIST_HEADING.sub("", "\n".join(lines)).rstrip()
            return stem, [_LABEL.sub("", each, count=1) for each in listed]
    return question, []


def _are_in_order(pattern: re.Pattern[str], texts: Sequence[str]) -> bool:
    labels = map(pattern.match, texts)
    return bool(texts) and all(label and _place(label) == position for position, label in enumerate(labels))


def _place(label: re.Match[str]) -> int:
    mark = label["mark"]
    return int(mark) - 1 if mark.isdigit() else ascii_uppercase.index(mark.upper())
