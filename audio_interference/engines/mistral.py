"""Chats as tokens, through `mistral_common`. Import this module only when it is needed."""

from typing import Any

from mistral_common.protocol.instruct.chunk import AudioChunk, TextChunk
from mistral_common.protocol.instruct.request import ChatCompletionRequest
from mistral_common.tokens.tokenizers.audio import Audio

from audio_interference.audio.decoding import SAMPLING_RATE, Samples
from audio_interference.inference.interface import Messages


def encode_chat(tokenizer: Any, messages: Messages, audio: Samples | None) -> Any:
    def chunk(part: dict[str, Any]) -> Any:
        if part["type"] == "audio":
            return AudioChunk.from_audio(Audio(audio, SAMPLING_RATE, "wav"))
        return TextChunk(text=part["text"])

    chat = [
        message if isinstance(message["content"], str) else message | {"content": list(map(chunk, message["content"]))}
        for message in messages
    ]
    return tokenizer.encode_chat_completion(ChatCompletionRequest(messages=chat))
