"""Packages that only some checkpoints need, and the command that installs them."""

import re
from importlib.util import find_spec
from typing import Any

from audio_interference.terminal.errors import ModelUnavailableError

_ADVICE = re.compile(r"`pip install ((?:\w[\w.\[\]-]* ?)+)`")  # as Transformers and vLLM give it
_PACKAGE_OF_MODULE = {"PIL": "pillow", "cv2": "opencv-python", "sklearn": "scikit-learn", "whisper": "openai-whisper"}
_BUILT_BY_TIMM = ("gemma3n_vision", "timm_wrapper")


def refuse_if_a_package_is_missing(model_id: str, error: BaseException | None) -> None:
    """Libraries wrap the failed import in errors of their own, so its causes are searched too."""
    while error:
        if isinstance(error, ImportError) and (advice := _ADVICE.search(str(error))):
            raise _missing(model_id, advice[1].split()) from error
        # Where only a part of a package is missing, its version is wrong, and installing it would change nothing.
        if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name:
            raise _missing(model_id, [error.name]) from error
        error = error.__cause__


def refuse_a_missing_timm(model_id: str, config: Any) -> None:
    """vLLM builds the vision tower in another process, whose errors do not reach this one."""
    tower = getattr(getattr(config, "vision_config", None), "model_type", None)
    if tower in _BUILT_BY_TIMM and not find_spec("timm"):
        raise _missing(model_id, ["timm"])


def _missing(model_id: str, modules: list[str]) -> ModelUnavailableError:
    packages = " ".join(_PACKAGE_OF_MODULE.get(module, module) for module in modules)
    return ModelUnavailableError(
        f"{model_id} needs {', '.join(modules)}, which this environment lacks. Run `pip install {packages}` in it"
    )
