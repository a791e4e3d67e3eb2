"""Keeping a run's record true as the run goes on, from attempt to attempt."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from audio_interference.engines.interface import Engine
from audio_interference.engines.watching import ran_files_of
from audio_interference.inference.mitigating import process_of
from audio_interference.inference.planning import Run
from audio_interference.inference.resuming import Saved
from audio_interference.provenance.differences import between_values, describe_differences, with_baseline_words
from audio_interference.provenance.edits import CodeGuard
from audio_interference.provenance.revisions import is_local
from audio_interference.provenance.sources import Source
from audio_interference.provenance.weights import is_unproven
from audio_interference.results.record import RecordedModel, RunRecord, record_path
from audio_interference.storage.files import is_read_only, write_text
from audio_interference.storage.jsonl import Row
from audio_interference.terminal.errors import ModelUnavailableError
from audio_interference.terminal.messages import warn, warn_once


def brought_up_to_date(
    result: Path, old: RunRecord, today: RecordedModel, guard: CodeGuard, mitigation_guard: CodeGuard | None
) -> RunRecord:
    """Of answers in which nothing speaks against today's model. It then holds them to today's weights and code."""
    old = with_baseline_words(old, today)
    is_in_doubt = not guard.ignore_edits and is_unproven(old.model, today, result)
    if is_in_doubt:
        warn_once(
            f"the record of earlier answers is too old to show that the weights in {today.id} are still the same. "
            "Pass --overwrite if they have changed, or --ignore_edits once if they have not"
        )
    revisions = {name: value for name, value in today.settings.items() if is_local(value)}
    model = replace(
        old.model,
        settings=old.model.settings | revisions,
        unproven_weights=is_in_doubt,
        code=guard.accepting(old.model.code),
        confirmed_servers=_joined(old.model.confirmed_servers, today.confirmed_servers),
    )
    mitigation_code = mitigation_guard.accepting(old.mitigation_code) if mitigation_guard else old.mitigation_code
    return replace(old, model=model, mitigation_code=mitigation_code)


def rewrite_record(result: Path, record: RunRecord) -> None:
    """A record that was read has lost any secret that its file holds."""
    path, text = record_path(result), record.to_json(indent=2)
    with suppress(PermissionError):  # the folder may be someone else's
        if path.read_bytes() != text.encode() and not is_read_only(path.parent):
            write_text(path, text)


def continued_record(run: Run, saved: Saved, device: str | None) -> RunRecord:
    """The record to write, which remembers all that earlier rows came from."""
    devices = [device] if device else []
    if not saved.answered or not saved.record:
        return replace(run.record, devices=devices)
    today = run.record.model
    old = brought_up_to_date(run.path, saved.record, today, run.guard, run.mitigation_guard)
    earlier = old.earlier_libraries
    if changed := between_values(old.libraries, run.record.libraries):
        warn(f"{run.path} continues with other libraries: {describe_differences(changed)}")
        earlier = [*earlier, old.libraries]
    if device and old.devices and device not in old.devices:
        warn(f"{run.path} was started on {old.devices[0]} and continues on {device}, which rounds differently")
    model = replace(
        today,
        code=old.model.code,
        unproven_weights=old.model.unproven_weights,
        servers=_joined(old.model.servers, today.servers),
        confirmed_servers=old.model.confirmed_servers,
        served_models=_joined(old.model.served_models, today.served_models),
    )
    return replace(
        run.record,
        model=model,
        mitigation_code=old.mitigation_code,
        earlier_libraries=earlier,
        devices=_joined(old.devices, devices),
        timing=old.timing,
    )


class Makers:
    """Puts on record what made an answer, before that answer is saved. A failed request leaves no mark."""

    def __init__(self, run: Run, engine: Engine | None) -> None:
        self._run, self._engine = run, engine
        self._files_noted: int | None = None

    def of(self, row: Row, record: RunRecord) -> RunRecord:
        if row.get("error"):
            return record
        if (name := row.get("served_model")) and name not in record.model.served_models:
            record = self._with_served_model(record, name)
        process = process_of(self._run.settings.mitigation)
        of_model, of_mitigation = ran_files_of(self._engine), process.files() if process else []
        if self._files_noted == (count := len(of_model) + len(of_mitigation)):
            return record
        self._files_noted = count
        return self._with_code(record, of_model, of_mitigation)

    def _with_served_model(self, record: RunRecord, name: str) -> RunRecord:
        earlier = record.model.served_models
        if earlier and not self._run.guard.ignore_edits:
            raise ModelUnavailableError(
                f"the server answers as {name}, and earlier answers came from {earlier[-1]}. "
                "Serve that model again, or pass --ignore_edits if these are two names of one model"
            )
        return replace(record, model=replace(record.model, served_models=[*earlier, name]))

    def _with_code(self, record: RunRecord, of_model: list[Source], of_mitigation: list[Source]) -> RunRecord:
        model = replace(record.model, code=self._run.guard.after_running(record.model.code, of_model))
        guard = self._run.mitigation_guard
        mitigation_code = guard.after_running(record.mitigation_code, of_mitigation) if guard else {}
        return replace(record, model=model, mitigation_code=mitigation_code)


def _joined(earlier: list[str], later: list[str]) -> list[str]:
    return list(dict.fromkeys(earlier + later))
