"""Noting whose sweep failed. A label's earlier results stay, and the release check must not take them for today's."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from audio_interference.results.folder_names import folder_name
from audio_interference.results.manifest import note_refusals, read_manifest
from audio_interference.study.flags import Study, read_intent
from audio_interference.study.labels import Labels
from audio_interference.study.model_folders import folders_of, name_model
from audio_interference.study.plan import Plan
from audio_interference.study.planning import is_sound
from audio_interference.terminal.errors import UserError, describe


@contextmanager
def noting_a_bad_command() -> Iterator[None]:
    """Around the reading of flags and scripts. No model has been checked by then, so each that is named is noted."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if (intent := read_intent()) and not intent.dry_run:
            with suppress(UserError, OSError):  # the first failure is the one to report
                manifest = read_manifest(intent.output_dir)
                unlabelled = (name for model in intent.models for name in folders_of(model, manifest))
                names = map(folder_name, intent.labels) if intent.labels else unlabelled
                reason = describe(error) if isinstance(error, Exception) else "its command line was wrong"
                _note(intent.output_dir, dict.fromkeys(names, reason))
        raise


@contextmanager
def noting_a_refusal(study: Study) -> Iterator[None]:
    """One model's fault stops the whole sweep. It is not held against those that would have been accepted alone."""
    try:
        yield
    except Exception as error:
        if not study.dry_run:
            with suppress(UserError, OSError):
                alone = dict(_each_model_alone(study))
                at_fault = [name for name, own in alone.items() if len(alone) == 1 or not is_sound(own)]
                _note(study.output_dir, dict.fromkeys(at_fault or alone, describe(error)))
        raise


def note_outcome(study: Study, plan: Plan) -> None:
    _note(study.output_dir, {name: each.failure or each.unchecked for name, each in plan.models.items()})


def _note(folder: Path, reasons: dict[str, str | None]) -> None:
    note_refusals(folder, {name: reason for name, reason in reasons.items() if (folder / name).is_dir() or not reason})


def _each_model_alone(study: Study) -> Iterator[tuple[str, Study]]:
    """With the name of its folder."""
    manifest = read_manifest(study.output_dir)
    labels = Labels(manifest.labels)
    named = (
        zip(study.grids[0].models, study.labels, strict=True) if study.labels else dict.fromkeys(study.models).items()
    )
    for model, label in named:
        grids = [replace(grid, models=(model,)) for grid in study.grids if model in grid.models]
        name = label or name_model(study.models[model], None, labels, manifest, study.output_dir).folder
        yield folder_name(name) if label else name, replace(study, grids=grids, labels=[label] if label else None)
