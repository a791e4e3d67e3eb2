"""Chats as tokens, through `mistral_common`. Import this module only when it is needed."""

from pathlib import Path
from typing import Any

from mistral_common.protocol.instruct.chunk import AudioChunk
from mistral_common.protocol.instruct.request import ChatCompletionRequest
from mistral_common.tokens.tokenizers.audio import Audio
from mistral_common.tokens.tokenizers.base import SpecialTokenPolicy
from mistral_common.tokens.tokenizers.mistral import MistralTokenizer

from audio_interference.audio.codec import Samples
from audio_interference.audio.limits import SAMPLING_RATE
from audio_interference.audio.shaping import check_fits_16_bits
from audio_interference.engines.interface import Messages, fill_audio
from audio_interference.terminal.interrupts import uninterrupted


def load_tokenizer(checkpoint: Path) -> Any:
    return MistralTokenizer.from_file(str(checkpoint / "tekken.json"))


@uninterrupted()  # the library passes the clip through soundfile
def encode_chat(tokenizer: Any, messages: Messages, audio: Samples | None) -> Any:
    if audio is not None:
        check_fits_16_bits(audio)  # here too, since vLLM may choose this tokenizer unasked
    chat = fill_audio(messages, lambda: AudioChunk.from_audio(Audio(audio, SAMPLING_RATE, "wav")))
    return tokenizer.encode_chat_completion(ChatCompletionRequest(messages=chat))


def show_chat(tokenizer: Any, messages: Messages, audio: Samples | None) -> str:
    return str(tokenizer.decode(encode_chat(tokenizer, messages, audio).tokens, SpecialTokenPolicy.KEEP))
