"""What audio processors do to a clip without saying so: pad it at great cost, or cut it."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from audio_interference.audio.limits import SAMPLING_RATE
from audio_interference.requests.request import Request
from audio_interference.terminal.errors import UserError


def needs_tight_padding(config: Any) -> bool:
    """Qwen2.5-Omni's processor pads each clip to 300 s, and its encoder reads only the clip's own frames."""
    return config.model_type in ("qwen2_5_omni", "qwen2_5_omni_thinker")


def tight_padding(extractor: Any, samples: int) -> dict[str, int]:
    """Processor arguments that give a clip the features that full padding would, bit for bit.

    Every window that touches the clip must end in the padding, since the loudest of them sets the floor of all.
    """
    seconds = math.ceil((samples + 2 * extractor.n_fft) / extractor.sampling_rate)
    return {"max_length": min(seconds * extractor.sampling_rate, extractor.n_samples)}


class CutDetector:
    """If changing the end of a clip changes nothing in the model's input, the processor has cut it."""

    def __init__(self, sound_alike: Callable[[Request, Request], bool]) -> None:
        self._sound_alike = sound_alike
        self._heard_whole = 10 * SAMPLING_RATE  # no model hears less

    def refuse_if_cut(self, request: Request) -> None:
        if request.audio is None or len(request.audio) <= self._heard_whole:
            return
        tail = SAMPLING_RATE // 20
        noise = np.random.default_rng(0).uniform(-0.5, 0.5, tail).astype(np.float32)
        altered = replace(request, audio=np.concatenate([request.audio[:-tail], noise]))
        if self._sound_alike(request, altered):
            raise UserError(f"the clip lasts {len(request.audio) / SAMPLING_RATE:.2f} s, and this model would cut it")
        self._heard_whole = len(request.audio)
