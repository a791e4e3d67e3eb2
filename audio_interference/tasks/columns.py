"""Finding which column holds which part of a question, by the names that benchmarks use."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from audio_interference.storage.jsonl import Row
from audio_interference.tasks.names import ONE_OPTION, USUAL_NAMES, plain_name
from audio_interference.tasks.tables import EMBEDDED
from audio_interference.tasks.task import Columns
from audio_interference.terminal.errors import UserError, shorten, suggest

_WRONG_OPTION = re.compile(r"(?:(?:incorrect|wrong)(?:answer|option|choice)?|distractor)s?\d?")
_LIKE_OPTIONS = re.compile(
    r"(?!num|is|has).*(?:option|choice|candidate|distractor|alternative)(?!.*(?:count|type))|[a-j]\d$"
)
_CLIP_NAME = re.compile(r"(?i).*\.(?:wav|flac|mp3|ogg|opus|m4a|aac|aiff?|webm)\s*")


class UnknownLayoutError(UserError):
    """It holds the columns that were found, for a task file to start from."""

    def __init__(self, message: str, found: Columns, names: Sequence[str]) -> None:
        super().__init__(message)
        self.found, self.names = found, names


@dataclass(frozen=True)
class Layout:
    columns: Columns  # with every part decided
    unused: list[str]
    right_option_first: bool


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or value == [] or (isinstance(value, float) and math.isnan(value))


def find_layout(rows: Sequence[Row], named: Columns, keys_are_first: bool) -> Layout:
    finder = _Finder(rows, named)
    audio = finder.column("audio")
    question, passage = finder.column("question"), finder.column("passage")
    if not passage and named.passage is None and plain_name(question) == "instruction":
        passage = finder.column("passage", "input")
    answer = "" if keys_are_first else finder.column("answer")
    if named.answer is None and answer and any(is_blank(row.get(answer)) for row in rows):
        answer = finder.column("answer", "answer_number") or answer
    choices = finder.choices()
    if (
        not choices
        and answer
        and (wrong := [name for name in finder.free if _WRONG_OPTION.fullmatch(plain_name(name))])
    ):
        choices, answer, keys_are_first = (answer, *map(finder.take, wrong)), "", True
    found = Columns(question, passage, choices, answer, finder.column("id"), finder.column("subject"), audio)

    def unknown(problem: str) -> UnknownLayoutError:
        return UnknownLayoutError(problem, found, finder.names)

    among = f"among the columns {shorten(', '.join(finder.names), 200)}"
    if finder.empty:
        among += f" (empty in every row: {shorten(', '.join(finder.empty))})"
    if not question and named.question is None and (not audio or any(map(finder.holds_sentences, finder.free))):
        raise unknown(f"no `question` {among}")
    if not answer and not (keys_are_first and choices):
        raise unknown(f"no `answer` with any keys {among}")
    others = [name for name in finder.free if plain_name(name) in USUAL_NAMES["passage"].split()]
    if passage and others and any(passage not in row and not is_blank(row.get(others[0])) for row in rows):
        raise UserError(f"some rows have their passage in {passage}, and others in {others[0]}. Use one name")
    like_options = ONE_OPTION.fullmatch if len(choices) > 1 else _LIKE_OPTIONS.match
    if (
        named.choices is None
        and len(choices) != 1
        and (like := [n for n in finder.free if like_options(plain_name(n))])
    ):
        raise unknown(f"the column {like[0]} may hold options, which would be left out")
    return Layout(found, finder.free, keys_are_first)


class _Finder:
    def __init__(self, rows: Sequence[Row], named: Columns) -> None:
        self._rows = rows
        self.names = list(dict.fromkeys(name for row in rows for name in row))
        self.empty = [name for name in self.names if self._first_value(name) is None]
        self.free = [name for name in self.names if name not in self.empty]
        # The task file's columns first, so that no other part takes one for its usual name.
        self._given = replace(
            named,
            **{part: self._take_named(name) for part, name in vars(named).items() if isinstance(name, str) and name},
            choices=named.choices and tuple(map(self._take_named, named.choices)),
        )

    def take(self, name: str) -> str:
        self.free.remove(name)
        return name

    def column(self, part: str, usual_names: str | None = None) -> str:
        if (given := getattr(self._given, part)) is not None:
            return str(given)
        for usual in (usual_names or USUAL_NAMES[part]).split():
            fitting = [name for name in self._called(usual) if self._may_be(part, name)]
            if len(fitting) > 1 and usual not in fitting:
                raise UserError(f"the columns {' and '.join(fitting)} could both be the {part}. Rename one")
            if fitting:
                return self.take(usual if usual in fitting else fitting[0])
        return ""

    def choices(self) -> tuple[str, ...]:
        if self._given.choices is not None:
            return self._given.choices
        if listed := self.column("choices"):
            labels = self._called("choices_label") if plain_name(listed) == "choicestext" else []
            return listed, *map(self.take, labels)
        series: dict[str, dict[int, str]] = {}
        for name in self.names:
            if found := ONE_OPTION.fullmatch(plain_name(name)):
                mark = found[2]
                series.setdefault(found[1], {})[int(mark) if mark.isdigit() else ord(mark) - ord("a")] = name
        for prefix, columns in sorted(series.items(), reverse=True):
            names = [columns[place] for place in sorted(columns)]
            in_a_row = min(columns) <= 1 and max(columns) - min(columns) == len(columns) - 1
            may_be_operands = prefix in ("", "op") and (len(names) == 2 or all(name in "abcd" for name in names))
            are_operands = may_be_operands and all(map(self._holds_numbers, names))
            if len(names) > 1 and in_a_row and not are_operands:
                self.free = [name for name in self.free if name not in names]
                return tuple(names)
        return ()

    def holds_sentences(self, name: str) -> bool:
        texts = (value for row in self._rows if isinstance(value := row.get(name), str))
        return any(len(text.split()) > 2 or not text.isascii() or text.endswith("?") for text in texts)

    def _may_be(self, part: str, name: str) -> bool:
        return self._holds_clips(name) == (part == "audio") or (part == "question" and self.holds_sentences(name))

    def _take_named(self, wanted: str) -> str:
        name = wanted if wanted in self.names else next(iter(self._called(wanted, self.names)), None)
        if name is None:
            raise UserError(f"there is no column {wanted!r}, which the task file names. {suggest(wanted, self.names)}")
        return self.take(name) if name in self.free else name

    def _called(self, usual: str, among: Sequence[str] | None = None) -> list[str]:
        return [name for name in (self.free if among is None else among) if plain_name(name) == plain_name(usual)]

    def _first_value(self, name: str) -> Any:
        return next((row[name] for row in self._rows if not is_blank(row.get(name))), None)

    def _holds_numbers(self, name: str) -> bool:
        return isinstance(self._first_value(name), int | float)

    def _holds_clips(self, name: str) -> bool:
        value = self._first_value(name)
        if value is EMBEDDED or (isinstance(value, dict) and "path" in value) or plain_name(name) == "audio":
            return True
        return isinstance(value, str) and bool(_CLIP_NAME.fullmatch(value))
