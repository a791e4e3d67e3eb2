r"""Weaken one block of the audio encoder, unless the instruction speaks of the audio. The method is arXiv:2610.11196's.

python sweep.py --models qwen25omni --tasks arc --listening spoken:arc \
  --mitigations none scale_encoder:layer=25,factor=0.25

Its authors use layer=25,factor=0.25 for Qwen2.5-Omni, layer=23,factor=0.1 for Phi-4 and layer=30,factor=0.25 for
Voxtral Mini. With keywords=false, every clip is weakened.
"""

import re
from typing import Any

from audio_interference.inference import Mitigation, Request

KEYWORDS = re.compile(r"\b(audio|speech|spoken|transcribe|transcription|utterance|asr)\b", re.IGNORECASE)
SPOKEN_QUESTION = "The question is in the audio."  # our listening tasks have this instruction after a blank line
# The list of blocks has another name in each model and engine.
BLOCKS = re.compile(r"(.*\.)?(audio_tower|whisper_encoder|audio_embed|embed_tokens_extend|asr\.model\.encoder)(\..*)?")


def encoder_blocks(model: Any) -> Any:
    for name, module in model.named_modules():
        if BLOCKS.fullmatch(name) and name.endswith((".layers", ".encoders")):
            return module
    raise LookupError("this model's audio encoder has a name that BLOCKS does not know. Copy the script, and add it")


def mitigation(layer: int, factor: float, keywords: bool = True) -> Mitigation:
    def scale(block: Any, inputs: Any, output: Any) -> Any:
        return (output[0] * factor, *output[1:]) if isinstance(output, tuple) else output * factor

    def patch(model: Any) -> Any:
        return encoder_blocks(model)[layer].register_forward_hook(scale)

    def when(request: Request) -> bool:
        instruction = request.text.partition("\n\n")[0]
        speaks_of_audio = KEYWORDS.search(instruction) or SPOKEN_QUESTION in request.text
        return request.audio is not None and not (keywords and speaks_of_audio)

    return Mitigation(patch=patch, when=when)
