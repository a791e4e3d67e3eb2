"""Checking a split's rows and turning them into questions."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from audio_interference.answers.choices import LETTERS, read_choices
from audio_interference.answers.types import CHOICE, AnswerType, answer_type_of, with_passage
from audio_interference.storage.jsonl import Row
from audio_interference.tasks import ids
from audio_interference.tasks.benchmarks import form_name
from audio_interference.tasks.columns import Layout, UnknownLayoutError, find_layout, is_blank
from audio_interference.tasks.keys import FIRST, PLAIN_WAYS, Keyed, Keys, open_answer_types, option_keys
from audio_interference.tasks.options import read_options
from audio_interference.tasks.question import Question
from audio_interference.tasks.seeds import derive_seed, digest
from audio_interference.tasks.sources import Source
from audio_interference.tasks.spreadsheets import Reformatted
from audio_interference.tasks.tables import is_spreadsheet, read_audio
from audio_interference.tasks.task import SPOKEN_PREFIX, Listening, Task
from audio_interference.terminal.errors import UserError, shorten

_SPOKEN_QUESTION = "The question is in the audio."


@dataclass(frozen=True)
class QuestionSet:
    questions: list[Question]
    files: list[Path]
    audio_column: str  # empty if there is none
    account: str  # of how the rows were read
    warning: str | None


class Rows:
    def __init__(self, task: Task, source: Source, split: str, files: list[Path], rows: list[tuple[str, Row]]) -> None:
        self._task, self._source, self._split, self._files = task, source, split, files
        self._places, self._rows = [place for place, _ in rows], [row for _, row in rows]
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
        written, keyed = self._options_and_answers()
        types, keys = self._types_and_keys(keyed)
        texts = [self._text(row, columns.question) if columns.question else _SPOKEN_QUESTION for row in self._rows]
        passages = [self._text(row, columns.passage).strip() for row in self._rows]
        if not task.template:  # a question may already hold its passage
            passages = ["" if passage in text else passage for passage, text in zip(passages, texts, strict=True)]
        question_ids = self._ids(list(map(with_passage, passages, texts)), keyed, keys)
        questions = [
            Question(
                id=question_ids[position],
                position=position,
                text=texts[position],
                passage=passages[position],
                choices=written[position],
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
        shuffled = task.shuffle or self._layout.right_option_first
        if shuffled and keys.way:
            questions = list(map(_shuffled, questions))
        if task.listening is Listening.SPOKEN:
            questions = [replace(each, text=_SPOKEN_QUESTION, spoken=each.text.strip()) for each in questions]
        self._check_listening()
        self._check_template(bool(keys.way))
        warning = keys.warning and f"{self._source.name}: {keys.warning}"
        return QuestionSet(questions, self._files, columns.audio or "", self._account(types, keys, shuffled), warning)

    def _options_and_answers(self) -> tuple[list[Any], list[Keyed]]:
        columns, written, keyed = self._columns, [], list[Keyed]()
        used = [name for name in (columns.question, columns.passage, columns.answer, *(columns.choices or ())) if name]
        for place, row in zip(self._places, self._rows, strict=True):
            try:
                for name in used:
                    if isinstance(row.get(name), Reformatted):
                        raise UserError(
                            f"{row[name]}, which may not be what was typed. Format it as Text, and retype it"
                        )
                self._check_texts(row)
                written.append(read_options(row, columns.choices or ()))
                keyed.append(Keyed(place, self._answer(row), read_choices(written[-1])))
                this, first = answer_type_of(keyed[-1].choices), answer_type_of(keyed[0].choices)
                if this is not first:
                    this.key(keyed[-1].answer, keyed[-1].choices)  # a fault of the row's own comes first
                    raise UserError(
                        f"it has {form_name(this)}'s columns, and the first row {form_name(first)}'s. "
                        "Use one kind a file"
                    )
            except UserError as error:
                raise UserError(f"{place}: {error}") from None
        return written, keyed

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

    def _types_and_keys(self, keyed: list[Keyed]) -> tuple[list[AnswerType], Keys]:
        asked, form = self._task.answer_type, answer_type_of(keyed[0].choices)
        has_options = bool(keyed[0].choices.texts)
        if asked and has_options != ("{options}" in asked.template):
            has = "have" if has_options else "have no"
            raise UserError(f"{self._task.source}: answer_type is {asked.name}, and the rows {has} options. Change it")
        if not has_options and (self._task.keys or self._task.shuffle):
            raise UserError(
                f"{self._task.source}: keys and shuffle need options, and none are found. Name their columns"
            )
        if self._layout.right_option_first:
            return [asked or form] * len(keyed), Keys(FIRST, [LETTERS[0]] * len(keyed))
        if has_options:
            return [asked or form] * len(keyed), option_keys(keyed, self._columns.choices or (), self._task.keys)
        types = [asked] * len(keyed) if asked else open_answer_types(keyed, self._columns.answer or "")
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
        return types, Keys("", values)

    def _ids(self, texts: list[str], keyed: list[Keyed], keys: Keys) -> list[str]:
        given = [self._text(row, self._columns.id) for row in self._rows]
        subject = "subject" if self._ids_as_released else self._columns.subject
        contents = [
            digest([self._text(row, subject), text.strip(), *each.choices.texts])
            for row, text, each in zip(self._rows, texts, keyed, strict=True)
        ]
        column = self._columns.audio
        if column and not all(given) and (told_by_clip := self._told_by_clip(column, contents, keys)):
            clips = (clip for file in self._files for clip in read_audio(file, column))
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

    def _account(self, types: list[AnswerType], keys: Keys, shuffled: bool) -> str:
        how = " and ".join(dict.fromkeys(answer_type.name for answer_type in types))
        if keys.way:
            how += ", with the right option first" if keys.way == FIRST else f", with keys by {keys.way}"
            how += ", shuffled" if shuffled else ""
        parts = {
            part: ", ".join(name) if isinstance(name, tuple) else name for part, name in vars(self._columns).items()
        }
        used = "; ".join(part if name == part else f"{part} = {name}" for part, name in parts.items() if name)
        where, files = self._source.name, self._source.splits[self._split]
        if not Path(files[0]).is_absolute() and not Path(where).is_file():  # of a folder or a repository
            where += f" (split {self._split}: {shorten(', '.join(files), 200)})"
        unused = shorten(", ".join(self._layout.unused), 1000) or "none"
        count = "1 question" if len(types) == 1 else f"{len(types):,} questions"
        return f"Read {count} from {where} as {how}. Columns used: {used}. Unused: {unused}."


def _shuffled(question: Question) -> Question:
    """By the question's id alone, so that every run shows the same order."""
    texts = read_choices(question.choices).texts
    order = sorted(range(len(texts)), key=lambda index: derive_seed(0, "options", question.id, index))
    key = LETTERS[order.index(LETTERS.index(question.key))]
    return replace(question, choices=[texts[index] for index in order], answer=key, key=key, answer_type=CHOICE)
