"""Checking a whole study, then running what is left of it."""

from collections import Counter
from dataclasses import dataclass, field

from audio_interference.errors import ModelUnavailableError
from audio_interference.inference.loading import check_engine
from audio_interference.inference.planning import Run, choose_stimuli, plan_run
from audio_interference.inference.resuming import survey, warn_of_edits
from audio_interference.locking import remove_stale_lock
from audio_interference.results.manifest import Manifest, add_to_manifest, read_manifest
from audio_interference.scoring.display import aligned
from audio_interference.study.cells import Cell, by_model, expand
from audio_interference.study.flags import Study
from audio_interference.study.labels import Labels
from audio_interference.study.model_process import run_model
from audio_interference.terminal import explain, progress, say, warn


@dataclass
class Plan:
    cells: list[Cell]
    labels: Labels
    unfinished: dict[str, list[Run]] = field(default_factory=dict)  # by model
    failures: dict[str, str] = field(default_factory=dict)  # by model
    listing: list[tuple[str, str, str]] = field(default_factory=list)
    requests: int = 0

    def describe(self) -> str:
        states = Counter(state for _, state, _ in self.listing)
        blocked = f", {states['blocked']:,} blocked" if states["blocked"] else ""
        return f"{len(self.cells):,} cells, {states['done']:,} done{blocked}; {self.requests:,} requests to make."

    def table(self) -> str:
        return aligned([("Cell", "State", "Requests"), *self.listing])


def plan_study(study: Study) -> Plan:
    """A mistake in the arguments stops everything. A model that cannot run here is set aside."""
    labels = Labels(read_manifest(study.options.output_dir).labels)
    plan = Plan(expand(study, labels), labels)
    with progress("Checking cells", len(plan.cells), "cells", delay=3) as bar:
        for model, cells in by_model(plan.cells).items():
            for cell in cells:
                state, left = _plan_cell(plan, model, cell)
                plan.requests += (requests := left * cell.options.num_samples)
                plan.listing.append((str(cell.file), state, f"{requests:,}"))
                bar.update()
    return plan


def _plan_cell(plan: Plan, model: str, cell: Cell) -> tuple[str, int]:
    """The cell's state, and how many of its questions are left."""
    total = len(choose_stimuli(cell.options).questions)
    if model in plan.failures:
        return "blocked", total
    try:
        run = plan_run(cell.model.script, cell.options)
        saved = survey(run, cell.options.overwrite)
        if saved.finished:
            warn_of_edits(run, saved)
            return "done", 0
        if model not in plan.unfinished:
            check_engine(cell.model.script, cell.options)
    except ModelUnavailableError as error:
        plan.failures[model] = explain(error)
        warn(f"{model} cannot run: {plan.failures[model]}")
        return "blocked", total
    plan.unfinished.setdefault(model, []).append(run)
    return "started" if saved.answered else "to do", total - len(saved.answered)


def run_study(study: Study, plan: Plan) -> None:
    """Adds the models that fail to `plan.failures`."""
    add_to_manifest(
        study.options.output_dir, Manifest({str(cell.file): cell.name for cell in plan.cells}, plan.labels.given)
    )
    say(plan.describe())
    try:
        for model, cells in by_model(plan.cells).items():
            if model not in plan.unfinished or model in plan.failures:
                continue
            if problem := run_model(cells[0].model.script, cells[0].options, plan.unfinished[model]):
                plan.failures[model] = problem
                warn(f"{model} failed: {problem}")
    except KeyboardInterrupt as stop:
        stop.add_note("Every answer so far is saved, and the same command continues.")
        raise
    finally:
        for cell in plan.cells:  # a finished cell is never locked again, so its lock file would stay for good
            remove_stale_lock(cell.options.output_path)
