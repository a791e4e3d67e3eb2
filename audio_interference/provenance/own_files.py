"""The user's own files that this process has imported, as opposed to installed libraries and our package."""

import gc
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from audio_interference.provenance.sources import Source
from audio_interference.terminal.installation import if_own

_LAUNCHERS = {"__main__", "__mp_main__", "sitecustomize", "usercustomize"}
_OF_CHECKPOINTS = "transformers_modules"  # where remote code is copied to. The checkpoint's revision covers it
_UNKNOWN = "unknown"  # no file has this digest


def own_modules() -> dict[str, ModuleType]:
    return {name: module for name, module in list(sys.modules.items()) if own_file(module)}


def own_file(module: object) -> Path | None:
    return if_own(_namespace(module).get("__file__"))


def _namespace(module: object) -> dict[str, Any]:
    """Asking a lazy module in the usual way could import half a library."""
    return object.__getattribute__(module, "__dict__") if issubclass(type(module), ModuleType) else {}


class OwnFiles:
    """Each is read when it is first seen, so that a later edit cannot be taken for what ran."""

    def __init__(self, script: Path, seen: Iterable[Source] = ()) -> None:
        self._script = script.resolve()
        self._seen = {source.path: source for source in seen}
        self._module_count, self._last_look = 0, time.time()
        self.look()

    def look(self) -> list[Source]:
        """The list only grows. This costs next to nothing unless something has been imported."""
        now = time.time()
        if self._module_count != (count := len(sys.modules)):
            self._module_count = count
            self._note(_imported(), now)
        self._last_look = now
        return list(self._seen.values())

    @contextmanager
    def closely(self) -> Iterator[None]:
        """Around the loading of a model, which may run files by their paths. It is slow: it looks at all objects."""
        before = _files_of_living_code()
        yield
        new = filter(None, map(if_own, sorted(_files_of_living_code() - before)))
        imported = {own_file(module) for module in own_modules().values()}
        self._note((("", path) for path in new if path not in imported), time.time())
        self.look()

    def _note(self, files: Iterable[tuple[str, Path]], now: float) -> None:
        for name, path in files:
            if path not in self._seen and path.resolve() != self._script:
                with suppress(OSError):
                    self._seen[path] = self._read(name, path, now)

    def _read(self, name: str, path: Path, now: float) -> Source:
        source = Source.of(name, path, path.read_bytes())
        is_of_the_project = path.resolve().is_relative_to(self._script.parent)  # libraries write files as they run
        if is_of_the_project and self._last_look < path.stat().st_mtime <= now:  # as while the weights were loading
            return source._replace(digest=_UNKNOWN, meaning=_UNKNOWN)
        return source


def _files_of_living_code() -> set[str]:
    files = set()
    for each in gc.get_objects():
        if type(each) is FunctionType:
            files.add(each.__code__.co_filename)
        elif type(each) is ModuleType:
            files.add(str(vars(each).get("__file__")))
    return files


def _imported() -> Iterator[tuple[str, Path]]:
    """A module that was loaded by its path has no name, and is found among the globals of those that have one."""
    modules = own_modules()
    for name, module in modules.items():
        if name not in _LAUNCHERS and not name.startswith(_OF_CHECKPOINTS) and (path := own_file(module)):
            yield name, path
    for module in modules.values():
        for value in list(_namespace(module).values()):
            if (path := own_file(value)) and value not in modules.values():
                yield "", path
