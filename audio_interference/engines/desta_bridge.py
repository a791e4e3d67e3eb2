"""All that the `desta` package needs to run on current NumPy and Transformers, without downloads of code."""

import functools
import sys
import warnings
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import safe_open

from audio_interference.terminal import warn


def load_desta(folder: Path) -> Any:
    # NumPy 2 removed this table, by which the package scales samples.
    types = {"int": [np.int8, np.int16, np.int32, np.int64], "float": [np.float16, np.float32, np.float64]}
    vars(np).setdefault("sctypes", types)
    torch.hub.load = functools.partial(_hub_load, torch.hub.load)
    from desta import DeSTA25AudioModel

    if config_class := getattr(DeSTA25AudioModel, "config_class", None):
        config_class.has_no_defaults_at_init = True  # or Transformers builds one, and so fetches the 8B Llama's
    with redirect_stdout(sys.stderr):
        model = DeSTA25AudioModel.from_pretrained(str(folder))
    if perception := getattr(model, "perception", None):
        # Transformers 4 loaded Whisper in float32, as the connector is. Version 5 keeps large-v3's float16.
        perception.float()
        for layer in perception.whisper.model.encoder.layers:
            layer.forward = functools.partial(_layer_forward, layer.forward)
        _warn_of_unloaded_weights(model, folder)
    return model


def _warn_of_unloaded_weights(model: Any, folder: Path) -> None:
    """The package passes over names that it does not know, and Transformers may rename the connector's."""
    with safe_open(folder / "model.safetensors", "pt") as saved:
        if missing := sorted(model.state_dict().keys() - set(saved.keys())):
            warn(f"{folder} lacks {len(missing)} trained weights, such as {missing[0]}. They are random")


def _hub_load(original: Any, repo_or_dir: str, *arguments: Any, **options: Any) -> Any:
    """The voice detector comes from the `silero-vad` package instead of GitHub."""
    if "silero-vad" not in repo_or_dir:
        return original(repo_or_dir, *arguments, **options)
    threads = torch.get_num_threads()
    import silero_vad

    torch.set_num_threads(threads)  # that import sets it to 1
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # that it is a TorchScript model
        return silero_vad.load_silero_vad(), (silero_vad.get_speech_timestamps, None, None, None, None)


def _layer_forward(forward: Any, *arguments: Any, **options: Any) -> Any:
    """The package passes `layer_head_mask` and takes item 0 of the result, which is no longer a tuple."""
    if "layer_head_mask" not in options:  # Whisper's own call
        return forward(*arguments, **options)
    return (forward(*arguments, attention_mask=options["attention_mask"]),)
