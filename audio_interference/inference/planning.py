"""From flags to a run that is checked and ready, before any model loads."""

import functools
import platform
from argparse import Namespace
from contextlib import suppress
from dataclasses import asdict, dataclass
from importlib import metadata
from pathlib import Path

from audio_interference import __version__
from audio_interference.audio.clips import Clips, DatasetClips, open_condition
from audio_interference.audio.conditions import KINDS, Condition, parse_condition
from audio_interference.errors import UserError, suggest
from audio_interference.inference.flags import TEXT_ONLY, WITH_AUDIO, read_sampling
from audio_interference.inference.interface import Request, Sampling
from audio_interference.inference.scripts import Script
from audio_interference.questions.loading import Question, QuestionSet, digest, load_questions, spread_subset
from audio_interference.questions.sources import Source, open_source
from audio_interference.results.record import RunRecord, as_recorded
from audio_interference.tasks import FILLER, MITIGATION

_LIBRARIES = (
    "desta", "huggingface-hub", "mistral-common", "numpy", "openai", "pyarrow", "silero-vad", "soundfile", "soxr",
    "torch", "transformers", "vllm",
)  # fmt: skip


@dataclass(frozen=True)
class Stimuli:
    """The questions of a run and the audio that goes with them."""

    source: Source
    questions: list[Question]
    clips: Clips | None = None
    condition: Condition | None = None  # of clips that are not the dataset's own
    split: str | None = None  # of clips that are

    @functools.cached_property
    def questions_digest(self) -> str:
        return digest([digest([question.id, question.query, str(question.answer)]) for question in self.questions])

    @property
    def audio(self) -> str | None:
        """Without paths and split names: each row's own fingerprint vouches for clips from files."""
        if self.condition:
            return "clips" if self.condition.path else str(self.condition)
        return self.split and f"split {self.split}"


@dataclass(frozen=True)
class Run:
    path: Path
    stimuli: Stimuli
    preamble: str  # goes before each query
    sampling: Sampling
    num_samples: int
    seed: int
    max_clip_seconds: float
    record: RunRecord
    engine_flags: frozenset[str]  # the backend's settings that a flag of the same name sets


@functools.cache
def _load_questions(task_id: str, split: str | None) -> QuestionSet:
    return load_questions(open_source(task_id), split)


@functools.cache
def open_stimuli(
    task_id: str, task_split: str | None, with_audio: bool, seed: int, limit: int | None, skip_bad: bool
) -> Stimuli:
    source = open_source(task_id)
    if with_audio and not task_split:
        raise UserError(f"{WITH_AUDIO} needs --task_split: silence, noise, clips:path=FOLDER or a dataset's split")
    split = task_split if task_split in source.splits else None
    condition = None
    if task_split and not split:
        if task_split.partition(":")[0] not in KINDS:
            hint = suggest(task_split.partition(":")[0], dict.fromkeys([*KINDS, *source.splits]))
            raise UserError(f"{task_split!r} is neither an audio condition nor a split of {source.name}. {hint}")
        condition = parse_condition(task_split)
    loaded = _load_questions(task_id, split)
    questions = spread_subset(loaded.questions, limit)
    if not with_audio or not task_split:
        return Stimuli(source, questions)
    if condition is None:
        if not loaded.has_audio:
            raise UserError(
                f"the split {split} of {source.name} has no `audio` column. Use --task_split silence:duration=5, "
                f"noise:duration=5 or clips:path=FOLDER, or --task_type {TEXT_ONLY}"
            )
        clips = DatasetClips(loaded.files)
        clips.check(questions, skip_bad)
        return Stimuli(source, questions, clips, split=split)
    if loaded.has_audio and condition.duration and ":" not in task_split:
        raise UserError(
            f"{source.name} has its own audio, and no split {task_split}. Use {', '.join(source.splits)}, "
            f"or write {condition} to make the clips instead"
        )
    return Stimuli(source, questions, open_condition(condition, seed, skip_bad), condition)


def choose_stimuli(options: Namespace) -> Stimuli:
    with_audio = options.task_type == WITH_AUDIO or (options.task_type is None and options.task_split is not None)
    return open_stimuli(
        options.task_id, options.task_split, with_audio, options.seed, options.limit, options.skip_bad_clips
    )


def first_request(options: Namespace) -> Request:
    stimuli = choose_stimuli(options)
    question = stimuli.questions[0]
    audio = stimuli.clips.load(question) if stimuli.clips else None
    return Request(
        id=question.id, text=_preamble(options) + question.query, audio=audio, sampling=read_sampling(options)
    )


def _preamble(options: Namespace) -> str:
    filler = FILLER if choose_stimuli(options).audio == "filler" else ""
    return filler + (MITIGATION if options.mitigate_prompt else "")


def plan_run(script: Script, options: Namespace) -> Run:
    sampling = read_sampling(options)
    path: Path = options.output_path
    if path.is_dir() or path.is_char_device() or path.is_fifo():
        raise UserError(f"{path} is not a file. Give --output_path a name such as outputs/model/noise_arc.jsonl")
    if path.suffix == ".gz":
        raise UserError(f"{path}: results are written as plain JSONL. Drop the .gz, and compress the file later")
    if path.exists() and Path(options.task_id).exists() and path.samefile(options.task_id):
        raise UserError(f"{path} holds the questions. Choose another --output_path")
    if not options.model_id.strip():
        raise UserError("--model_id is empty. Name a model")
    stimuli = choose_stimuli(options)
    longest = script.model.max_clip_seconds
    if stimuli.condition and (stimuli.condition.duration or 0) > longest:
        raise UserError(f"{script.name} hears at most {longest:g} s, less than {stimuli.condition}. Lower the duration")
    engine_settings = script.model.backend.settings(options)
    settings = {
        "script": script.name,
        "model_id": options.model_id,
        **engine_settings,
        "task_id": stimuli.source.name,
        "limit": options.limit,
        "questions": stimuli.questions_digest,
        "task_type": WITH_AUDIO if stimuli.audio else TEXT_ONLY,
        "task_split": str(stimuli.condition) if stimuli.condition else stimuli.split,
        "audio": stimuli.audio,
        "mitigate_prompt": options.mitigate_prompt,
        **asdict(sampling),
        "num_samples": options.num_samples,
        "seed": options.seed,
    }
    record = RunRecord(
        settings=as_recorded(settings),
        question_count=len(stimuli.questions),
        dataset_revision=stimuli.source.revision,
        script_digest=script.digest,
        libraries=_library_versions(),
    )
    engine_flags = frozenset(engine_settings.keys() & vars(options).keys())
    return Run(
        path, stimuli, _preamble(options), sampling, options.num_samples, options.seed, longest, record, engine_flags
    )


@functools.cache
def _library_versions() -> dict[str, str]:
    versions = {"python": platform.python_version(), "audio-interference": __version__}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
