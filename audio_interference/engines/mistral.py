"""Chats as tokens, through `mistral_common`. Import this module only when it is needed."""

from pathlib import Path
from typing import Any

from mistral_common.protocol.instruct.chunk import AudioChunk
from mistral_common.protocol.instruct.request import ChatCompletionRequest
from mistral_common.tokens.tokenizers.audio import Audio
from mistral_common.tokens.tokenizers.base import SpecialTokenPolicy
from mistral_common.tokens.tokenizers.mistral import MistralTokenizer

from audio_interference.audio.decoding import SAMPLING_RATE, Samples
from audio_interference.inference.interface import Messages, fill_audio


def encode_chat(tokenizer: Any, messages: Messages, audio: Samples | None) -> Any:
    chat = fill_audio(messages, lambda: AudioChunk.from_audio(Audio(audio, SAMPLING_RATE, "wav")))
    return tokenizer.encode_chat_completion(ChatCompletionRequest(messages=chat))


def show_chat(checkpoint: Path, messages: Messages, audio: Samples | None) -> str:
    tokenizer = MistralTokenizer.from_file(str(checkpoint / "tekken.json"))
    return str(tokenizer.decode(encode_chat(tokenizer, messages, audio).tokens, SpecialTokenPolicy.KEEP))
