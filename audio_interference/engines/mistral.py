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
from audio_interference.engines.letters import REPLY_START
from audio_interference.requests.request import Request
from audio_interference.terminal.interrupts import uninterrupted


def load_tokenizer(checkpoint: Path) -> Any:
    return MistralTokenizer.from_file(str(checkpoint / "tekken.json"))


@uninterrupted()  # the library passes the clip through soundfile
def encode_chat(tokenizer: Any, messages: Messages, request: Request) -> tuple[list[int], Samples | None]:
    """The prompt's tokens, and the clip in whole windows."""
    if request.audio is not None:
        check_fits_16_bits(request.audio)  # here too, since vLLM may choose this tokenizer unasked
    chat = fill_audio(messages, lambda: AudioChunk.from_audio(Audio(request.audio, SAMPLING_RATE, "wav")))
    encoded = tokenizer.encode_chat_completion(ChatCompletionRequest(messages=chat))
    start = tokenizer.instruct_tokenizer.tokenizer.encode(REPLY_START, bos=False, eos=False) if request.letters else []
    return encoded.tokens + start, encoded.audios[0].audio_array if encoded.audios else None


def show_chat(tokenizer: Any, messages: Messages, request: Request) -> str:
    return str(tokenizer.decode(encode_chat(tokenizer, messages, request)[0], SpecialTokenPolicy.KEEP))
