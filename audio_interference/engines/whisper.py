"""Transcribing clips with Whisper. Import this module only when it is needed."""

import hashlib
from collections.abc import Sequence
from typing import Any

import torch

from audio_interference.audio.codec import Samples
from audio_interference.audio.limits import SAMPLING_RATE
from audio_interference.engines.checkpoints import Checkpoint
from audio_interference.engines.pretrained import load_part, load_weights

# More than speech needs. On other sounds Whisper can repeat a word for hundreds of tokens, holding up its batch.
_TOKENS_A_SECOND, _SPARE_TOKENS = 8, 16


class Transcriber:
    """Transcribes each distinct clip once, in windows of 30 s so that none is cut."""

    def __init__(self, checkpoint: Checkpoint, device: Any) -> None:
        self._processor = load_part("WhisperProcessor", checkpoint)
        self.model = load_weights("WhisperForConditionalGeneration", checkpoint, device, "float32")
        self._known: dict[bytes, str] = {}

    def forget(self) -> None:
        self._known.clear()

    def transcribe(self, clips: Sequence[Samples]) -> list[str]:
        size = self._processor.feature_extractor.n_samples
        windows = [[clip[start : start + size] for start in range(0, len(clip), size)] for clip in clips]
        keys = [[hashlib.sha256(window.tobytes()).digest() for window in clip] for clip in windows]
        new = {
            key: window
            for clip_keys, clip in zip(keys, windows, strict=True)
            for key, window in zip(clip_keys, clip, strict=True)
            if key not in self._known
        }
        if new:
            self._known.update(zip(new, self._recognise(list(new.values())), strict=True))
        return [" ".join(self._known[key] for key in clip_keys).strip() for clip_keys in keys]

    def _recognise(self, windows: list[Samples]) -> list[str]:
        budgets = [_SPARE_TOKENS + _TOKENS_A_SECOND * len(window) // SAMPLING_RATE for window in windows]
        features = self._processor(windows, sampling_rate=SAMPLING_RATE, return_tensors="pt").input_features
        with torch.inference_mode():
            # Encoded here, or `generate` would encode twice: to detect the language and to transcribe.
            encoded = self.model.get_encoder()(features.to(self.model.device))
            # The language is left free: forcing English makes Whisper hear "you" in silence and noise alike.
            tokens = self.model.generate(
                encoder_outputs=encoded, do_sample=False, num_beams=1, max_new_tokens=max(budgets)
            )
        return [
            self._processor.decode(row[:budget], skip_special_tokens=True).strip()
            for row, budget in zip(tokens, budgets, strict=True)
        ]
