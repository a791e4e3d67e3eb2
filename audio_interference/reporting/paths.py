"""A report is made to be sent, so it spells the paths of this machine from the parent of the results' folder."""

import io
import json
import os
import pickle
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.tasks.seeds import digest

ELSEWHERE = "elsewhere-"  # with a digest, it stands for a folder that is not on this machine
_RECORDED_PATH = re.compile(r"(?:^|=)(/[^/\s]+/.+)")
_Value = TypeVar("_Value")


def absolute(path: Path) -> Path:
    """Links stay, since the user knows the folder by this name."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def base_of(results: Path) -> Path:
    return absolute(results).parent.resolve()


def is_near(path: Path, start: Path) -> bool:
    """Whether the way from `start` leads neither through the root nor into a home folder, whose names it would tell."""
    shared, home = Path(os.path.commonpath([path, start])), Path.home()
    enters_home = any(path.is_relative_to(each) and not start.is_relative_to(each) for each in (home, home.resolve()))
    return shared not in (Path(shared.anchor), home.parent) and not enters_home


def with_relative_paths(value: _Value, runs: list[ScoredRun], results: Path) -> _Value:
    """A copy in which no text at any depth holds an absolute path that the runs name, or one in the home folder.

    Only known paths are replaced, since a question or a prompt may hold text that looks like one.
    """
    base, homes = base_of(results), {str(Path.home()), str(Path.home().resolve())} - {"/"}
    known = {*_recorded_paths(runs), str(results.resolve())}
    spellings = {path: _spell(Path(path), base) for path in known} | dict.fromkeys(homes, "~")
    if "/" in str(results):  # as messages have it
        spellings[str(results)] = f"./{absolute(results).name}"
    longest_first = "|".join(map(re.escape, sorted(spellings.keys() - {"/"}, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w.~-])(?:{longest_first})(?![\w-]|\.\w)")
    return _rewritten(value, lambda text: pattern.sub(lambda found: spellings[found[0]], text))


def _recorded_paths(runs: list[ScoredRun]) -> Iterator[str]:
    for run in runs:
        texts = [example.get("clip", "") for example in (run.example_query.clip, *run.flips.examples)]
        texts += run.clues.by_clip
        if record := run.source.description.record:
            whole = str(record.settings.condition)  # which may hold several paths
            texts += [text for text in _texts_in(json.loads(record.to_json())) if text != whole]
            texts += (str(getattr(part, "path", part)) for part in record.settings.condition.parts)
        yield from (found[1].rstrip("/") for text in texts if (found := _RECORDED_PATH.search(text)))


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts_in(each)


def _spell(path: Path, base: Path) -> str:
    """It keeps its last name, which labels are made from, and never reads as a benchmark's or the Hub's name."""
    folder = Path(os.path.realpath(path.parent))
    if not is_near(folder, base):
        if folder.is_relative_to(home := Path.home().resolve()) and home != home.parent:
            return (Path("~", folder.relative_to(home)) / path.name).as_posix()
        if not os.path.exists(path):  # noqa: PTH110 (it may be too long for a path)
            return f"{ELSEWHERE}{digest([str(folder)])[:6]}/{path.name}"
    way = Path(os.path.relpath(folder, base), path.name).as_posix()
    return way if way.startswith("../") else f"./{way}"


def _rewritten(value: _Value, rewrite: Callable[[str], str]) -> _Value:
    """Pickling visits all that a value holds, and lets us put other objects in the copy."""
    substitutes: list[Any] = []

    class Writer(pickle.Pickler):
        def persistent_id(self, part: Any) -> int | None:
            if isinstance(part, np.ndarray):  # large, and never changed
                substitutes.append(part)
            elif type(part) is str and "/" in part:
                substitutes.append(rewrite(part))
            elif isinstance(part, Path):
                substitutes.append(Path(rewrite(str(part))))
            else:
                return None
            return len(substitutes) - 1

    class Reader(pickle.Unpickler):
        def persistent_load(self, number: int) -> Any:
            return substitutes[number]

    Writer(buffer := io.BytesIO()).dump(value)
    return cast(_Value, Reader(io.BytesIO(buffer.getvalue())).load())
