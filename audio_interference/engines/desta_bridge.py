"""All that the `desta` package needs to run on current NumPy and Transformers, without downloads of code."""

import functools
import json
import os
import sys
import warnings
from contextlib import redirect_stdout
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from safetensors import safe_open

from audio_interference.storage import hub
from audio_interference.terminal.errors import ModelUnavailableError, describe


def load_desta(folder: Path) -> Any:
    # NumPy 2 removed this table, by which the package scales samples.
    types = {"int": [np.int8, np.int16, np.int32, np.int64], "float": [np.float16, np.float32, np.float64]}
    vars(np).setdefault("sctypes", types)
    torch.hub.load = functools.partial(_hub_load, torch.hub.load)
    from desta import DeSTA25AudioModel

    if config_class := getattr(DeSTA25AudioModel, "config_class", None):
        config_class.has_no_defaults_at_init = True  # or Transformers builds one, and so fetches the 8B Llama's
    hub_models = _hub_models(folder)
    if not all(map(_has_own_copy, hub_models)):
        _hide_hf_home(sys.modules[DeSTA25AudioModel.__module__])
    try:
        with redirect_stdout(sys.stderr):
            model = DeSTA25AudioModel.from_pretrained(str(folder))
    except OSError as error:
        if not hub.is_offline() or not hub_models:
            raise
        commands = " and ".join(f"`hf download {name}`" for name in hub_models)
        raise ModelUnavailableError(
            f"HF_HUB_OFFLINE is set, and DeSTA cannot load the models inside it ({describe(error)}). "
            f"With a network and the same HF_HOME, run {commands}"
        ) from error
    if perception := getattr(model, "perception", None):
        # Transformers 4 loaded Whisper in float32, as the connector is. Version 5 keeps large-v3's float16.
        perception.float()
        for layer in perception.whisper.model.encoder.layers:
            layer.forward = functools.partial(_layer_forward, layer.forward)
        _refuse_unloaded_weights(model, folder)
    return model


def _hub_models(folder: Path) -> list[str]:
    """The language model and Whisper, which the package fetches by itself."""
    config_path = folder / "config.json"
    config = json.loads(config_path.read_bytes()) if config_path.is_file() else {}
    names = [config.get("llm_model_id"), config.get("encoder_model_id")]
    return [name for name in names if name and not Path(name).exists()]


def _has_own_copy(name: str) -> bool:
    """Left alone, the package keeps weights directly in HF_HOME, while every other tool uses HF_HOME/hub."""
    home = os.environ.get("HF_HOME")
    weights = f"models--{name.replace('/', '--')}/snapshots/*/*.safetensors"
    return bool(home and any(Path(home).glob(weights)))


def _hide_hf_home(module: Any) -> None:
    """So that the package uses the usual cache. Other libraries, and child processes, still need the variable."""

    def getenv(name: str, default: str | None = None) -> str | None:
        return default if name == "HF_HOME" else os.getenv(name, default)

    module.os = SimpleNamespace(**vars(os) | {"getenv": getenv})


def _refuse_unloaded_weights(model: Any, folder: Path) -> None:
    """The package passes over names that it does not know, and Transformers may rename the connector's."""
    with safe_open(folder / "model.safetensors", "pt") as saved:
        if missing := sorted(model.state_dict().keys() - set(saved.keys())):
            raise ModelUnavailableError(
                f"{folder} lacks {len(missing)} trained weights, such as {missing[0]}, which would be random. "
                "Check --model_id, and that the desta package is the version that saved it"
            )


def _hub_load(original: Any, repo_or_dir: str, *arguments: Any, **keywords: Any) -> Any:
    """The voice detector comes from the `silero-vad` package instead of GitHub."""
    if "silero-vad" not in repo_or_dir:
        return original(repo_or_dir, *arguments, **keywords)
    threads = torch.get_num_threads()
    import silero_vad

    torch.set_num_threads(threads)  # that import sets it to 1
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # that it is a TorchScript model
        return silero_vad.load_silero_vad(), (silero_vad.get_speech_timestamps, None, None, None, None)


def _layer_forward(forward: Any, *arguments: Any, **keywords: Any) -> Any:
    """The package passes `layer_head_mask` and takes item 0 of the result, which is no longer a tuple."""
    if "layer_head_mask" not in keywords:  # Whisper's own call
        return forward(*arguments, **keywords)
    return (forward(*arguments, attention_mask=keywords["attention_mask"]),)
