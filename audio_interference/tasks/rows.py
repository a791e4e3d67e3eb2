"""Checking a split's rows and turning them into questions."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from audio_interference.answers.choices import LETTERS, Choices, read_choices
from audio_interference.answers.types import LATEX, NUMBER, AnswerType, answer_type_of, with_passage
from audio_interference.storage.jsonl import Row
from audio_interference.tasks import ids, labels
from audio_interference.tasks.benchmarks import benchmark_named, form_name, is_untidy_in_the_paper
from audio_interference.tasks.columns import Layout, UnknownLayoutError, find_layout, is_blank
from audio_interference.tasks.decimals import DECIMAL_WAYS, with_decimal_points
from audio_interference.tasks.keys import (
    FIRST,
    PLAIN_WAYS,
    WAYS,
    Keyed,
    Keys,
    letter_in,
    open_answer_types,
    option_keys,
)
from audio_interference.tasks.names import Naming
from audio_interference.tasks.options import read_options
from audio_interference.tasks.question import Question
from audio_interference.tasks.shuffling import shuffled
from audio_interference.tasks.sources import Source
from audio_interference.tasks.spreadsheets import FileRows
from audio_interference.tasks.tables import EMBEDDED, is_spreadsheet, read_audio
from audio_interference.tasks.task import SPOKEN_PREFIX, Listening, Task
from audio_interference.tasks.workbooks import Reformatted
from audio_interference.terminal.errors import UserError, shorten

_BUILT_COLUMNS = {"audio", "question", "subject", "choices", "answer"}  # of MMLU, by the paper's builder and by ours
_SPOKEN_QUESTION = "The question is in the audio."


@dataclass(frozen=True)
class QuestionSet:
    questions: list[Question]
    files: list[Path]
    audio_column: str  # empty if there is none
    naming: Naming  # by which the files were read
    account: str  # of how the rows were read


@dataclass(frozen=True, slots=True)
class _Parts:
    """Of one row."""

    text: str
    choices: Any  # as a result row has them
    keyed: Keyed


class Rows:
    def __init__(self, task: Task, source: Source, split: str, read: dict[Path, FileRows]) -> None:
        self._task, self._source, self._split, self._read = task, source, split, read
        self._naming = Naming(task.columns, task.header)
        self._files = files = list(read)
        self._places = [f"{file}, {place}" for file in files for place, _ in read[file].rows]
        self._rows = [row for file in files for _, row in read[file].rows]
        if not self._rows:
            raise UserError(f"{source.name} has no rows in its split {split}. Check the dataset")
        for row in self._rows:  # files joined from two benchmarks may have both names
            for name, other in ("choices", "options"), ("answer", "answerKey"):
                if name in self._rows[0] and other in row and is_blank(row.get(name)):
                    row[name] = row[other]
        # The first release read such files, and made their ids from `id` and `subject` alone.
        self._ids_as_released = "question" in self._rows[0] and not is_spreadsheet(files[0])
        named = task.columns
        if self._ids_as_released and named.id is None:
            named = replace(named, id="id" if any("id" in row for row in self._rows) else "")
        try:
            self._layout: Layout = find_layout(self._rows, named, task.keys == FIRST)
        except UnknownLayoutError:
            raise
        except UserError as error:
            raise UserError(f"{source.name}: {error}") from None
        self._columns = self._layout.columns

    @property
    def has_audio(self) -> bool:
        return bool(self._columns.audio)

    def read(self) -> QuestionSet:
        task, columns = self._task, self._columns
        written = self._parts()
        shown = self._tidied(written)
        types, keyed, keys = self._types_and_keys([each.keyed for each in shown])
        passages = [self._text(row, columns.passage).strip() for row in self._rows]
        if not task.template:  # a question may already hold its passage
            passages = ["" if passage in each.text else passage for passage, each in zip(passages, shown, strict=True)]
        question_ids = self._ids(passages, written, keys)
        questions = [
            Question(
                id=question_ids[position],
                position=position,
                text=shown[position].text,
                passage=passages[position],
                choices=shown[position].choices,
                answer=keyed[position].answer,
                key=keys.values[position],
                key_is_plain=not keys.way or keys.way in PLAIN_WAYS,
                answer_type=types[position],
                template=task.template,
                subject=self._text(row, columns.subject),
                task=self._text(row, "task"),
                prompt=self._text(row, "prompt"),
            )
            for position, row in enumerate(self._rows)
        ]
        is_shuffled = task.shuffle or self._layout.right_option_first
        if is_shuffled and keys.way:
            questions = [shuffled(each, self._layout.right_option_first) for each in questions]
        if task.listening is Listening.SPOKEN:
            questions = [replace(each, text=_SPOKEN_QUESTION, spoken=each.text.strip()) for each in questions]
        self._check_listening()
        self._check_template(bool(keys.way))
        account = self._account(types, keys, is_shuffled)
        return QuestionSet(questions, self._files, columns.audio or "", self._naming, account)

    def _parts(self) -> list[_Parts]:
        columns, parts = self._columns, list[_Parts]()
        used = [name for name in (columns.question, columns.passage, columns.answer, *(columns.choices or ())) if name]
        questions_hold_options = self._questions_hold_options()
        for place, row in zip(self._places, self._rows, strict=True):
            try:
                for name in used:
                    if isinstance(row.get(name), Reformatted):
                        raise UserError(
                            f"{row[name]}, which may not be what was typed. Format it as Text, and retype it"
                        )
                self._check_texts(row)
                text = self._text(row, columns.question) if columns.question else _SPOKEN_QUESTION
                options = read_options(row, columns.choices or ())
                if questions_hold_options:
                    text, options = labels.split_off_options(text)
                    if len(options) < 2:
                        raise UserError("the question does not end in options, as others do. Mend or delete it")
                answer, choices = self._answer(row), read_choices(options)
                parts.append(_Parts(text, options, Keyed(place, answer, choices, choices.texts)))
                this, first = answer_type_of(choices), answer_type_of(parts[0].keyed.choices)
                if this is not first:
                    this.key(answer, choices)  # a fault of the row's own comes first
                    raise UserError(
                        f"it has {form_name(this)}'s columns, and the first row {form_name(first)}'s. "
                        "Use one kind a file"
                    )
            except UserError as error:
                raise UserError(f"{place}: {error}") from None
        return parts

    def _questions_hold_options(self) -> bool:
        """Whether the keys name options, and questions end in labelled lines."""
        task, columns = self._task, self._columns
        if columns.choices or task.columns.choices is not None or task.answer_type in (NUMBER, LATEX):
            return False
        keyed = [row for row in self._rows if task.keys in WAYS or letter_in(row.get(columns.answer or ""))]
        listed = (labels.split_off_options(self._text(row, columns.question))[1] for row in keyed)
        return 2 * len(keyed) > len(self._rows) and any(len(options) > 1 for options in listed)

    def _tidied(self, parts: list[_Parts]) -> list[_Parts]:
        """So that each option and its label are shown once. The paper's questions stay as they were published."""
        if self._source.revision and benchmark_named(self._source.name.partition(":")[0]):
            return parts
        is_labelled = labels.have_labels([each.keyed.typed for each in parts])
        return [_tidy(each, is_labelled) for each in parts]

    def _check_texts(self, row: Row) -> None:
        """Anything else would reach the prompt as Python prints it, with whatever it holds."""
        question, passage = self._columns.question, self._columns.passage
        if question and is_blank(row.get(question)):
            raise UserError(f"no `{question}` text in this row. Fill it in, or delete the row")
        if question and not isinstance(row[question], str):
            raise UserError(
                f"`{question}` is {shorten(row[question], 40)}. Give one row a question, with its text there"
            )
        paragraphs = value if isinstance(value := row.get(passage or ""), list) else [value]
        if passage and any(isinstance(each, dict | list) for each in paragraphs):
            raise UserError(f'the passage `{passage}` is not text. Make it so, or set passage = "" in a task file')

    def _answer(self, row: Row) -> Any:
        if not (column := self._columns.answer):
            return LETTERS[0]
        if is_blank(answer := row.get(column)):
            raise UserError(f"no `{column}` in this row. Fill it in, or delete the row")
        if isinstance(answer, list) and len(answer) == 1:
            (answer,) = answer
        if isinstance(answer, list | dict):
            raise UserError(f"`{column}` is {shorten(answer, 40)}. Give one key a question")
        return answer if isinstance(answer, str | int | float) else str(answer)

    def _types_and_keys(self, keyed: list[Keyed]) -> tuple[list[AnswerType], list[Keyed], Keys]:
        asked, form = self._task.answer_type, answer_type_of(keyed[0].choices)
        has_options = bool(keyed[0].choices.texts)
        if asked and has_options != ("{options}" in asked.template):
            has = "have" if has_options else "have no"
            raise UserError(f"{self._task.source}: answer_type is {asked.name}, and the rows {has} options. Change it")
        way = self._task.keys
        if has_options and way in DECIMAL_WAYS:
            raise UserError(f"{self._task.source}: keys is {way}, and the rows have options. Change it")
        if not has_options and (way not in (None, *DECIMAL_WAYS) or self._task.shuffle):
            raise UserError(
                f"{self._task.source}: keys and shuffle need options, and none are found. Name their columns"
            )
        if self._layout.right_option_first:
            return [asked or form] * len(keyed), keyed, Keys(FIRST, [LETTERS[0]] * len(keyed))
        if has_options:
            keys = option_keys(keyed, self._columns.choices or (), way or self._built_way())
            return [asked or form] * len(keyed), keyed, keys
        types = [asked] * len(keyed) if asked else open_answer_types(keyed, self._columns.answer or "")
        if NUMBER in types:
            keyed = with_decimal_points(keyed, way, self._read[self._files[0]].separator)
        values = []
        for answer_type, row in zip(types, keyed, strict=True):
            try:
                values.append(answer_type.key(row.answer, row.choices))
            except UserError as error:
                if len(str(row.answer).strip()) == 1 and self._layout.unused:  # a letter, whose options were not found
                    problem = f"the key {row.answer!r} needs options, and no column is known to hold them"
                    raise UnknownLayoutError(problem, self._columns, self._layout.unused) from None
                hint = "" if asked else '. If the keys are formulas, set answer_type = "latex" in a task file'
                raise UserError(f"{row.place}: {error}{hint}") from None
        return types, keyed, Keys("", values)

    def _built_way(self) -> str | None:
        """The builders write indices, whatever else those might be taken for."""
        first = self._rows[0]
        is_built = first.keys() >= _BUILT_COLUMNS and first["audio"] is EMBEDDED and type(first["answer"]) is int
        return "index" if is_built and first.keys() <= {*_BUILT_COLUMNS, "id", "clip"} else None

    def _ids(self, passages: list[str], written: list[_Parts], keys: Keys) -> list[str]:
        given = [self._text(row, self._columns.id) for row in self._rows]
        subject = "subject" if self._ids_as_released else self._columns.subject
        contents = [
            ids.content_of(self._text(row, subject), with_passage(passage, each.text), each.keyed.typed)
            for row, passage, each in zip(self._rows, passages, written, strict=True)
        ]
        column = self._columns.audio
        if column and not all(given) and (told_by_clip := self._told_by_clip(column, contents, keys)):
            clips = (clip for file in self._files for clip in read_audio(file, column, self._naming))
            for position, clip in enumerate(clips):
                if contents[position] in told_by_clip:
                    contents[position] = ids.with_clip(contents[position], clip)
        return ids.unique_ids(given, contents, self._places)

    def _told_by_clip(self, column: str, contents: list[str], keys: Keys) -> set[str]:
        """The contents whose ids must also cover the clip."""
        # Where the splits are conditions, they have other clips and must have the same ids.
        may_be_conditions = len(self._source.splits) != 1 or not isinstance(self._rows[0].get(column), str)
        if may_be_conditions:
            return ids.ambiguous_contents(contents, keys.values)
        if self._ids_as_released:
            return {content for content, count in Counter(contents).items() if count > 1}
        return set(contents)

    def _text(self, row: Row, column: str | None) -> str:
        value = row.get(column or "")
        if isinstance(value, list) and column == self._columns.passage:
            return "\n".join(map(str, value))
        is_id = column == self._columns.id  # which may be 0
        return "" if not column or is_blank(value) or not (value or is_id) else str(value)

    def _check_listening(self) -> None:
        name = self._source.name
        if self._task.listening is Listening.CLIPS and not self.has_audio:
            raise UserError(
                f"{name} has no column of clips to listen to. To have its questions spoken, write {SPOKEN_PREFIX} first"
            )
        if self._task.listening is Listening.SPOKEN and not self._columns.question:
            raise UserError(f"{name} has no question text to speak. To use its own clips, drop {SPOKEN_PREFIX}")

    def _check_template(self, has_options: bool) -> None:
        template = self._task.template
        if template and "{passage}" in template and not self._columns.passage:
            raise UserError(f"{self._task.source}: the template has {{passage}}, and no column is one. Name it")
        if template and has_options != ("{options}" in template):
            problem = (
                "lacks {options}, and the rows have options" if has_options else "has {options}, and the rows none"
            )
            raise UserError(f"{self._task.source}: the template {problem}. Change it")

    def _account(self, types: list[AnswerType], keys: Keys, is_shuffled: bool) -> str:
        how = " and ".join(dict.fromkeys(answer_type.name for answer_type in types))
        if keys.way:
            how += ", with the right option first" if keys.way == FIRST else f", with keys by {keys.way}"
            how += ", shuffled" if is_shuffled else ""
        parts = {
            part: ", ".join(name) if isinstance(name, tuple) else name for part, name in vars(self._columns).items()
        }
        used = "; ".join(part if name == part else f"{part} = {name}" for part, name in parts.items() if name)
        where, files = self._source.name, self._source.splits[self._split]
        if not Path(files[0]).is_absolute() and not Path(where).is_file():  # of a folder or a repository
            where += f" (split {self._split}: {shorten(', '.join(files), 200)})"
        unused = shorten(", ".join(self._layout.unused), 1000) or "none"
        count = "1 question" if len(types) == 1 else f"{len(types):,} questions"
        account = f"Read {count} from {where} as {how}. Columns used: {used}. Unused: {unused}."
        left_out = [
            f"{file.name}, {place}" if len(self._read) > 1 else place
            for file, read in self._read.items()
            for place in read.left_out
        ]
        return f"{account} Not questions: {shorten('; '.join(left_out), 300)}." if left_out else account


def _tidy(parts: _Parts, in_labelled_file: bool) -> _Parts:
    keyed, typed = parts.keyed, parts.keyed.typed
    if not typed:
        return parts
    if in_labelled_file and not keyed.choices.labels and letter_in(keyed.answer):
        typed = labels.in_order_of_labels(typed)
    texts = labels.without_labels(typed, in_labelled_file)
    stem, listed = labels.split_off_options(parts.text)
    text = stem if listed == texts else parts.text
    if (text, texts) == (parts.text, keyed.typed) or is_untidy_in_the_paper(parts.text, typed):
        return parts
    choices = parts.choices | {"text": texts} if keyed.choices.labels else texts
    return _Parts(text, choices, keyed._replace(choices=Choices(texts, keyed.choices.labels), typed=typed))
