"""The command line that repeats a recorded run."""

import json
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.conditions.condition import TEXT_ONLY
from audio_interference.reporting.paths import base_of
from audio_interference.results.code import SCRIPT, Code
from audio_interference.results.record import RecordedModel, RunRecord
from audio_interference.results.settings import TEXT_BENCH, RunSettings
from audio_interference.tasks.task import SPOKEN_PREFIX, Listening
from audio_interference.terminal.installation import script_folder
from audio_interference.terminal.secrets import MASK

_FLAGS_OF_OLDER_RECORDS = ["max_model_len", "batch_invariant", "system_prompt", "dtype", "asr_model_id"]
_FREE_FORM = {"engine_args": "engine_arg", "request_args": "request_arg", "template_args": "template_arg"}
_COMMIT = re.compile("[0-9a-f]{40}")
_HOME = re.compile(r'(?<![^=:"])~(?=/)')
_Flags = Iterator[tuple[str, Any]]  # True stands for a flag without a value


class Command(NamedTuple):
    words: list[str]
    notes: list[str]  # on what the record cannot tell

    @property
    def line(self) -> str:
        """A shell expands ~ neither in quotes nor within a word."""
        return " ".join(
            '"$HOME"'.join(part and shlex.quote(part) for part in _HOME.split(word)) or "''" for word in self.words
        )


def commands_for(runs: list[ScoredRun], results: Path) -> dict[str, Command]:
    """By the file of each run that has a record."""
    records = {run.source.file: run.source.description.record for run in runs}
    return {file: command_for(record, file, base_of(results)) for file, record in records.items() if record}


def command_for(record: RunRecord, file: str, base: Path) -> Command:
    """To be run from `base`."""
    model = record.model
    flags = [*_model_flags(model), *_task_flags(record.settings), *_decoding_flags(record)]
    flags.append(("output_path", f"repeated/{file.removesuffix('.gz')}"))
    script = _place(model.code, f"inference_{model.script}.py")
    is_ours = not Path(script).is_absolute() and (script_folder() / script).exists()
    start = ["-m", "audio_interference", Path(script).stem] if is_ours and base != script_folder() else [script]
    words, notes = ["python", *start, *(word for name, value in flags for word in _words(name, value))], []
    if not is_ours:
        notes.append("Add any flag of this script that its recorded settings do not name.")
    if "server" in model.settings:
        notes.append(f"The server was {', '.join(model.servers) or model.settings['server']}. Name it in --base_url.")
    if any(MASK in word for word in words):
        notes.append(f"{MASK} stands for a secret, which is not recorded.")
    return Command(words, notes)


def _words(name: str, value: Any) -> list[str]:
    if value is None or value is False:
        return []
    if value is True or isinstance(value, list):
        return [f"--{name}", *map(str, value if isinstance(value, list) else ())]
    return [f"--{name}={value}"] if str(value).startswith("-") else [f"--{name}", str(value)]


def _place(code: Code, bundled: str) -> str:
    """Our own scripts go by their names, wherever the checkout was."""
    if not (script := code.get(SCRIPT)) or not script.path:
        return bundled
    root = Path(script.path).parents[bundled.count("/")]
    is_ours = script.path.endswith(bundled) and (script_folder() / bundled).exists()
    is_someones_copy = root.exists() and not (root / "influence_rate.py").exists()
    return bundled if is_ours and not is_someones_copy else script.path


def _pinned(name: str, revision: Any) -> str:
    return f"{name.partition('@')[0]}@{revision}" if _COMMIT.fullmatch(str(revision)) else name


def _model_flags(model: RecordedModel) -> _Flags:
    settings = model.settings
    yield "model_id", _pinned(model.id, settings.get("model_revision"))
    for name in _FLAGS_OF_OLDER_RECORDS if model.flags is None else model.flags:
        if name == "asr_model_id" and name in settings:
            yield name, _pinned(settings[name], settings.get("asr_model_revision"))
        else:
            yield name, settings.get(name)
    for name, flag in _FREE_FORM.items():
        if isinstance(arguments := settings.get(name), dict):
            yield from ((flag, f"{key}={json.dumps(value)}") for key, value in arguments.items())


def _task_flags(settings: RunSettings) -> _Flags:
    task, condition = settings.task, settings.condition
    source = task.source if task.source.endswith(".toml") else _pinned(task.source, task.revision)
    if task.listening:
        yield "listening", SPOKEN_PREFIX + source if task.listening is Listening.SPOKEN else source
        yield "task_type", TEXT_BENCH if condition == TEXT_ONLY else None
    else:
        yield "task_id", source
        yield "task_split", None if condition == TEXT_ONLY else str(condition)
    yield "limit", settings.limit


def _decoding_flags(record: RunRecord) -> _Flags:
    settings, name = record.settings, record.settings.mitigation.name
    if record.mitigation_code:
        script, arguments = settings.mitigation.call
        name = _place(record.mitigation_code, f"mitigations/{script}.py") + (arguments and f":{arguments}")
    yield ("mitigate_prompt", True) if name == "prompt" else ("mitigation", name or None)
    yield from ((name, getattr(settings.sampling, name)) for name in ("temperature", "top_p", "max_tokens"))
    yield "num_samples", settings.mitigation.votes if settings.mitigation.votes > 1 else None
    yield "repeats", settings.repeats if settings.repeats > 1 else None
    yield "early_stop", settings.early_stop
    yield "direct", settings.direct
    yield "seed", settings.seed
