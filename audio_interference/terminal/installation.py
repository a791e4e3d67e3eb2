"""How this copy was installed: where its scripts are, and how to add to it."""

from pathlib import Path

_ROOT = Path(__file__).resolve().parents[2]
_INSTALLED_SCRIPTS = _ROOT / "audio_interference_scripts"  # what a wheel makes of a clone's root
SPEECH_MODULES = ("piper", "onnxruntime", "silero_vad")  # of the extra `speech`


def script_folder() -> Path:
    return _INSTALLED_SCRIPTS if _INSTALLED_SCRIPTS.is_dir() else _ROOT


def install_hint(extra: str) -> str:
    if _INSTALLED_SCRIPTS.is_dir():  # pip then finds the name in the installed copy, and adds only the extra
        return f"Run `pip install 'audio-interference[{extra}]'` in this environment"
    return f"Run `pip install -e '.[{extra}]'` in {_ROOT}"
