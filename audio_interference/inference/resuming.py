"""Deciding what an earlier attempt at the same path leaves to do."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace

from audio_interference.inference.planning import Run
from audio_interference.results.differences import Differences, describe_differences, differences
from audio_interference.results.journal import journal_path, read_journal_record, read_journal_rows
from audio_interference.results.record import RunRecord, read_record
from audio_interference.storage import jsonl
from audio_interference.storage.files import beside
from audio_interference.storage.jsonl import Row
from audio_interference.terminal import warn
from audio_interference.terminal.errors import UserError

_REMEDY = "Choose another output path, or pass --overwrite to replace it"


@dataclass(frozen=True)
class Saved:
    answered: frozenset[str] = frozenset()
    finished: bool = False
    record: RunRecord | None = None


def survey(run: Run, overwrite: bool) -> Saved:
    """What can be kept. Results made in another way are refused, or with `overwrite` disregarded."""
    try:
        return _survey(run)
    except UserError:
        if overwrite:
            return Saved()
        raise


def _survey(run: Run) -> Saved:
    record = read_journal_record(run.path)
    unfinished = record is not None
    if unfinished and not run.path.exists() and next(_answered_rows(run), None) is None:
        return Saved()  # nothing to lose, so the setting that made it fail can change
    if not unfinished and (not run.path.exists() or not run.path.stat().st_size):
        if (packed := beside(run.path, ".gz")).exists():
            raise UserError(f"{packed} holds this path's results. Unpack it to go on, or pass --overwrite to run again")
        return Saved()
    holder = journal_path(run.path) if unfinished else run.path
    if not (record := record or read_record(run.path)):
        raise UserError(f"{holder} exists, without a record of how it was made. {_REMEDY}")
    if changed := differences(record.by_name, run.record.by_name):
        remedy = _REMEDY + _way_to_go_on(run, changed)
        raise UserError(f"{holder} was made with other settings: {describe_differences(changed)}. {remedy}")

    # Saved clips are compared in dataset order, in which a dataset's audio streams.
    saved_clips = {row["id"]: (row.get("clip"), row.get("clip_fingerprint")) for row in _answered_rows(run)}
    questions = [question for question in run.stimuli.questions if question.id in saved_clips]
    for question in questions if run.stimuli.clips else ():
        assert run.stimuli.clips
        clip, (name, fingerprint) = run.stimuli.clips.identify(question), saved_clips[question.id]
        if clip.fingerprint != fingerprint:
            change = f"{name} has changed" if name == clip.name else f"{name} is now {clip.name}"
            raise UserError(f"{holder} was made with other clips: for question {question.id}, {change}. {_REMEDY}")
    finished = not unfinished and len(questions) == len(run.stimuli.questions)
    return Saved(frozenset(question.id for question in questions), finished, record)


def _way_to_go_on(run: Run, changed: Differences) -> str:
    """Where a default or a Hub model has moved on since the run began."""
    steps = []
    for name, (old, _) in changed.items():
        if name == "model_revision" and old and not str(old).startswith("local"):
            steps.append(f"add @{old} to the model's id")
        elif name in run.engine_flags and type(old) in (int, float, str):
            steps.append(f"pass --{name} {shlex.quote(str(old))}")
    return f", or {' and '.join(steps)} to go on" if steps else ""


def _answered_rows(run: Run) -> Iterator[Row]:
    if journal_path(run.path).exists():
        rows = read_journal_rows(run.path)
    else:
        rows = (row for _, row in jsonl.read_rows(run.path))
    return (row for row in rows if isinstance(row.get("id"), str) and "response" in row and not row.get("error"))


def kept_rows(run: Run, saved: Saved) -> Iterator[Row]:
    if saved.answered:
        yield from (row for row in _answered_rows(run) if row["id"] in saved.answered)


def warn_of_edits(run: Run, saved: Saved) -> None:
    if saved.answered and saved.record and saved.record.model.script_digest != run.record.model.script_digest:
        warn(f"the model script has changed since {run.path} was started. If that changes its answers, delete the run")


def continued_record(run: Run, saved: Saved, device: str | None) -> RunRecord:
    """The record to write, which remembers the libraries and devices that earlier rows came from."""
    devices = [device] if device else []
    if not saved.answered or not saved.record:
        return replace(run.record, devices=devices)
    earlier = saved.record.earlier_libraries
    if changed := differences(saved.record.libraries, run.record.libraries):
        warn(f"{run.path} continues with other libraries: {describe_differences(changed)}")
        earlier = [*earlier, saved.record.libraries]
    if device and saved.record.devices and device not in saved.record.devices:
        warn(f"{run.path} was started on {saved.record.devices[0]} and continues on {device}, which rounds differently")
    return replace(run.record, earlier_libraries=earlier, devices=list(dict.fromkeys(saved.record.devices + devices)))
