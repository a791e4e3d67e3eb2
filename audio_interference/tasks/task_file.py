"""A task file: a few lines of TOML for a benchmark whose layout is not a usual one."""

import json
import tomllib
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from audio_interference.answers.choices import LETTERS
from audio_interference.answers.prompts import placeholders
from audio_interference.answers.types import ANSWER_TYPES
from audio_interference.tasks.decimals import DECIMAL_WAYS
from audio_interference.tasks.keys import FIRST, WAYS
from audio_interference.tasks.sources import Source, open_source
from audio_interference.tasks.task import Columns, Task
from audio_interference.terminal.errors import UserError, suggest
from audio_interference.terminal.flags import path_flag
from audio_interference.terminal.messages import say

_SETTINGS = {
    "source": str, "config": str, "split": str, "answer_type": str, "keys": str, "shuffle": bool, "template": str,
    "header": list, "columns": dict,
}  # fmt: skip
_KINDS = {str: "text in quotes", bool: "true or false", list: "a list, in [ ]", dict: "a section, under [columns]"}
_PLACEHOLDERS = ("question", "passage", "options", "letters")


def open_task(task_id: str, revision: str | None = None) -> tuple[Task, Source]:
    """`revision` pins a Hub dataset to the one that a record names."""
    if not task_id.lower().endswith(".toml"):
        source = open_source(task_id, revision=revision)
        return Task(source.name, source.revision), source
    path = path_flag(task_id)
    try:
        return _open_task_file(path, revision)
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise UserError(f"{path} is not valid TOML in UTF-8 ({error}). Put text in quotes, as in the manual") from None
    except UserError as error:
        raise UserError(f"{path}: {error}") from None


def _open_task_file(path: Path, revision: str | None) -> tuple[Task, Source]:
    settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    for name, value in settings.items():
        if name not in _SETTINGS:
            hint = "Put it under [columns]" if hasattr(Columns, name) else suggest(name, _SETTINGS)
            raise UserError(f"there is no setting {name}. {hint}")
        if not isinstance(value, _SETTINGS[name]):
            raise UserError(f"{name} must be {_KINDS[_SETTINGS[name]]}")
    if not settings.get("source"):
        raise UserError('it names no source. Add source = "questions.csv", or a folder or a Hub dataset')
    _check_choice(settings, "answer_type", list(ANSWER_TYPES))
    _check_choice(settings, "keys", [*WAYS, FIRST, *DECIMAL_WAYS])
    if settings.get("keys") == FIRST and settings.get("shuffle") is False:
        raise UserError("with the right option first, every key would be A. Set shuffle = true")
    if "template" in settings:
        _check_template(settings["template"])
    columns = _read_columns(settings.get("columns", {}))

    beside = path.parent / path_flag(settings["source"])
    source = open_source(str(beside) if beside.exists() else settings["source"], settings.get("config"), revision)
    _check_choice(settings, "split", list(source.splits))
    task = Task(
        source=str(path.resolve()),
        revision=source.revision,
        split=settings.get("split"),
        columns=columns,
        header=_read_header(settings.get("header", [])),
        answer_type=ANSWER_TYPES.get(settings.get("answer_type", "")),
        keys=settings.get("keys"),
        shuffle=settings.get("shuffle", False),
        template=settings.get("template"),
    )
    return task, source


def _check_choice(settings: dict[str, Any], name: str, valid: list[str]) -> None:
    if name in settings and settings[name] not in valid:
        raise UserError(f"{name} cannot be {settings[name]!r}. {suggest(settings[name], valid)}")


def _check_template(template: str) -> None:
    used = placeholders(template)
    if unknown := sorted(used - set(_PLACEHOLDERS)):
        raise UserError(f"the template has {{{unknown[0]}}}. {suggest(unknown[0], _PLACEHOLDERS)}")
    if "question" not in used:
        raise UserError("the template lacks {question}. Add it")
    if any(character in template for character in "\b\f"):
        raise UserError("the template has a backslash that TOML took for an escape. Put it between three single quotes")


def _read_header(names: list[Any]) -> tuple[str, ...]:
    if not all(isinstance(name, str) for name in names):
        raise UserError('header must list the columns in quotes, such as ["question", "answer"]')
    if repeated := next((name for name in names if name and names.count(name) > 1), None):
        raise UserError(f"header has {repeated!r} twice. Give each column a name of its own")
    return tuple(names)


def _read_columns(named: dict[str, Any]) -> Columns:
    parts = [field.name for field in fields(Columns)]
    for part, name in named.items():
        if part not in parts:
            hint = "Move it above [columns]" if part in _SETTINGS else suggest(part, parts)
            raise UserError(f"[columns] has no part {part}. {hint}")
        names = name if part == "choices" and isinstance(name, list) else [name]
        if not all(isinstance(each, str) for each in names):
            raise UserError(f"{part} must be a column's name in quotes")
    if (choices := named.get("choices")) is not None:
        named["choices"] = tuple(filter(None, [choices] if isinstance(choices, str) else choices))
    columns = Columns(**named)
    shown = [name.lower() for name in (columns.question, columns.passage) if name]
    if columns.answer and columns.answer.lower() in shown:
        raise UserError(f"the column {columns.answer} holds the keys, so it must not reach the prompt. Name another")
    if columns.answer in (columns.choices or ()):
        raise UserError(f'the keys are also an option. Drop answer, put that option first, and set keys = "{FIRST}"')
    return columns


def refusal_with_task_file(problem: str, task: Task, source: Source, split: str, *settings: str) -> UserError:
    """Prints one to start from, unless the user has one."""
    if task.source.lower().endswith(".toml"):
        return UserError(f"{problem} in {task.source}")
    name, _, config = source.name.partition(":") if source.revision else (source.name, "", "")
    lines = [f"source = {_quoted(name)}"]
    if config:
        lines.append(f"config = {_quoted(config)}")
    if len(source.splits) > 1:
        lines.append(f"split = {_quoted(split)}")
    say("\n".join(["# A task file to start from:", *lines, *settings, ""]))
    return UserError(f"{problem} in a task file. Save the lines above as mytask.toml, and give that as the task")


def keys_to_fill_in(ways: Sequence[str]) -> str:
    return f'keys = "?"  # one of {", ".join(ways)}'


def header_to_fill_in(width: int) -> str:
    likeliest = ["question", *LETTERS[: max(0, width - 2)], "answer"]
    return f"header = {_quoted(likeliest)}  # check it against the file's columns"


def columns_to_fill_in(found: Columns, names: Sequence[str]) -> str:
    lines = ["", "[columns]", f"# The file has {', '.join(map(_quoted, names))}."]
    lines += [f"{part} = {_quoted(getattr(found, part) or '?')}" for part in ("question", "answer")]
    listed = _quoted(found.choices) if found.choices else '["?", "?"]'
    lines.append(f"choices = {listed}  # one column with a list, a column for each option, or [] for none")
    return "\n".join(lines)


def _quoted(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
