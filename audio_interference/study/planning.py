"""Checking a whole study before a model loads."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from audio_interference.conditions.condition import CONTROL
from audio_interference.conditions.materials import Materials
from audio_interference.inference.earlier_sampling import sampled_as_before
from audio_interference.inference.loading import check_engine
from audio_interference.inference.planning import Run, guard_of, open_materials, open_stimuli, plan_run
from audio_interference.inference.resuming import survey
from audio_interference.provenance.differences import (
    between_runs,
    describe_differences,
    what_makes_another_model,
    with_baseline_words,
)
from audio_interference.provenance.edits import CodeGuard, describe_edits
from audio_interference.results.manifest import CellName, Manifest, add_to_manifest, read_manifest, version_of
from audio_interference.results.record import RunRecord
from audio_interference.storage.files import refuse_if_read_only
from audio_interference.study.cells import Cell, expand
from audio_interference.study.claims import claim
from audio_interference.study.endpoints import refuse_one_model_under_two_names, serves_other_weights
from audio_interference.study.flags import Study
from audio_interference.study.labels import Labels
from audio_interference.study.model_folders import records_of
from audio_interference.study.plan import ModelPlan, Plan
from audio_interference.terminal.errors import ModelUnavailableError, UserError, suggest
from audio_interference.terminal.exits import refusing_exits
from audio_interference.terminal.messages import progress, warn_once


@contextmanager
def planned(study: Study) -> Iterator[Plan]:
    """A mistake in the arguments stops everything. A model that cannot run here is set aside.

    The models' folders are this sweep's for as long as the context lasts.
    """
    materials = open_materials(study.skip_bad_clips)
    redeployed: set[str] = set()
    with ExitStack() as claims:
        with refusing_exits():
            plan = _plan(study, materials, redeployed)
            while not study.dry_run and not _settle(study, plan, redeployed, claims):
                plan = _plan(study, materials, redeployed)
        yield plan


def is_sound(study: Study) -> bool:
    """Whether its models are those that gave their saved answers, and a sweep of them would be accepted."""
    try:
        with refusing_exits():
            plan = _plan(study, open_materials(study.skip_bad_clips), set())
            for each in plan.models.values():
                if each.failure or serves_other_weights(each, overwrite=False):
                    return False
                if each.folder.is_dir():  # or the claim would leave a folder behind
                    with claim(each.folder, each.today):
                        pass
    except Exception:  # a user's script may raise anything
        return False
    return not plan.to_replace and not any(each.failure or each.unchecked for each in plan.models.values())


def _settle(study: Study, plan: Plan, redeployed: set[str], claims: ExitStack) -> bool:
    """Ask the endpoints, and take the names. False where what that brings to light calls for another plan."""
    for each in plan.usable:
        if each.folder.name not in redeployed and serves_other_weights(each, study.overwrite):
            redeployed.add(each.folder.name)
            return False
    refuse_one_model_under_two_names(plan, study.output_dir)

    def take_names(now: Manifest) -> bool:
        if not plan.labels.still_free(now.labels):  # a sweep beside this one has taken one meanwhile
            return False
        for each in plan.usable:
            claims.enter_context(claim(each.folder, each.today))
        return True

    added = Manifest({str(cell.file): cell.name for cell in plan.cells}, plan.labels.given, plan.to_replace)
    return add_to_manifest(study.output_dir, added, take_names)


def _plan(study: Study, materials: Materials, redeployed: set[str]) -> Plan:
    manifest = read_manifest(study.output_dir)
    labels = Labels(manifest.labels)
    plan = Plan(expand(study, manifest, labels, materials), labels)
    all_cells = manifest.cells | {str(cell.file): cell.name for cell in plan.cells}
    models = dict.fromkeys(named.model for named in all_cells.values())
    if study.reference is not None and study.reference not in models:
        raise UserError(f"--reference {study.reference} is no model of this study. {suggest(study.reference, models)}")
    for file, named in all_cells.items():
        plan.families.setdefault(_family(file, named), []).append(file)
    for cell in plan.cells:
        if (name := cell.model_folder) not in plan.models:
            earlier = dict(records_of(name, manifest, study.output_dir))
            plan.models[name] = ModelPlan(study.output_dir / name, cell.model, earlier)
    names = list(plan.models)
    with progress("Checking cells", len(plan.cells), "cells", delay=3) as bar:
        for cell in sorted(plan.cells, key=lambda cell: names.index(cell.model_folder)):
            state, left = _plan_cell(study, plan, cell, materials, cell.model_folder in redeployed)
            plan.left[cell.file] = left
            if study.overwrite and state in ("to do", "blocked") and (study.output_dir / cell.file).is_file():
                # It stays until its successor is whole, and must not be taken for that.
                plan.to_replace[str(cell.file)] = version_of(study.output_dir / cell.file)
            plan.requests += (requests := left * cell.settings.num_samples)
            plan.listing.append((str(cell.file), state, f"{requests:,}"))
            bar.update()
    for each in plan.usable:
        if each.unfinished:
            _check_other_cells(study, each)
            _warn_of_lower_limits(each)
    return plan


def _plan_cell(study: Study, plan: Plan, cell: Cell, materials: Materials, is_redeployed: bool) -> tuple[str, int]:
    """The cell's state, and how many of its questions are left."""
    own, path = plan.models[cell.model_folder], study.output_dir / cell.file
    total = len(open_stimuli(cell.settings, materials).questions)
    if not cell.settings.task.listening:
        plan.question_counts[cell.name.task] = total
    if own.failure:
        return "blocked", total
    try:
        run = _among_earlier_runs(plan_run(cell.model, cell.settings, path, materials), own, is_redeployed)
        run = replace(run, siblings=_siblings(study, plan, cell))
        if not study.overwrite:
            run = sampled_as_before(run, [own.earlier[path]] if path in own.earlier else own.earlier.values())
        own.runs.append(run)
        saved = survey(run, study.overwrite)
        if saved.answered or saved.cut:
            own.kept.add(path)
        if saved.has_less_room:
            own.raised.append(run)
        if saved.finished:
            return "done", 0
        if not study.dry_run:
            refuse_if_read_only(path, study.output_dir)
        if not own.unfinished:
            check_engine(cell.model)
    except ModelUnavailableError as error:
        own.set_aside(error)
        return "blocked", total
    own.unfinished.append(run)
    own.questions_left[path] = total - len(saved.answered)
    return "started" if saved.answered else "to do", total - len(saved.answered)


def _family(file: str, name: CellName) -> tuple[str, str, bool]:
    """The cells that may share answers. A control never gets the baseline's."""
    return file.partition("/")[0], name.task, name.condition == CONTROL


def _siblings(study: Study, plan: Plan, cell: Cell) -> dict[str, Path]:
    """By their paths within the model's folder."""
    files = plan.families[_family(str(cell.file), cell.name)]
    return {file.partition("/")[2]: study.output_dir / file for file in files if file != str(cell.file)}


def _among_earlier_runs(run: Run, own: ModelPlan, is_redeployed: bool) -> Run:
    """With what only the records in the model's folder can tell. The first cell finds that out for all."""
    if own.runs:
        first = own.runs[0]
        run = replace(run, guard=first.guard)
        return run.with_model(deployment=own.today.deployment, served_models=own.today.served_models)
    earlier = [record.model for record in own.earlier.values()]
    edits = {module: now for model in earlier for module, now in run.guard.edits(model.code).items()}
    deployment = max((model.deployment for model in earlier), default=1) + is_redeployed
    alike = (model for model in earlier if (model.id, model.deployment) == (own.model.id, deployment))
    served = list(dict.fromkeys(name for model in alike for name in model.served_models))
    run = replace(run, guard=replace(run.guard, elsewhere=edits))
    return run.with_model(deployment=deployment, served_models=served)


def _check_other_cells(study: Study, own: ModelPlan) -> None:
    """The report and the release check take a folder for one model, whichever sweeps filled it."""
    in_grid = {run.path for run in own.runs}
    for path, record in own.earlier.items():
        if path in in_grid or not (reason := why_not_todays(study, own, record)):
            continue
        if not study.overwrite:
            remedy = "Give --labels a new name, or pass --overwrite with that cell in the grid"
            if not what_makes_another_model(record.model, own.today):
                remedy += ", or --ignore_edits if the edit changes no answer"
            raise UserError(f"{reason} since {path} was made. {remedy}")
        warn_once(f"{reason}, so cells in {own.folder} that are not in this grid stay apart. Add or delete them")


def _warn_of_lower_limits(own: ModelPlan) -> None:
    """No refusal, since cells that several sweeps made may not fit into one grid."""
    in_grid = {run.path for run in own.runs}
    limits = {run.settings.task.source: run.record for run in own.raised}
    for path, record in own.earlier.items():
        today = limits.get(record.settings.task.source)
        if today and path not in in_grid and between_runs(record, today).keys() & {"max_tokens", "max_model_len"}:
            warn_once(
                f"{path} is not in this grid and keeps its token limit, so the report cannot compare it with this "
                "grid's cells. Repeat its sweep with the new limit, which asks only its cut answers again"
            )


def why_not_todays(study: Study, own: ModelPlan, record: RunRecord) -> str | None:
    """In words, what keeps the answers from being this model's."""
    edits = own.model.guard.reasons_to_refuse(record.model.code)
    if not edits and (guard := mitigation_guard_for(study, own, record)):
        edits = guard.reasons_to_refuse(record.mitigation_code)
    if edits:
        return describe_edits(edits)
    changed = what_makes_another_model(with_baseline_words(record, own.today).model, own.today)
    return f"the model has changed ({describe_differences(changed)})" if changed else None


def mitigation_guard_for(study: Study, own: ModelPlan, record: RunRecord) -> CodeGuard | None:
    """Of the script that this study has under the name of the record's mitigation."""
    for mitigation in study.mitigations.values():
        if mitigation.call[0] == record.settings.mitigation.call[0]:
            return guard_of(mitigation, own.model.ignore_edits)
    return None
