"""Deciding what an earlier attempt at the same path leaves to do."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from audio_interference.inference.planning import Run
from audio_interference.provenance.differences import (
    Differences,
    between_runs,
    describe_differences,
    with_baseline_words,
)
from audio_interference.provenance.edits import REMEDY, describe_edits
from audio_interference.provenance.revisions import is_local
from audio_interference.provenance.stimuli import OF_THE_QUESTIONS, changed_clip, includes
from audio_interference.provenance.weights import is_unproven
from audio_interference.results.endings import may_be_cut, reasons_of
from audio_interference.results.journal import journal_path, read_journal_record
from audio_interference.results.record import RunRecord, read_record
from audio_interference.results.saved import answered_rows, has_answers, saved_rows
from audio_interference.storage.files import beside
from audio_interference.storage.jsonl import Row
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.secrets import hide_within

_REMEDY = "Choose another output path, or pass --overwrite to replace it"


@dataclass(frozen=True)
class Saved:
    answered: frozenset[str] = frozenset()
    finished: bool = False
    record: RunRecord | None = None
    is_pilot: bool = False  # a finished run of some of these questions
    has_less_room: bool = False  # it was made with a lower token limit
    cut: frozenset[str] = frozenset()  # at that limit, and so not among the answered


class ForeignFileError(UserError):
    """Nothing shows that we wrote it."""


def survey(run: Run, overwrite: bool, replace_any_file: bool = False) -> Saved:
    """What can be kept. Results made in another way are refused, or with `overwrite` disregarded."""
    try:
        saved = _survey(run)
    except UserError as refusal:
        if replace_any_file or (overwrite and not isinstance(refusal, ForeignFileError)):
            return Saved()
        raise
    if overwrite and saved.has_less_room:
        return Saved()
    if overwrite and saved.record and not run.guard.ignore_edits:
        return Saved() if is_unproven(saved.record.model, run.record.model, run.path) else saved
    return saved


def _survey(run: Run) -> Saved:
    record, holder = _saved_record(run.path)
    unfinished = holder != run.path
    if not record or (not has_answers(run.path) and not (unfinished and run.path.exists())):
        return Saved()  # nothing to lose, so the setting or the typo that made it fail can change
    record = with_baseline_words(record, run.record.model)
    changed = between_runs(record, run.record)
    allowed = {"early_stop"} if run.settings.early_stop else set()  # a whole vote has the same winner
    raised = {name for name, (old, new) in changed.items() if _only_adds_room(run, name, old, new)}
    allowed |= raised
    saved_ids = (str(row.get("id")) for row in saved_rows(run.path))
    if changed.keys() & OF_THE_QUESTIONS and includes(run.stimuli.questions, record, saved_ids):
        allowed |= OF_THE_QUESTIONS
    if changed := {name: values for name, values in changed.items() if name not in allowed}:
        remedy = _REMEDY + _way_to_go_on(run, changed)
        what = "weights" if "model_revision" in changed else "settings"
        raise UserError(f"{holder} was made with other {what}: {describe_differences(changed)}. {remedy}")
    if raised and has_answers(run.path) and not any(any(reasons_of(row)) for row in answered_rows(run.path)):
        raise UserError(
            f"{holder} was made with other settings: {describe_differences(between_runs(record, run.record))}. "
            f"Its rows have no `finish_reason`, so nothing tells which answers were cut. {_REMEDY}"
        )
    edits = run.guard.reasons_to_refuse(record.model.code)
    if not edits and run.mitigation_guard:
        edits = run.mitigation_guard.reasons_to_refuse(record.mitigation_code)
    if edits:
        if not has_answers(run.path):
            return Saved()
        raise UserError(f"{describe_edits(edits)} since {holder} was made. {REMEDY}")
    questions, clips = run.stimuli.questions, run.stimuli.clips
    if clips and (change := changed_clip(questions, clips, answered_rows(run.path))):
        raise UserError(f"{holder} was made with other clips: {change}. {_REMEDY}")
    answered = frozenset(row["id"] for row in answered_rows(run.path)) & {question.id for question in questions}
    has_these = record.questions_digest == run.record.questions_digest
    finished = not unfinished and has_these and len(answered) == len(questions) and not raised
    cut = frozenset(row["id"] for row in answered_rows(run.path) if may_be_cut(row)) if raised else frozenset()
    return Saved(answered - cut, finished, record, not unfinished and not has_these, bool(raised), answered & cut)


def _only_adds_room(run: Run, name: str, old: Any, new: Any) -> bool:
    """An answer that ended by itself is then the one that the new setting gives too."""
    if name == "max_tokens":
        return old is not None and (new is None or new > old)
    return run.model.backend.only_adds_room(name, old, run.model.options)


def _saved_record(path: Path) -> tuple[RunRecord | None, Path]:
    """With the file that holds its rows. None where no rows are saved."""
    remedy = "Move it away, or choose another output path"
    try:
        if record := read_journal_record(path):
            return record, journal_path(path)
        record = read_record(path)
    except UserError as error:
        raise ForeignFileError(str(error)) from None
    if not path.exists() or not path.stat().st_size:
        if (packed := beside(path, ".gz")).exists():
            raise UserError(f"{packed} holds this path's results. Unpack it to go on, or pass --overwrite to run again")
        return None, path
    if not record:
        raise ForeignFileError(
            f"{path} exists, without a record of how it was made. {remedy}. "
            "Only an inference script's --overwrite replaces such a file"
        )
    return record, path


def _way_to_go_on(run: Run, changed: Differences) -> str:
    """Where a default or a Hub model has moved on since the run began."""
    steps = []
    for name, (old, _) in changed.items():
        if name == "model_revision" and old and not is_local(old):
            steps.append(f"add @{old} to the model's id")
        elif name == "max_tokens" and old:
            steps.append(f"pass --max_tokens {old} or more")
        elif name in ("early_stop", "direct"):
            steps.append(f"{'pass' if old else 'drop'} --{name}")
        elif name == "limit" and old and run.settings.limit and run.settings.limit > old:
            steps.append(
                f"pass --limit {3 * old} or {5 * old} (any odd multiple of {old} keeps its answers) or no limit"
            )
        elif name == "limit":
            steps.append(f"pass --limit {old}" if old else "drop --limit")
        elif name == "questions" and run.settings.limit and "limit" not in changed:
            steps.append("drop --limit, if the task has only gained questions,")
        elif name in (run.record.model.flags or ()) and type(old) in (int, float, str):
            steps.append(f"pass --{name} {shlex.quote(str(old))}")
    return f", or {' and '.join(steps)} to go on" if steps else ""


def kept_rows(run: Run, saved: Saved) -> Iterator[Row]:
    questions = {question.id: question for question in run.stimuli.questions if question.id in saved.answered}
    for row in answered_rows(run.path) if questions else ():
        if question := questions.get(row["id"]):
            # Older rows may quote a secret, and lack the question's fields.
            yield row | {"response": hide_within(row["response"])} | question.as_fields()
