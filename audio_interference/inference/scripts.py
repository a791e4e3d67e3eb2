"""Running a user's script, and a model script as a value: a name, the source, and the `MODEL` that it defines."""

import functools
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType

from audio_interference.engines.interface import Model
from audio_interference.provenance.own_files import OwnFiles, own_file, own_modules
from audio_interference.provenance.sources import Source
from audio_interference.results.code import SCRIPT
from audio_interference.tasks.seeds import digest_of_bytes
from audio_interference.terminal.errors import UserError, describe, place_of, suggest
from audio_interference.terminal.flags import path_flag
from audio_interference.terminal.installation import SPEECH_MODULES, install_hint, script_folder

_PREFIX = "inference_"
USUAL_IMPORT_PATH = list(sys.path)  # before any script added to it


@dataclass(frozen=True)
class Script:
    path: Path
    source: bytes
    model: Model
    imports: list[Source]  # the user's own files that were loaded once its first lines had run

    @property
    def name(self) -> str:
        return self.path.stem.removeprefix(_PREFIX)

    @functools.cached_property
    def version(self) -> Source:
        return Source.of(SCRIPT, self.path.resolve(), self.source)

    def __reduce__(self) -> tuple[object, ...]:
        # Another process, perhaps on another machine, gets the source: it could not import the script.
        return load_script, (self.path, self.source)


def find_script(name: str) -> Script:
    """A path, or the NAME of an inference_NAME.py that ships with us or lies in the working folder."""
    file = _PREFIX + name.removeprefix(_PREFIX).removesuffix(".py") + ".py"
    for path in (path_flag(name or " "), script_folder() / file, Path(file)):
        if path.suffix == ".py" and path.is_file():
            return load_script(path.resolve(), path.read_bytes())
    hint = suggest(name, shipped_names())
    raise UserError(f"{name!r} is not a model script's name or path, as in NAME=MODEL_ID. {hint}")


def shipped_names() -> list[str]:
    return sorted(path.stem.removeprefix(_PREFIX) for path in script_folder().glob(f"{_PREFIX}*.py"))


def load_script(path: Path, source: bytes) -> Script:
    if not isinstance(model := getattr(run_source(path, source), "MODEL", None), Model):
        raise UserError(f"{path} defines no MODEL = Model(...). Copy one of the inference scripts")
    return Script(path, source, model, OwnFiles(path).look())


def run_source(path: Path, source: bytes) -> ModuleType:
    module = ModuleType(f"model_script_{digest_of_bytes(source)}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    _prefer_modules_in(path.parent)
    try:
        exec(compile(decode_source(source), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise UserError(f"{_describe_failure(path, error)}. Importing the script should only define things") from error
    return module


@contextmanager
def blaming(path: Path | str) -> Iterator[None]:
    """Around a call of a script's function."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise UserError(_describe_failure(path, error)) from None


@contextmanager
def set_apart() -> Iterator[None]:
    """Around a script that is run beside the model. What it imports is not left to be taken for the model's code."""
    modules, import_path = own_modules(), list(sys.path)
    try:
        yield
    finally:
        for name in own_modules():
            del sys.modules[name]
        sys.modules.update(modules)
        sys.path[:] = [*import_path, *(each for each in sys.path if each not in import_path)]


def _describe_failure(path: Path | str, error: BaseException) -> str:
    """It names the script even where none of its lines ran."""
    if isinstance(error, UserError):
        problem = f"{place_of(error) or f'{path}: '}{error}"
    else:
        problem = describe(error) if place_of(error) else f"{path}: {describe(error)}"
    lacks_speech = isinstance(error, ModuleNotFoundError) and error.name in SPEECH_MODULES
    return problem + (f". {install_hint('speech')}" if lacks_speech else "")


def _prefer_modules_in(folder: Path) -> None:
    """As when a script is run directly, even if another script of the sweep has a module of the same name."""
    if folder == script_folder():  # last, since our evaluate.py would hide Hugging Face's
        sys.path.append(str(folder))
        return
    sys.path.insert(0, str(folder))
    beside = {path.name.removesuffix(".py") for path in folder.glob("*") if not path.name.startswith("__")}
    for name, module in own_modules().items():
        top, path = name.partition(".")[0], own_file(module)
        if path and top in beside and path != folder / f"{top}.py" and not path.is_relative_to(folder / top):
            del sys.modules[name]
