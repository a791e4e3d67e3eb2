"""How this copy was installed: where its scripts are, and how to add to it."""

import sysconfig
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
_ROOT = _PACKAGE.parent
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()
_NOT_OWN = (f"{_PACKAGE}/", f"{sysconfig.get_path('stdlib')}/")
_INSTALLED_SCRIPTS = _ROOT / "audio_interference_scripts"  # what a wheel makes of a clone's root
_COMMANDS = ("compare", "evaluate", "influence_rate", "report", "sweep")
SPEECH_MODULES = ("piper", "onnxruntime", "silero_vad")  # of the extra `speech`


def script_folder() -> Path:
    return _INSTALLED_SCRIPTS if _INSTALLED_SCRIPTS.is_dir() else _ROOT


def if_own(file: object) -> Path | None:
    """The path of a user's own source file, as opposed to one of an installed library or of our package."""
    if not isinstance(file, str) or not file.endswith(".py") or "site-packages" in file or "dist-packages" in file:
        return None
    if file.startswith(_NOT_OWN):  # as most of a process's modules do. Resolving each would take a tenth of a second
        return None
    real = Path(file).resolve()
    return None if real.is_relative_to(_PACKAGE) or real.is_relative_to(_STANDARD_LIBRARY) else Path(file).absolute()


def is_our_command(file: Path) -> bool:
    """A user's own scripts may lie beside these."""
    return file.parent == script_folder() / "build_dataset" or (
        file.parent == script_folder() and file.stem in _COMMANDS
    )


def install_hint(extra: str) -> str:
    if _INSTALLED_SCRIPTS.is_dir():  # pip then finds the name in the installed copy, and adds only the extra
        return f"Run `pip install 'audio-interference[{extra}]'` in this environment"
    return f"Run `pip install -e '.[{extra}]'` in {_ROOT}"
