"""Reading result files, ours and the paper's, one checked row at a time."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from audio_interference.answers.choices import LETTERS, Choices, read_choices
from audio_interference.answers.types import (
    ANSWER_TYPES,
    CHOICE,
    LABELLED_CHOICE,
    PAPERS_TYPES,
    AnswerType,
    answer_type_of,
)
from audio_interference.results.endings import has_failed
from audio_interference.results.journal import journal_path
from audio_interference.results.record import read_record
from audio_interference.storage import jsonl
from audio_interference.storage.jsonl import Row
from audio_interference.tasks.benchmarks import form_name
from audio_interference.terminal.errors import UserError, shorten
from audio_interference.terminal.messages import warn

_USUAL_CHOICES = {CHOICE: Choices([""] * 4), LABELLED_CHOICE: Choices([""] * 5, LETTERS[:5])}


@dataclass(slots=True)  # not frozen, which would cost a tenth of the scoring time
class ResultRow:
    line: int
    id: str | int | None
    answer_type: AnswerType
    choices: Choices
    gold: str
    responses: list[str]
    truncated: list[bool | None]  # of each response; None where the file does not say
    failed: bool
    fields: Row  # the row as it stands in the file
    question: str | None  # None where only the prompt tells it
    starts_in_a_thought: bool = False  # the prompt ended in an opening tag

    @property
    def planned_samples(self) -> int | None:
        """Of a vote that was allowed to stop early."""
        planned = self.fields.get("planned_samples")
        return planned if type(planned) is int else None

    @property
    def hint(self) -> str | None:
        """The wrong answer that a voice suggested. It is read as a key is, since pandas turns "17" into 17."""
        if self.question is None or (hint := self.fields.get("hint")) in (None, ""):
            return None
        try:
            return self.answer_type.key(hint, Choices(self.choices.texts))
        except UserError:  # another program's field of that name
            return None


def read_results(path: Path, expected: AnswerType | None = None, lists: bool = True) -> Iterator[ResultRow]:
    """Rows must be of the expected type. Without `lists`, a row may hold only one response."""
    record = None
    with suppress(UserError):  # a broken record does not stop the rows from being scored
        record = read_record(path)
    # Only the record says so. A guess from the other rows would read one response in two ways in two files.
    thinking = bool(record and record.model.prompts_open_a_thought)
    for row in _checked_rows(path, expected, lists):
        row.starts_in_a_thought = thinking
        yield row


def _checked_rows(path: Path, expected: AnswerType | None, lists: bool) -> Iterator[ResultRow]:
    if journal_path(path).exists():
        if not path.exists():
            raise UserError(f"{path} is not finished yet. Repeat its inference command to finish it")
        warn(f"{path} is from an earlier run: a later one at this path is not finished")
    first: ResultRow | None = None
    for line, fields in jsonl.read_rows(path, nan_as_null=True):
        try:
            row = _read_row(line, fields, expected, lists)
            if first and bool(row.choices.texts) != bool(first.choices.texts):
                raise UserError(f"only one of this row and line {first.line} has `choices`. Keep one task a file")
        except UserError as error:
            raise UserError(f"{path}, line {line}: {error}") from None
        if "choices" not in fields and row.choices.texts and (first is None or "choices" in first.fields):
            if first:
                raise UserError(f"{path}, line {line}: the row has no `choices`. Add the field")
            warn(f"{path} has no `choices`, so only the letters {row.choices.letters} count as answers")
        first = first or row
        yield row


def _read_row(line: int, fields: Row, expected: AnswerType | None, lists: bool) -> ResultRow:
    failed = has_failed(fields)
    if "response" not in fields and not failed:
        raise UserError("the row has no `response`. Give a file that an inference script wrote, or add the field")
    answer_type, choices, gold, question = _stated_key(fields, expected) or _inferred_key(fields, expected)
    identifier = fields.get("id")
    if identifier == "" or not isinstance(identifier, str | int):
        identifier = None
    responses = [""] if failed else _responses(fields["response"], lists)
    reasons = fields.get("finish_reason")
    if not isinstance(reasons, list) or len(reasons) != len(responses):
        reasons = [reasons] * len(responses)
    truncated = [reason == "length" if isinstance(reason, str) else None for reason in reasons]
    return ResultRow(line, identifier, answer_type, choices, gold, responses, truncated, failed, fields, question)


_Key = tuple[AnswerType, Choices, str, str | None]  # with the question


def _stated_key(fields: Row, expected: AnswerType | None) -> _Key | None:
    """Another program's rows may have fields of these names too, but hardly all three with one of our types."""
    key, question = fields.get("key"), fields.get("question")
    answer_type = ANSWER_TYPES.get(str(fields.get("answer_type")))
    if not answer_type or key is None or question is None:
        return None
    choices = read_choices(fields.get("choices"))
    if expected and expected is not answer_type and not (expected in _USUAL_CHOICES and choices.texts):
        raise _other_form(expected, answer_type)
    if bool(choices.texts) != (answer_type in _USUAL_CHOICES):
        raise UserError(f"`choices` does not fit the `answer_type` {answer_type.name}. Restore the row")
    return answer_type, choices, answer_type.key(key, Choices(choices.texts)), str(question)


def _inferred_key(fields: Row, expected: AnswerType | None) -> _Key:
    """Of the paper's rows, and those of our first release."""
    if (answer := fields.get("answer")) is None:
        raise UserError("the row has no `answer`. Add the field, with the question's key")
    choices = _choices(fields, answer, expected)
    answer_type = answer_type_of(choices)
    return answer_type, choices, answer_type.key(answer, choices), None


def _other_form(expected: AnswerType, found: AnswerType) -> UserError:
    remedy = f"pass --task_id {form_name(found)}" if found in PAPERS_TYPES else "drop --task_id"
    return UserError(
        f"--task_id says {form_name(expected)}, but `choices` and `answer` have the form of {form_name(found)}. "
        f"Check the file, or {remedy}"
    )


def _choices(fields: Row, answer: Any, expected: AnswerType | None) -> Choices:
    if "choices" not in fields and "###" not in str(answer):
        if expected in _USUAL_CHOICES:
            return _USUAL_CHOICES[expected]
        if expected is None:
            raise UserError("the row has no `choices`, so its task is unclear. Pass --task_id gsm8k, mmlu or arc")
    choices = read_choices(fields.get("choices"))
    if expected and (found := answer_type_of(choices)) is not expected:
        # With a letter for its key, a plain list of options means the same in either task.
        lettered = expected is LABELLED_CHOICE and found is CHOICE and str(answer).isalpha()
        if not lettered:
            raise _other_form(expected, found)
    return choices


def _responses(response: Any, lists: bool) -> list[str]:
    if type(response) is str:
        return [response]
    samples = response if isinstance(response, list) else [response]
    if len(samples) > 1 and not lists:
        raise UserError(
            f"`response` is a list of {len(samples)} samples. Pass --scs to score their vote, or --per_sample"
        )
    if any(isinstance(sample, list | dict | bool) for sample in samples):
        raise UserError(f"`response` is {shorten(response)}. Give the model's text, or a list of texts")
    return ["" if sample is None else str(sample) for sample in samples] or [""]
