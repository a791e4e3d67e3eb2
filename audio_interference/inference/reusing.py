"""The answers that a sweep's other runs have saved, for the requests that a mitigation leaves as they were."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from audio_interference.inference.planning import Run
from audio_interference.provenance.requests import DROPPED, RequestKey, answer_alike, keys_of
from audio_interference.results.code import Code
from audio_interference.results.description import RunDescription
from audio_interference.results.journal import journal_path
from audio_interference.results.record import RunRecord, read_record
from audio_interference.results.saved import answered_rows
from audio_interference.storage.jsonl import Row
from audio_interference.terminal.errors import UserError

REUSED_FROM = "reused_from"
_OF_THE_ANSWER = (
    "response", "finish_reason", "prompt_tokens", "completion_tokens", "transcript", "served_model",
    "option_probabilities", "reasoning", "cut_by_server",
)  # fmt: skip


class EarlierAnswers:
    """Of the finished runs among a run's `siblings`."""

    def __init__(self, run: Run, device: str | None) -> None:
        self._answers: dict[RequestKey, Row] = {}
        self.code: Code = {}  # that made them, which today's engine may never run
        for name, path in run.siblings.items():
            with suppress(UserError, OSError):  # what cannot be read is asked
                record = None if journal_path(path).exists() else read_record(path)
                if record and _may_serve(run, path, record, device):
                    self.code |= record.model.code
                    self._add(name, answered_rows(path), record.settings.condition == run.settings.condition)

    def _add(self, name: str, rows: Iterable[Row], has_our_condition: bool) -> None:
        for row in rows:
            keys = [key for key in keys_of(row) if has_our_condition or key.heard == DROPPED]
            if keys and REUSED_FROM not in row:
                answer = {field: row[field] for field in _OF_THE_ANSWER if field in row} | {REUSED_FROM: name}
                for key in keys:
                    self._answers.setdefault(key, answer)

    def to(self, request: Row) -> Row | None:
        """The fields of the answer to a request, which is given as its row would tell of it."""
        return next((self._answers[key] for key in keys_of(request) if key in self._answers), None)


def _may_serve(run: Run, path: Path, record: RunRecord, device: str | None) -> bool:
    mine, theirs = run.settings, record.settings
    if not (mine.mitigation.name or theirs.mitigation.name):
        return False
    both_may_drop = run.record.mitigation_code and record.mitigation_code and theirs.condition.audio
    if mine.condition != theirs.condition and not (both_may_drop and mine.condition.audio):
        return False
    is_alike = answer_alike(RunDescription.from_record(path, record), run.record, device)
    return is_alike and not run.guard.edits(record.model.code)
