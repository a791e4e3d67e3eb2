"""Running a user's script, and a model script as a value: a name, the source, and the `MODEL` that it defines."""

import os
import sys
import traceback
from dataclasses import dataclass
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType

from audio_interference.engines import own_code
from audio_interference.engines.function import Function
from audio_interference.engines.interface import Model
from audio_interference.terminal import path_flag
from audio_interference.terminal.errors import UserError, describe, suggest
from audio_interference.terminal.exits import DEBUG_VARIABLE
from audio_interference.terminal.installation import SPEECH_MODULES, install_hint, script_folder
from audio_interference.terminal.secrets import hide

_PREFIX = "inference_"
USUAL_IMPORT_PATH = list(sys.path)  # before any script added to it
own_code.listen()  # before a script's first lines run


@dataclass(frozen=True)
class Script:
    path: Path
    source: bytes
    model: Model

    @property
    def name(self) -> str:
        return self.path.stem.removeprefix(_PREFIX)

    @property
    def digest(self) -> str:
        return own_code.digest_of(self.source)

    @property
    def ships_with_us(self) -> bool:
        return self.path.resolve().parent == script_folder() and not self.runs_own_code

    @property
    def runs_own_code(self) -> bool:
        """Then its settings cannot vouch for its answers."""
        backend = self.model.backend
        return isinstance(backend, Function) or not type(backend).__module__.startswith("audio_interference.")

    def __reduce__(self) -> tuple[object, ...]:
        # Another process, perhaps on another machine, gets the source: it could not import the script.
        return load_script, (self.path, self.source)


def find_script(name: str) -> Script:
    """A path, or the NAME of an inference_NAME.py that ships with us or lies in the working folder."""
    file = _PREFIX + name.removeprefix(_PREFIX).removesuffix(".py") + ".py"
    for path in (path_flag(name or " "), script_folder() / file, Path(file)):
        if path.suffix == ".py" and path.is_file():
            return load_script(path.resolve(), path.read_bytes())
    names = sorted(path.stem.removeprefix(_PREFIX) for path in script_folder().glob(f"{_PREFIX}*.py"))
    raise UserError(f"{name!r} is not a model script's name or path, as in NAME=MODEL_ID. {suggest(name, names)}")


def load_script(path: Path, source: bytes) -> Script:
    if not isinstance(model := run_source(path, source, "MODEL"), Model):
        raise UserError(f"{path} defines no MODEL = Model(...). Copy one of the inference scripts")
    return Script(path, source, model)


def run_source(path: Path, source: bytes, name: str) -> object:
    """Return what the script defines under that name, or None."""
    module = ModuleType(f"model_script_{own_code.digest_of(source)}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    _prefer_modules_in(path.parent)
    try:
        exec(compile(decode_source(source), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise UserError(f"{describe_failure(path, error)}. Importing the script should only define {name}") from error
    return getattr(module, name, None)


def describe_failure(path: Path, error: BaseException) -> str:
    """With the script's last line that ran."""
    if os.environ.get(DEBUG_VARIABLE):
        print(hide("".join(traceback.format_exception(error))), end="", file=sys.stderr)
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
    place = f"{path}, line {lines[-1]}" if lines else path
    lacks_speech = isinstance(error, ModuleNotFoundError) and error.name in SPEECH_MODULES
    return f"{place}: {describe(error)}" + (f". {install_hint('speech')}" if lacks_speech else "")


def _prefer_modules_in(folder: Path) -> None:
    """As when a script is run directly, even if another script of the sweep has a module of the same name."""
    if folder == script_folder():  # last, since our evaluate.py would hide Hugging Face's
        sys.path.append(str(folder))
        return
    sys.path.insert(0, str(folder))
    beside = {path.name.removesuffix(".py") for path in folder.glob("*") if not path.name.startswith("__")}
    for name, file in own_code.loaded_modules().items():
        top, path = name.partition(".")[0], Path(file)
        if top in beside and top != "audio_interference" and own_code.is_own(path.resolve()):
            is_this_one = path == folder / f"{top}.py" or path.is_relative_to(folder / top)
            if not is_this_one:
                del sys.modules[name]
