"""Models that hear through a LoRA adapter."""

from typing import Any

from audio_interference.terminal.errors import ModelUnavailableError

_KEYS = ("has_lora_adapter", "speech_lora")  # in the configs of Granite Speech and Phi-4


def refuse_a_missing_adapter(model_id: str, config: Any) -> None:
    """Without it, it is another model. With it only where there is audio, its baseline is."""
    if any(getattr(config, key, None) for key in _KEYS):
        raise ModelUnavailableError(
            f"{model_id} hears through a LoRA adapter, which this script would not apply to every request. "
            "Copy inference_phi4mm.py and set its prompt and lora_folder, or merge the adapter into the weights"
        )
