"""From settings to a run that is checked and ready, before any model loads."""

import functools
import platform
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib import metadata
from pathlib import Path
from typing import Any

from audio_interference import __version__
from audio_interference.audio.limits import MIN_16_BIT_DBFS
from audio_interference.conditions.materials import Materials, Stimuli
from audio_interference.inference.direct import check_options
from audio_interference.inference.loading import ChosenModel
from audio_interference.inference.mitigating import process_of
from audio_interference.inference.sound_scripts import SoundScripts
from audio_interference.provenance.edits import CodeGuard
from audio_interference.requests.mitigations import Mitigation
from audio_interference.results.record import RunRecord
from audio_interference.results.settings import RunSettings
from audio_interference.tasks.early_stop import EarlyStop
from audio_interference.terminal.errors import UserError

_LIBRARIES = (
    "desta", "huggingface-hub", "mistral-common", "numpy", "openai", "piper-tts", "pyarrow", "silero-vad",
    "soundfile", "soxr", "torch", "transformers", "vllm",
)  # fmt: skip


@dataclass(frozen=True)
class Run:
    path: Path
    record: RunRecord
    stimuli: Stimuli
    guard: CodeGuard
    mitigation_guard: CodeGuard | None  # of a mitigation that is a script
    model: ChosenModel
    siblings: dict[str, Path] = field(default_factory=dict)  # the runs whose answers it may reuse, by their names

    @property
    def settings(self) -> RunSettings:
        return self.record.settings

    @property
    def max_clip_seconds(self) -> float:
        return self.model.script.model.max_clip_seconds

    @property
    def early_stop(self) -> EarlyStop | None:
        if not self.settings.early_stop:
            return None
        return EarlyStop(self.settings.num_samples, self.record.model.prompts_open_a_thought)

    def with_model(self, **changes: Any) -> "Run":
        return replace(self, record=replace(self.record, model=replace(self.record.model, **changes)))


def guard_of(mitigation: Mitigation, ignore_edits: bool) -> CodeGuard | None:
    process = process_of(mitigation)
    return CodeGuard(process.version, process.files(), ignore_edits) if process else None


def open_materials(skip_bad_clips: bool) -> Materials:
    return Materials(skip_bad_clips, SoundScripts())


def open_stimuli(settings: RunSettings, materials: Materials) -> Stimuli:
    return materials.stimuli(settings.task, settings.condition, settings.seed, settings.limit)


def plan_run(model: ChosenModel, settings: RunSettings, path: Path, materials: Materials) -> Run:
    _check_output_path(path, Path(settings.task.source))
    if not model.id.strip():
        raise UserError("--model_id is empty. Name a model")
    stimuli = open_stimuli(settings, materials)
    check_options(settings, stimuli.questions)
    if settings.mitigation.patch and not model.backend.takes_patches(model.options):
        raise UserError(
            f"{settings.mitigation.name} patches the model, which {model.script.name} does not allow. "
            "Run it on vLLM, on Transformers or on the cascade"
        )
    longest = model.script.model.max_clip_seconds
    if any(part.amounts.get("duration", 0) > longest for part in settings.condition.parts):
        raise UserError(
            f"{model.script.name} hears at most {longest:g} s, less than {settings.condition}. Lower the duration"
        )
    if settings.condition.amounts.get("dbfs", 0) < MIN_16_BIT_DBFS and model.backend.rounds_to_16_bits(model.options):
        raise UserError(
            f"{model.script.name} gets its audio in 16 bits, which round {settings.condition} partly or wholly to "
            f"silence. Stay at or above {MIN_16_BIT_DBFS} dBFS"
        )
    mitigation_guard = guard_of(settings.mitigation, model.ignore_edits)
    record = RunRecord(
        model=model.describe(),
        settings=settings,
        questions_digest=stimuli.questions_digest,
        question_count=len(stimuli.questions),
        mitigation_code=mitigation_guard.before_running() if mitigation_guard else {},
        generated_as=stimuli.generated_as,
        libraries=_library_versions(),
    )
    return Run(path, record, stimuli, model.guard, mitigation_guard, model)


def _check_output_path(path: Path, questions: Path) -> None:
    if path.is_dir() or path.is_char_device() or path.is_fifo():
        raise UserError(f"{path} is not a file. Give --output_path a name such as outputs/model/noise_arc.jsonl")
    if path.suffix == ".gz":
        raise UserError(f"{path}: results are written as plain JSONL. Drop the .gz, and compress the file later")
    if path.exists() and questions.exists() and path.samefile(questions):
        raise UserError(f"{path} holds the questions. Choose another --output_path")


@functools.cache
def _library_versions() -> dict[str, str]:
    versions = {"python": platform.python_version(), "audio-interference": __version__}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
