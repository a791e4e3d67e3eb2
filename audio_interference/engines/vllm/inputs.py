"""From a request to the tokens and audio features that vLLM's scheduler takes. Import only when it is needed."""

from collections.abc import Callable
from typing import Any

from vllm.multimodal.inputs import nested_tensors_equal

from audio_interference.audio.limits import SAMPLING_RATE
from audio_interference.engines.audio_processors import CutDetector, needs_tight_padding, tight_padding
from audio_interference.engines.interface import Messages
from audio_interference.engines.letters import with_reply_start
from audio_interference.engines.vllm.chat import Chat
from audio_interference.requests.request import Request


class Inputs:
    def __init__(self, renderer: Any, prompt: Callable[[Request], str | Messages], chat: Chat | None) -> None:
        self._renderer, self._prompt, self._chat = renderer, prompt, chat
        self._cuts = CutDetector(self._sound_alike)
        self._overpadding_extractor = None
        config = renderer.model_config
        # Processor arguments from the user may set a length of their own.
        if needs_tight_padding(config.hf_config) and not config.multimodal_config.mm_processor_kwargs:
            self._overpadding_extractor = renderer.get_mm_processor().info.get_feature_extractor()

    def render(self, request: Request) -> Any:
        self._cuts.refuse_if_cut(request)
        return self._render(request)

    def stock_prompt(self, request: Request) -> dict[str, Any]:
        """As `LLM.generate` takes it, with the processor's own settings."""
        prompt, audio = self._prompt(request), request.audio
        if isinstance(prompt, str):
            inputs: dict[str, Any] = {"prompt": with_reply_start(prompt) if request.letters else prompt}
        else:
            assert self._chat, "the script gives messages for this request, and gave text for others"
            tokens, audio = self._chat.encode(prompt, request)
            inputs = {"prompt_token_ids": tokens}
        if audio is not None:
            # With its rate, or vLLM does not resample. Without a uuid: a reused one returns another clip.
            inputs["multi_modal_data"] = {"audio": [(audio, SAMPLING_RATE)]}
        return inputs

    def _render(self, request: Request, skip_mm_cache: bool = False) -> Any:
        inputs = self.stock_prompt(request)
        if request.audio is not None and self._overpadding_extractor:
            padding = tight_padding(self._overpadding_extractor, len(request.audio))
            inputs["mm_processor_kwargs"] = {"audio_kwargs": padding}
        (rendered,) = self._renderer.render_cmpl([inputs], skip_mm_cache=skip_mm_cache)
        return rendered

    def _sound_alike(self, first: Request, second: Request) -> bool:
        # Past the cache, which would take these clips for ones that the engine core has been sent.
        one, other = (
            self._render(request, skip_mm_cache=True)["mm_kwargs"]["audio"][0].get_data() for request in (first, second)
        )
        return all(nested_tensors_equal(one[name], other[name]) for name in one)
