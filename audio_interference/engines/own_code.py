"""Noticing which of the user's own files run in this process, as opposed to installed libraries and our package."""

import functools
import hashlib
import os
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

_PACKAGE = Path(__file__).resolve().parents[1]
_LAUNCHERS = {"__main__", "__mp_main__", "sitecustomize", "usercustomize"}


class RanFile(NamedTuple):
    module: str
    path: Path
    digest: str


class Remote:
    """An engine whose model runs in other processes, which tell it of their files."""

    ran_files: list[RanFile]


_watching = False
_seen: set[str] = set()
_ran: list[tuple[Path, str]] = []
_named: list[RanFile] = []


def digest_of(source: bytes) -> str:
    return hashlib.sha256(source).hexdigest()[:16]


def is_own(path: Path) -> bool:
    installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return not installed and not any(map(path.is_relative_to, (_PACKAGE, _standard_library())))


@functools.cache
def _standard_library() -> Path:
    return Path(sysconfig.get_path("stdlib")).resolve()


def loaded_modules() -> dict[str, str]:
    """Each module's file. Asking a lazy module for it in the usual way could import half a library."""
    files = {}
    for name, module in list(sys.modules.items()):
        if isinstance(module, type(sys)) and isinstance(file := _namespace(module).get("__file__"), str):
            files[name] = file
    return files


def _namespace(module: Any) -> dict[str, Any]:
    namespace: dict[str, Any] = object.__getattribute__(module, "__dict__")
    return namespace


@functools.cache
def listen() -> None:
    """From now on, each file is digested as it starts to run, so that a later edit cannot be taken for it."""
    sys.addaudithook(_on_event)


def watch() -> None:
    """Say that this process is one model's, so that all the files that it has run and will run are that model's."""
    global _watching
    _watching = True
    listen()
    files = loaded_modules()
    _seen.update(file for name, file in files.items() if name in _LAUNCHERS)  # a script is known by its source
    loaded_by_path = (each for each in vars(sys.modules["__main__"]).values() if isinstance(each, type(sys)))
    for file in [*files.values(), *(str(_namespace(module).get("__file__")) for module in loaded_by_path)]:
        _note(file)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    # Unlike a look at sys.modules, this also sees files that are run by their path.
    if event == "exec" and getattr(arguments[0], "co_name", "") == "<module>":
        _note(arguments[0].co_filename)


def _note(file: str) -> None:
    if file in _seen or "site-packages" in file or not os.path.isfile(file):  # noqa: PTH113 (it may be any text)
        return
    _seen.add(file)
    if is_own(path := Path(file).resolve()):
        with suppress(OSError):
            _ran.append((Path(file).absolute(), digest_of(path.read_bytes())))


def ran_files() -> list[RanFile]:
    """It only grows."""
    if _watching and (new := _ran[len(_named) :]):  # taken first, since another thread may be importing
        modules = {Path(file).absolute(): name for name, file in loaded_modules().items()}
        for path, digest in new:
            _named.append(RanFile(modules.get(path, ""), path, digest))
    return _named
