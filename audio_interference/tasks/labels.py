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
    labelled = [[text.strip() for text in in_order_of_labels(texts)] for texts in rows]
    return 2 * sum(_are_in_order(_LABEL, texts) for texts in labelled) > len(rows)


def in_order_of_labels(options: Sequence[str]) -> list[str]:
    """A letter key names the option with that label, wherever it stands."""
    labels = [_LABEL.match(text.strip()) for text in options]
    by_place = {_place(label): text for label, text in zip(labels, options, strict=True) if label}
    places = range(len(options))
    return [by_place[place] for place in places] if by_place.keys() == set(places) else list(options)


def without_labels(options: Sequence[str], in_labelled_file: bool) -> list[str]:
    """And without outer spaces, which can give the right option away."""
    texts = [text.strip() for text in options]
    if in_labelled_file:
        bare = [_without_untidy_label(text, position) for position, text in enumerate(texts)]
        if any(bare) and 2 * sum(map(str.__ne__, bare, texts)) >= max(len(texts), 3):
            texts = bare
    while _are_in_order(_SURE_LABEL, texts):  # AQuA has A)A)59
        texts = [_SURE_LABEL.sub("", text, count=1) for text in texts]
    return texts


def _without_untidy_label(text: str, position: int) -> str:
    """Typed labels change their style within a row, and some are missing or have the wrong letter."""
    label = _LABEL.match(text) or _BARE_LABEL.match(text)
    if label and (_place(label) == position or _SURE_LABEL.match(text)):
        return text[label.end() :]
    return text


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
