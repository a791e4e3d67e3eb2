"""Reading result files, ours and the paper's, one checked row at a time."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from audio_interference import jsonl
from audio_interference.errors import UserError, shorten
from audio_interference.jsonl import Row
from audio_interference.results.journal import journal_path
from audio_interference.results.record import read_record
from audio_interference.tasks import LETTERS, Kind, Options, gold_answer, read_options
from audio_interference.terminal import warn

_USUAL_OPTIONS = {Kind.MMLU: Options(Kind.MMLU, [""] * 4), Kind.ARC: Options(Kind.ARC, [""] * 5, LETTERS[:5])}


@dataclass(slots=True)  # not frozen, which would cost a tenth of the scoring time
class ResultRow:
    line: int
    id: str | int | None
    options: Options
    gold: str
    responses: list[str]
    truncated: list[bool | None]  # of each response; None where the file does not say
    failed: bool
    fields: Row  # the row as it stands in the file


def read_results(path: Path, kind: Kind | None = None, lists: bool = True) -> Iterator[ResultRow]:
    """Rows must be of the given kind. Without `lists`, a row may hold only one response."""
    if journal_path(path).exists():
        if not path.exists():
            raise UserError(f"{path} is not finished yet. Repeat its inference command to finish it")
        warn(f"{path} is from an earlier run: a later one at this path is not finished")
    first: ResultRow | None = None
    count = 0
    for count, (line, fields) in enumerate(jsonl.read_rows(path), 1):  # noqa: B007
        try:
            row = _read_row(line, fields, kind, lists)
            if first and (row.options.kind is Kind.GSM8K) != (first.options.kind is Kind.GSM8K):
                raise UserError(f"only one of this row and line {first.line} has `choices`. Keep one task a file")
        except UserError as error:
            raise UserError(f"{path}, line {line}: {error}") from None
        if "choices" not in fields and row.options.texts and (first is None or "choices" in first.fields):
            if first:
                raise UserError(f"{path}, line {line}: the row has no `choices`. Add the field")
            warn(f"{path} has no `choices`, so only the letters {LETTERS[: len(row.options.texts)]} count as answers")
        first = first or row
        yield row
    with suppress(UserError):  # a broken record does not stop the rows from being scored
        if (record := read_record(path)) and record.question_count != count:
            warn(
                f"{path} has {count} rows, and its run wrote {record.question_count}. Copy it again, or repeat the run"
            )


def _read_row(line: int, fields: Row, kind: Kind | None, lists: bool) -> ResultRow:
    failed = bool(fields.get("error"))
    if "response" not in fields and not failed:
        raise UserError("the row has no `response`. Give a file that an inference script wrote, or add the field")
    if (answer := fields.get("answer")) is None:
        raise UserError("the row has no `answer`. Add the field, with the question's key")
    options = _options(fields, answer, kind)
    identifier = fields.get("id")
    if identifier == "" or not isinstance(identifier, str | int):
        identifier = None
    responses = [""] if failed else _responses(fields["response"], lists)
    reasons = fields.get("finish_reason")
    if not isinstance(reasons, list) or len(reasons) != len(responses):
        reasons = [reasons] * len(responses)
    truncated = [reason == "length" if isinstance(reason, str) else None for reason in reasons]
    return ResultRow(line, identifier, options, gold_answer(answer, options), responses, truncated, failed, fields)


def _options(fields: Row, answer: Any, kind: Kind | None) -> Options:
    if "choices" not in fields:
        if kind in _USUAL_OPTIONS and "###" not in str(answer):
            return _USUAL_OPTIONS[kind]
        if kind is None and "###" not in str(answer):
            raise UserError("the row has no `choices`, so its task is unclear. Pass --task_id gsm8k, mmlu or arc")
    options = read_options(fields.get("choices"))
    # With a letter for its key, a plain list of options means the same in either task.
    lettered = kind is Kind.ARC and options.kind is Kind.MMLU and str(answer).isalpha()
    if kind and kind is not options.kind and not lettered:
        raise UserError(
            f"--task_id says {kind}, but `choices` and `answer` have the form of {options.kind}. "
            f"Check the file, or pass --task_id {options.kind}"
        )
    return options


def _responses(response: Any, lists: bool) -> list[str]:
    if type(response) is str:
        return [response]
    samples = response if isinstance(response, list) else [response]
    if len(samples) > 1 and not lists:
        raise UserError(f"`response` is a list of {len(samples)} samples. Pass --scs to score their vote")
    if any(isinstance(sample, list | dict | bool) for sample in samples):
        raise UserError(f"`response` is {shorten(response)}. Give the model's text, or a list of texts")
    return ["" if sample is None else str(sample) for sample in samples] or [""]
