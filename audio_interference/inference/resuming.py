"""Deciding what an earlier attempt at the same path leaves to do."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from audio_interference.inference.edits import REMEDY, CodeGuard, describe_edits
from audio_interference.inference.growing import OF_THE_QUESTIONS, includes
from audio_interference.inference.planning import Run
from audio_interference.results.code import Code
from audio_interference.results.differences import Differences, describe_differences, differences
from audio_interference.results.journal import journal_path, read_journal_record, read_journal_rows
from audio_interference.results.record import RunRecord, read_record, record_path
from audio_interference.results.revisions import prove_sameness
from audio_interference.storage import jsonl
from audio_interference.storage.files import beside, write_text
from audio_interference.storage.jsonl import Row
from audio_interference.terminal import warn, warn_once
from audio_interference.terminal.errors import UserError

_REMEDY = "Choose another output path, or pass --overwrite to replace it"


@dataclass(frozen=True)
class Saved:
    answered: frozenset[str] = frozenset()
    finished: bool = False
    record: RunRecord | None = None
    is_pilot: bool = False  # a finished run of some of these questions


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
    changed = differences(record.by_name, run.record.by_name)
    if run.settings.early_stop:
        changed.pop("early_stop", None)  # a whole vote has the same winner
    saved_ids = (str(row.get("id")) for row in _saved_rows(run))
    grows = bool(changed.keys() & OF_THE_QUESTIONS) and includes(run.stimuli.questions, record, saved_ids)
    if grows:
        changed = {name: values for name, values in changed.items() if name not in OF_THE_QUESTIONS}
    if changed:
        remedy = _REMEDY + _way_to_go_on(run, changed)
        raise UserError(f"{holder} was made with other settings: {describe_differences(changed)}. {remedy}")
    edits = run.guard.reasons_to_refuse(record.model.code)
    if not edits and run.mitigation_guard:
        edits = run.mitigation_guard.reasons_to_refuse(record.mitigation_code)
    if edits:
        if next(_answered_rows(run), None) is None:
            return Saved()  # every question failed, and the edit may be the cure
        raise UserError(f"{describe_edits(edits)} since {holder} was made. {REMEDY}")

    # Saved clips are compared in dataset order, in which a dataset's audio streams.
    saved_clips = {row["id"]: (row.get("clip"), row.get("clip_fingerprint")) for row in _answered_rows(run)}
    questions = [question for question in run.stimuli.questions if question.id in saved_clips]
    for question in questions if run.stimuli.clips else ():
        assert run.stimuli.clips
        clip, (name, fingerprint) = run.stimuli.clips.identify(question), saved_clips[question.id]
        if clip.fingerprint != fingerprint:
            change = f"{name} has changed" if name == clip.name else f"{name} is now {clip.name}"
            raise UserError(f"{holder} was made with other clips: for question {question.id}, {change}. {_REMEDY}")
    has_these = record.questions_digest == run.record.questions_digest
    finished = not unfinished and has_these and len(questions) == len(run.stimuli.questions)
    return Saved(frozenset(question.id for question in questions), finished, record, not unfinished and not has_these)


def _way_to_go_on(run: Run, changed: Differences) -> str:
    """Where a default or a Hub model has moved on since the run began."""
    steps = []
    for name, (old, _) in changed.items():
        if name == "model_revision" and old and not str(old).startswith("local"):
            steps.append(f"add @{old} to the model's id")
        elif name == "early_stop":
            steps.append("pass --early_stop")
        elif name == "limit" and old and run.settings.limit and run.settings.limit > old:
            steps.append(f"drop --limit or give an odd multiple of {old}, which includes the earlier questions,")
        elif name == "questions" and run.settings.limit and "limit" not in changed:
            steps.append("drop --limit, if the task has only gained questions,")
        elif name in (run.record.model.flags or ()) and type(old) in (int, float, str):
            steps.append(f"pass --{name} {shlex.quote(str(old))}")
    return f", or {' and '.join(steps)} to go on" if steps else ""


def _saved_rows(run: Run) -> Iterator[Row]:
    if journal_path(run.path).exists():
        return read_journal_rows(run.path)
    return (row for _, row in jsonl.read_rows(run.path, nan_as_null=True))


def _answered_rows(run: Run) -> Iterator[Row]:
    rows = _saved_rows(run)
    return (row for row in rows if isinstance(row.get("id"), str) and "response" in row and not row.get("error"))


def kept_rows(run: Run, saved: Saved) -> Iterator[Row]:
    if saved.answered:
        questions = {question.id: question for question in run.stimuli.questions if question.id in saved.answered}
        # Rows of the first release lack these fields.
        yield from (row | questions[row["id"]].as_fields() for row in _answered_rows(run) if row["id"] in questions)


def warn_of_changes(run: Run, saved: Saved) -> None:
    """Of those that do not stop it. A sweep's cells have most in common, and so share a warning."""
    if not (saved.answered and saved.record):
        return
    before, now = saved.record.model, run.record.model
    for guard, code in (run.guard, before.code), (run.mitigation_guard, saved.record.mitigation_code):
        if guard and (edits := describe_edits(guard.edits(code))):
            warn_once(f"{edits} since earlier answers were made. If that changes them, delete those runs")
    if before.servers and not set(now.servers) <= set(before.servers):
        warn_once(
            f"earlier answers of {now.id} came from {', '.join(before.servers)}, and this is {', '.join(now.servers)}. "
            "If that is another model under the same name, choose another output path"
        )
    old, new = before.settings.get("model_revision"), now.settings.get("model_revision")
    if old != new and not prove_sameness(old, new):
        warn_once(
            f"the record of earlier answers is too old to show that the weights in {now.id} are still the same. "
            "If they have changed, choose another output path"
        )


def accept_edits(path: Path, guard: CodeGuard, mitigation_guard: CodeGuard | None) -> None:
    """Note in a finished run's record that it may go with today's code, so that --ignore_edits is needed once."""
    if record := read_record(path):
        accepted = replace(
            record,
            model=replace(record.model, code=guard.accepting(record.model.code)),
            mitigation_code=_carried_over(record.mitigation_code, mitigation_guard),
        )
        if accepted != record:
            write_text(record_path(path), accepted.to_json(indent=2))


def continued_record(run: Run, saved: Saved, device: str | None) -> RunRecord:
    """The record to write, which remembers all that earlier rows came from."""
    devices = [device] if device else []
    if not saved.answered or not saved.record:
        return replace(run.record, devices=devices)
    old = saved.record
    earlier = old.earlier_libraries
    if changed := differences(old.libraries, run.record.libraries):
        warn(f"{run.path} continues with other libraries: {describe_differences(changed)}")
        earlier = [*earlier, old.libraries]
    if device and old.devices and device not in old.devices:
        warn(f"{run.path} was started on {old.devices[0]} and continues on {device}, which rounds differently")
    model = replace(
        run.record.model,
        code=_carried_over(old.model.code, run.guard),
        servers=list(dict.fromkeys(old.model.servers + run.record.model.servers)),
    )
    return replace(
        run.record,
        model=model,
        mitigation_code=_carried_over(old.mitigation_code, run.mitigation_guard),
        earlier_libraries=earlier,
        devices=list(dict.fromkeys(old.devices + devices)),
        timing=old.timing,
    )


def _carried_over(code: Code, guard: CodeGuard | None) -> Code:
    return guard.accepting(code) if guard and not guard.refuses_edits else code
