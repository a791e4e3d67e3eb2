"""Where the scripts are: the root of a clone, or the package that an installation makes of it."""

from pathlib import Path


def script_folder() -> Path:
    root = Path(__file__).resolve().parents[1]
    installed = root / "audio_interference_scripts"
    return installed if installed.is_dir() else root
