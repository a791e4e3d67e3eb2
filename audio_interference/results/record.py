"""The run record: how a result file was made."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from audio_interference.answers.reading.thinking import ends_in_opening_tag
from audio_interference.requests.served_sampling import as_served
from audio_interference.results.code import SCRIPT, Code, SourceFile
from audio_interference.results.settings import RECORDED_NAMES, RunSettings
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.secrets import hide_within, without_secrets

FORMAT_VERSION = 1


@dataclass(frozen=True)
class RecordedModel:
    script: str
    id: str
    settings: dict[str, Any]  # its backend's own
    code: Code  # the script, and every file of the user's that it imported
    flags: list[str] | None = None  # the settings that a flag of the same name sets. None in older records
    unproven_weights: bool = False  # some answers are from before the record knew every byte, and may be another's

    # Of an endpoint, whose weights we cannot see:
    servers: list[str] = field(default_factory=list)  # with their ports
    confirmed_servers: list[str] = field(default_factory=list)  # those that gave earlier answers again
    served_models: list[str] = field(default_factory=list)  # what the replies called the model
    deployment: int = 1  # one more each time that other weights were found behind its name

    @property
    def by_name(self) -> dict[str, Any]:
        return {"script": self.script, "model_id": self.id, **self.settings}

    @property
    def prompts_open_a_thought(self) -> bool:
        prompts = self.settings.get("prompt_format")
        return isinstance(prompts, dict) and ends_in_opening_tag(str(prompts.get("text_only")))


@dataclass(frozen=True)
class Timing:
    """The time spent on answering, without loading. An attempt that was killed outright is missing from both."""

    seconds: float = 0
    questions: int = 0

    def __add__(self, other: "Timing") -> "Timing":
        return Timing(round(self.seconds + other.seconds, 3), self.questions + other.questions)


@dataclass(frozen=True, kw_only=True)
class RunRecord:
    model: RecordedModel
    settings: RunSettings
    questions_digest: str
    question_count: int
    mitigation_code: Code = field(default_factory=dict)  # of a mitigation that is a script
    generated_as: str | None = None  # the condition that a dataset's clips amount to, such as noise at one level
    libraries: dict[str, str] = field(default_factory=dict)
    earlier_libraries: list[dict[str, str]] = field(default_factory=list)  # of a run resumed after an upgrade
    devices: list[str] = field(default_factory=list)  # of every attempt, where the engine says
    timing: Timing = Timing()

    @property
    def by_name(self) -> dict[str, Any]:
        """All that affects answers, as the file's `settings` has it. For telling what differs between two runs."""
        return self.model.by_name | self.settings.to_record(self.questions_digest)

    def to_json(self, indent: int | None = None) -> str:
        content = {
            "format_version": FORMAT_VERSION,
            "settings": self.by_name,
            "question_count": self.question_count,
            "dataset_revision": self.settings.task.revision,
            "generated_as": self.generated_as,
            "script_digest": self.model.code[SCRIPT].digest if SCRIPT in self.model.code else None,
            "code": {module: asdict(source) for module, source in self.model.code.items()},
            "mitigation_code": {module: asdict(source) for module, source in self.mitigation_code.items()},
            "unproven_weights": self.model.unproven_weights,
            "servers": self.model.servers,
            "confirmed_servers": self.model.confirmed_servers,
            "served_models": self.model.served_models,
            "deployment": self.model.deployment,
            "flags": self.model.flags,
            "libraries": self.libraries,
            "earlier_libraries": self.earlier_libraries,
            "devices": self.devices,
            "elapsed_seconds": self.timing.seconds,
            "timed_questions": self.timing.questions,
        }
        return json.dumps(content, indent=indent) + "\n"


def as_recorded(settings: dict[str, Any]) -> dict[str, Any]:
    """A backend's settings as they will read back from a file."""
    values = dict(json.loads(json.dumps(settings, default=str)))
    for name in values.keys() & {"request_args", "engine_args"}:  # again, for older records, which kept more
        values[name] = without_secrets(values[name])
    return dict(hide_within(values))


def record_path(result: Path) -> Path:
    return result.with_name(result.name.removesuffix(".gz") + ".run.json")


def parse_record(text: bytes, path: Path) -> RunRecord:
    try:
        content = json.loads(text)
        if content["format_version"] > FORMAT_VERSION:
            raise UserError(f"{path} has format version {content['format_version']}. Upgrade audio-interference")
        values = dict(content["settings"])
        backends = {name: value for name, value in values.items() if name not in RECORDED_NAMES}
        script, model_id = backends.pop("script"), backends.pop("model_id")
        settings = RunSettings.from_record(values, content.get("dataset_revision"))
        if {"server", "request_args"} <= backends.keys():  # older records hold the sampling that was asked for
            settings = replace(settings, sampling=as_served(settings.sampling, model_id, backends["request_args"]))
        return RunRecord(
            model=RecordedModel(
                script,
                model_id,
                as_recorded(backends),
                _read_code(content),
                content.get("flags"),
                bool(content.get("unproven_weights")),
                list(content.get("servers", [])),
                list(content.get("confirmed_servers", [])),
                list(content.get("served_models", [])),
                int(content.get("deployment", 1)),
            ),
            settings=settings,
            questions_digest=values["questions"],
            question_count=content["question_count"],
            mitigation_code=_read_files(content.get("mitigation_code", {})),
            generated_as=content.get("generated_as"),
            libraries=content.get("libraries", {}),
            earlier_libraries=content.get("earlier_libraries", []),
            devices=content.get("devices", []),
            timing=Timing(float(content.get("elapsed_seconds", 0)), int(content.get("timed_questions", 0))),
        )
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
        raise UserError(f"{path} does not start with a valid run record. Restore it, or move it away") from None


def _read_code(content: dict[str, Any]) -> Code:
    if "code" in content:
        return _read_files(content["code"])
    digest = content.get("script_digest")
    return {SCRIPT: SourceFile("", "", digest, [digest])} if digest else {}


def _read_files(files: dict[str, Any]) -> Code:
    return {
        module: SourceFile(
            each["file"], each["path"], each["digest"], list(each["ran"]), dict(each.get("meanings", {}))
        )
        for module, each in files.items()
    }


def read_record(result: Path) -> RunRecord | None:
    """The record beside a result file. The paper's files have none."""
    path = record_path(result)
    return parse_record(path.read_bytes(), path) if path.is_file() else None
