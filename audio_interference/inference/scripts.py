"""Model scripts as values: a name, the source, and the `MODEL` that it defines."""

import hashlib
import sys
import traceback
from dataclasses import dataclass
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType

from audio_interference.engines.interface import Model
from audio_interference.terminal import path_flag
from audio_interference.terminal.errors import UserError, describe, suggest
from audio_interference.terminal.installation import script_folder

_PREFIX = "inference_"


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
        return hashlib.sha256(self.source).hexdigest()[:16]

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
    module = ModuleType(f"model_script_{hashlib.sha256(source).hexdigest()[:16]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # for modules beside it, as when it is run directly
    try:
        exec(compile(decode_source(source), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        place = f"{path}, line {lines[-1]}" if lines else path
        raise UserError(f"{place}: {describe(error)}. Importing a model script should only define MODEL") from error
    if not isinstance(model := getattr(module, "MODEL", None), Model):
        raise UserError(f"{path} defines no MODEL = Model(...). Copy one of the inference scripts")
    return Script(path, source, model)
