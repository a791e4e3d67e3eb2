"""Checking a whole study, then running what is left of it."""

from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import PurePosixPath

from audio_interference.conditions.materials import Materials
from audio_interference.engines.own_code import RanFile
from audio_interference.inference.edits import REMEDY, CodeGuard, describe_edits
from audio_interference.inference.loading import ChosenModel, check_engine
from audio_interference.inference.mitigating import process_of
from audio_interference.inference.planning import Run, open_stimuli, plan_run
from audio_interference.inference.resuming import accept_edits, survey, warn_of_changes
from audio_interference.results.manifest import Manifest, add_to_manifest, read_manifest, version_of
from audio_interference.results.record import RunRecord
from audio_interference.storage.locking import exclusive, remove_stale_lock
from audio_interference.study.cells import Cell, expand
from audio_interference.study.flags import Study
from audio_interference.study.labels import Labels
from audio_interference.study.model_folders import records_of
from audio_interference.study.model_process import run_model
from audio_interference.terminal import explain, progress, say, warn
from audio_interference.terminal.errors import ModelUnavailableError, UserError
from audio_interference.terminal.exits import refusing_exits
from audio_interference.terminal.tables import aligned


@dataclass
class Plan:
    cells: list[Cell]
    labels: Labels
    models: dict[str, ChosenModel] = field(default_factory=dict)  # by name, with the flags of their first cells
    unfinished: dict[str, list[Run]] = field(default_factory=dict)  # by model
    failures: dict[str, str] = field(default_factory=dict)  # by model
    edits: dict[str, dict[str, RanFile]] = field(default_factory=dict)  # by model, as its earlier records show them
    listing: list[tuple[str, str, str]] = field(default_factory=list)
    left: dict[PurePosixPath, int] = field(default_factory=dict)  # the questions that each cell has yet to ask
    question_counts: dict[str, int] = field(default_factory=dict)  # by text task
    to_replace: dict[str, str] = field(default_factory=dict)  # as in the manifest
    requests: int = 0

    def describe(self) -> str:
        states = Counter(state for _, state, _ in self.listing)
        blocked = f", {states['blocked']:,} blocked" if states["blocked"] else ""
        stops_early = any(cell.settings.early_stop and self.left[cell.file] for cell in self.cells)
        requests = f"{'at most ' if stops_early else ''}{self.requests:,} requests"
        return f"{len(self.cells):,} cells, {states['done']:,} done{blocked}; {requests} to make."

    def table(self) -> str:
        return aligned([("Cell", "State", "Requests"), *self.listing])


@refusing_exits()
def plan_study(study: Study) -> Plan:
    """A mistake in the arguments stops everything. A model that cannot run here is set aside."""
    materials = Materials(study.skip_bad_clips)
    while True:
        plan = _plan(study, materials)
        if study.dry_run or _claim_names(study, plan):
            return plan


def _claim_names(study: Study, plan: Plan) -> bool:
    """A sweep beside this one may have taken one since the planning began."""
    planned = Manifest({str(cell.file): cell.name for cell in plan.cells}, plan.labels.given, plan.to_replace)
    return add_to_manifest(study.output_dir, planned, lambda now: plan.labels.still_free(now.labels))


def _plan(study: Study, materials: Materials) -> Plan:
    manifest = read_manifest(study.output_dir)
    labels = Labels(manifest.labels)
    plan = Plan(expand(study, manifest, labels, materials), labels)
    models = list(dict.fromkeys(cell.model_folder for cell in plan.cells))
    for name, model in {cell.model_folder: cell.model for cell in plan.cells}.items():
        plan.edits[name] = {}
        for _, record in records_of(name, manifest, study.output_dir) if model.guard.refuses_edits else ():
            plan.edits[name] |= model.guard.edits(record.model.code)
    with progress("Checking cells", len(plan.cells), "cells", delay=3) as bar:
        for cell in sorted(plan.cells, key=lambda cell: models.index(cell.model_folder)):
            state, left = _plan_cell(study, plan, cell, materials)
            plan.left[cell.file] = left
            if study.overwrite and state in ("to do", "blocked") and (study.output_dir / cell.file).is_file():
                # It stays until its successor is whole, and must not be taken for that.
                plan.to_replace[str(cell.file)] = version_of(study.output_dir / cell.file)
            plan.requests += (requests := left * cell.settings.num_samples)
            plan.listing.append((str(cell.file), state, f"{requests:,}"))
            bar.update()
    for name in plan.unfinished:
        _check_other_cells(study, plan, name, manifest)
    return plan


def _check_other_cells(study: Study, plan: Plan, name: str, manifest: Manifest) -> None:
    """The report compares new cells with those of earlier sweeps too."""
    model, planned = plan.models[name], {study.output_dir / cell.file for cell in plan.cells}
    for path, record in records_of(name, manifest, study.output_dir):
        if path in planned:
            continue
        edits = model.guard.reasons_to_refuse(record.model.code)
        if not edits and (guard := _mitigation_guard(study, model, record)):
            edits = guard.reasons_to_refuse(record.mitigation_code)
        if edits and not study.overwrite:
            raise UserError(f"{describe_edits(edits)} since {path} was made. {REMEDY}")
        if edits:
            warn(f"{describe_edits(edits)} since {path} was made, and that cell is not in this grid. Add or delete it")
            return


def _mitigation_guard(study: Study, model: ChosenModel, record: RunRecord) -> CodeGuard | None:
    """Of the script that this study has under the name of the record's mitigation."""
    for mitigation in study.mitigations.values():
        if mitigation.name == record.settings.mitigation.name and (process := process_of(mitigation)):
            return CodeGuard.of_mitigation(process, model.ignore_edits)
    return None


def _plan_cell(study: Study, plan: Plan, cell: Cell, materials: Materials) -> tuple[str, int]:
    """The cell's state, and how many of its questions are left."""
    name, path = cell.model_folder, study.output_dir / cell.file
    total = len(open_stimuli(cell.settings, materials).questions)
    if not cell.settings.task.listening:
        plan.question_counts[cell.name.task] = total
    if name in plan.failures:
        return "blocked", total
    model = cell.model_for(path)
    plan.models.setdefault(name, model)
    try:
        run = plan_run(model, cell.settings, path, materials)
        run = replace(run, guard=replace(run.guard, elsewhere=plan.edits[name]))
        saved = survey(run, study.overwrite)
        if saved.finished:
            warn_of_changes(run, saved)
            return "done", 0
        if name not in plan.unfinished:
            check_engine(model)
    except ModelUnavailableError as error:
        plan.failures[name] = explain(error)
        warn(f"{name} cannot run: {plan.failures[name]}")
        return "blocked", total
    plan.unfinished.setdefault(name, []).append(run)
    return "started" if saved.answered else "to do", total - len(saved.answered)


def run_study(study: Study, plan: Plan) -> None:
    """Adds the models that fail to `plan.failures`."""
    manifest = read_manifest(study.output_dir)
    for name, model in plan.models.items():
        for path, record in records_of(name, manifest, study.output_dir) if model.ignore_edits else ():
            with exclusive(path):
                accept_edits(path, model.guard, _mitigation_guard(study, model, record))
    say(plan.describe())
    try:
        for run in chain.from_iterable(plan.unfinished.values()):
            run.stimuli.prepare(run.stimuli.questions)
        for name, runs in plan.unfinished.items():
            if name not in plan.failures and (problem := run_model(plan.models[name], runs, study.overwrite)):
                plan.failures[name] = problem
                warn(f"{name} failed: {problem}")
    except KeyboardInterrupt as stop:
        stop.add_note("Every answer so far is saved, and the same command continues.")
        raise
    finally:
        for cell in plan.cells:  # a finished cell is never locked again, so its lock file would stay for good
            remove_stale_lock(study.output_dir / cell.file)
