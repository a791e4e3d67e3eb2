"""Deciding once for a whole file how its keys are written. Row by row, the note D would pass for the fourth option."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from audio_interference.answers.choices import LETTERS, NO_CHOICES, Choices
from audio_interference.answers.types import LATEX, NUMBER, VERDICTS, YES_NO, AnswerType
from audio_interference.tasks.names import plain_name
from audio_interference.terminal.errors import UserError, shorten

_LATEX_SIGN = re.compile(r"[\\^]")
_PROSE = re.compile(r"####|(?<![\\{a-zA-Z])[a-zA-Z]{3,} [a-zA-Z]{3,} [a-zA-Z]{2,}")


class Keyed(NamedTuple):
    place: str
    answer: Any
    choices: Choices  # as the prompt shows them
    typed: Sequence[str] = ()  # the same options, with any labels of their own


class Keys(NamedTuple):
    way: str
    values: list[str]


class AmbiguousKeysError(UserError):
    """A task file must say which of these ways it is."""

    def __init__(self, message: str, ways: Iterable[str]) -> None:
        super().__init__(message)
        self.ways = list(ways)


def _text_of(answer: Any) -> str:
    """pandas writes 2 as 2.0 in a column that has a gap."""
    text = str(answer).strip()
    return text[:-2] if text.endswith(".0") and text[:-2].isdigit() else text


def _by_index(first: int) -> Callable[[Keyed, Sequence[str]], int | None]:
    def find(row: Keyed, columns: Sequence[str]) -> int | None:
        key = _text_of(row.answer)
        return int(key) - first if re.fullmatch("[0-9]|10", key) else None

    return find


def letter_in(answer: Any) -> str:
    """Of a key such as b, (B) or Option B. Empty for any other."""
    found = re.fullmatch(r"(?:OPTION )?\(?([A-Z])[).]?", _text_of(answer).upper())
    return found[1] if found else ""


def _by_letter(row: Keyed, columns: Sequence[str]) -> int | None:
    return ord(letter) - ord("A") if (letter := letter_in(row.answer)) else None


def _by_label(row: Keyed, columns: Sequence[str]) -> int | None:
    """The dataset's own labels, or the names of the options' columns, such as option2 or its 2."""
    key = _text_of(row.answer)
    if row.choices.labels:
        return row.choices.labels.index(key) if key in row.choices.labels else None
    for index, name in enumerate(map(plain_name, columns) if len(columns) > 1 else ()):
        if plain_name(key) in (name, re.sub(r"^\D+(?=\d+$)", "", name)):
            return index
    return None


def _by_text(row: Keyed, columns: Sequence[str]) -> int | None:
    texts, key = row.choices.texts, str(row.answer).strip()
    exact = [text for text, typed in zip(texts, row.typed, strict=True) if key in (text.strip(), typed.strip())]
    alike = exact or [text for text in texts if _text_of(text).casefold() == _text_of(key).casefold()]
    return texts.index(alike[0]) if len({text.strip() for text in alike}) == 1 else None


WAYS = {
    "index": _by_index(0),
    "index_from_1": _by_index(1),
    "letter": _by_letter,
    "label": _by_label,
    "text": _by_text,
}
FIRST = "first"  # no keys: the right option always comes first
PLAIN_WAYS = ("index", "letter", "label")


def option_keys(rows: Sequence[Keyed], columns: Sequence[str], way: str | None) -> Keys:
    """Each row's letter."""
    labelled = bool(rows[0].choices.labels)
    ways = [way] if way else ["label", "letter", "text"] if labelled else ["index", "letter", "label", "text"]

    def letters_by(name: str) -> Iterator[str]:
        return (_letter(WAYS[name](row, columns), row) for row in rows)

    read = {name: list(takewhile(bool, letters_by(name))) for name in ways}
    fitting = {name: letters for name, letters in read.items() if len(letters) == len(rows)}
    if not fitting:
        raise _misfit(rows, {name: list(letters_by(name)) for name in ways})

    chosen = next(iter(fitting))
    # Counting from 1 is never assumed, but casts doubt. A lone key shows nothing, and is an index as in MMLU.
    from_1 = list(takewhile(bool, letters_by("index_from_1")))
    if not way and chosen != "label" and len(from_1) == len(rows) > 1:
        fitting["index_from_1"] = from_1
    for other, letters in fitting.items():
        if row := _first_disagreement(rows, fitting[chosen], letters):
            raise AmbiguousKeysError(
                f"{row.place}: the key {shorten(repr(row.answer))} can be read as {chosen} or as {other}, "
                f'and both fit every row. Set keys = "{chosen}" or keys = "{other}"',
                WAYS,
            )
    return Keys(chosen, fitting[chosen])


def _letter(index: int | None, row: Keyed) -> str:
    return LETTERS[index] if index is not None and 0 <= index < len(row.choices.texts) else ""


def _first_disagreement(rows: Sequence[Keyed], letters: list[str], others: list[str]) -> Keyed | None:
    for row, one, other in zip(rows, letters, others, strict=True):
        if row.choices.texts[LETTERS.index(one)] != row.choices.texts[LETTERS.index(other)]:
            return row
    return None


def _misfit(rows: Sequence[Keyed], read: dict[str, list[str]]) -> UserError:
    """Names the first row that breaks the way which fits the most."""
    way = min(read, key=lambda name: read[name].count(""))
    row = rows[read[way].index("")]
    count = len(row.choices.texts)
    expected = {
        "index": f"an index from 0 to {count - 1}",
        "index_from_1": f"a number from 1 to {count}",
        "letter": f"a letter from A to {LETTERS[count - 1]}",
        "label": "one of the options' labels",
        "text": "the text of one of the options",
    }[way]
    problem = f"{row.place}: `answer` is {shorten(repr(row.answer))}. Give {expected}"
    if way == "index" and all(_letter(WAYS["index_from_1"](each, ()), each) for each in rows):
        return AmbiguousKeysError(f'{problem}. If the keys count from 1, set keys = "index_from_1"', WAYS)
    return UserError(f"{problem}, and write every key in the same way")


def open_answer_types(rows: Sequence[Keyed], column: str) -> list[AnswerType]:
    """For questions without options. Verdicts and numbers may share a file, and one formula makes all LaTeX."""
    keys = [_text_of(row.answer) for row in rows]
    if plain_name(column) == "label" and set(keys) <= {"0", "1"}:
        return [YES_NO] * len(rows)
    types = [_verdict_type(row.answer) or NUMBER for row in rows]
    odd = [key for key, row, kind in zip(keys, rows, types, strict=True) if kind is NUMBER and not _is_number(row)]
    if any(map(_LATEX_SIGN.search, odd)) and not any(map(_PROSE.search, odd)):
        return [LATEX] * len(rows)
    return types


def _verdict_type(answer: Any) -> AnswerType | None:
    if isinstance(answer, bool):
        return YES_NO
    word = str(answer).strip().lower().removesuffix(".")
    return next((verdict for verdict in VERDICTS if word in verdict.name.split("_")), None)


def _is_number(row: Keyed) -> bool:
    try:
        return bool(NUMBER.key(row.answer, NO_CHOICES))
    except UserError:
        return False
