"""Any audio-language model that Transformers supports, on CUDA, Apple silicon or a CPU."""

import base64
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from audio_interference.audio.codec import Samples, encode_wav, resample
from audio_interference.audio.limits import SAMPLING_RATE
from audio_interference.engines import flags
from audio_interference.engines.adapters import refuse_a_missing_adapter
from audio_interference.engines.audio_processors import CutDetector, needs_tight_padding, tight_padding
from audio_interference.engines.batching import BatchingEngine
from audio_interference.engines.checkpoints import find_checkpoint
from audio_interference.engines.interface import (
    SAMPLE_REQUESTS,
    Backend,
    Completion,
    Engine,
    Messages,
    fill_audio,
    in_parts,
    prompt_format,
)
from audio_interference.engines.letters import REPLY_START, with_reply_start
from audio_interference.engines.packages import refuse_if_a_package_is_missing
from audio_interference.engines.patching import local_access
from audio_interference.requests.request import Request
from audio_interference.terminal.errors import ModelUnavailableError
from audio_interference.terminal.interrupts import uninterrupted

_USUAL_CONTEXT = 8192
_PADDING_CHANGES_AUDIO = {"phi4_multimodal"}  # its logits move when clips of unequal length share a batch
_VERBATIM = "{{ messages[0].content[0].text }}"  # a chat template for a prompt that is already written


@dataclass(frozen=True, kw_only=True)
class Transformers(Backend):
    """`prompt` returns messages for the checkpoint's own chat template."""

    prompt: Callable[[Request], Messages]

    def add_flags(self, parser: ArgumentParser) -> None:
        group = parser.add_argument_group("Transformers")
        flags.add_chat_flags(group)
        flags.add_batch_size_flag(group, 16)
        flags.add_device_flag(group)
        flags.add_loading_flags(group, "auto")

    def settings(self, options: Namespace) -> dict[str, Any]:
        templated = _Encoder(self.prompt, options).templated
        return {
            "model_revision": find_checkpoint(options.model_id).revision,
            "prompt_format": prompt_format(self.prompt),
            **flags.chat_settings(self.prompt, options),
            "dtype": options.dtype,
            **(templated.settings() if templated else {}),
        }

    def takes_patches(self, options: Namespace) -> bool:
        return True

    def show_prompt(self, request: Request, options: Namespace) -> str:
        encoder = _Encoder(self.prompt, options)
        return str(encoder.tokenizer.decode(encoder.encode([request])["input_ids"][0], skip_special_tokens=False))

    def load(self, options: Namespace) -> Engine:
        from audio_interference.engines import pretrained
        from audio_interference.engines.devices import choose_device, name_device

        checkpoint, trusted = find_checkpoint(options.model_id), options.trust_remote_code
        device = choose_device(options.device)
        config = pretrained.shared_part("AutoConfig", checkpoint, trusted)
        encoder = _Encoder(self.prompt, options, needs_tight_padding(config))
        cuts = CutDetector(encoder.sound_alike)
        model = pretrained.load_weights(
            _model_class(config), checkpoint, device, options.dtype, trust_remote_code=trusted
        )
        pretrained.reset_generation_config(model, encoder.tokenizer)
        context = pretrained.context_length(model.config, _USUAL_CONTEXT)

        def answer(batch: list[Request]) -> list[Completion]:
            lengths = {len(request.audio) for request in batch if request.audio is not None}
            if len(lengths) > 1 and config.model_type in _PADDING_CHANGES_AUDIO:
                return []  # for the engine to split
            for request in batch:
                cuts.refuse_if_cut(request)
            return pretrained.complete(model, encoder.tokenizer, encoder.encode(batch), batch, context)

        return BatchingEngine(answer, options.batch_size, name_device(device), local_access(lambda: model))


def _model_class(config: Any) -> str:
    import transformers

    if thinker := getattr(config, "thinker_config", None):  # an Omni model, whose speaking half is not needed
        return type(thinker).__name__.removesuffix("Config") + "ForConditionalGeneration"
    if type(config) in transformers.MODEL_FOR_MULTIMODAL_LM_MAPPING:
        return "AutoModelForMultimodalLM"
    if type(config) in transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING:
        return "AutoModelForSeq2SeqLM"
    remote = getattr(config, "auto_map", {})
    return next((name for name in remote if name.startswith("AutoModelFor")), "AutoModelForCausalLM")


class _Encoder:
    """From requests to the model's inputs."""

    def __init__(self, prompt: Callable[[Request], Messages], options: Namespace, pads_tightly: bool = False) -> None:
        from audio_interference.engines.audio_chat import AudioChat, placeholder_of
        from audio_interference.engines.chat_template import ChatTemplate
        from audio_interference.engines.pretrained import shared_part

        self._prompt, self._options = prompt, options
        checkpoint, trusted = find_checkpoint(options.model_id), options.trust_remote_code
        refuse_a_missing_adapter(options.model_id, shared_part("AutoConfig", checkpoint, trusted))
        self._processor = shared_part("AutoProcessor", checkpoint, trusted)
        parts = (getattr(self._processor, name, None) for name in ("feature_extractor", "audio_processor"))
        listener = next((part for part in parts if part is not None), None)
        is_mistral = "Mistral" in type(getattr(self._processor, "tokenizer", None)).__name__
        if listener is None or not (is_mistral or getattr(self._processor, "chat_template", None)):
            raise ModelUnavailableError(
                f"{options.model_id} has no processor for chats with audio. For a text model, use inference_cascade.py"
            )
        self.tokenizer = self._processor.tokenizer
        self._rate = getattr(listener, "sampling_rate", SAMPLING_RATE)
        self._overpadding_extractor = listener if pads_tightly else None
        self.templated: AudioChat | None = None
        if is_mistral:  # its control tokens have no text form
            flags.refuse_template_args(options)
        else:
            template = ChatTemplate.of(options.model_id, self._processor, flags.template_args(options))
            self.templated = AudioChat(template, self._messages(SAMPLE_REQUESTS[1]), placeholder_of(self._processor))
            self.templated.check_position(options.audio_position)

    @uninterrupted()  # Voxtral's processor passes the clip through soundfile
    def encode(self, batch: Sequence[Request]) -> Any:
        # Only the text is padded on the left. Audio padded there would move in time.
        arguments: dict[str, Any] = {"text_kwargs": {"padding": True, "padding_side": "left"}}
        lengths = [len(request.audio) for request in batch if request.audio is not None]
        if lengths and self._overpadding_extractor:
            arguments["audio_kwargs"] = tight_padding(self._overpadding_extractor, max(lengths))
        verbatim = {"chat_template": _VERBATIM, "sanitize_control_tokens": False} if self.templated else {}
        chats = list(map(self._chat, batch))
        try:
            inputs = self._processor.apply_chat_template(
                chats,
                add_generation_prompt=True,
                tokenize=True,
                return_dict=True,
                return_tensors="pt",
                processor_kwargs=arguments,
                **verbatim,
            )
        except ImportError as error:
            refuse_if_a_package_is_missing(self._options.model_id, error)
            raise
        return self._with_reply_start(inputs) if batch[0].letters and not self.templated else inputs

    def _with_reply_start(self, inputs: Any) -> Any:
        """As tokens, for a prompt that has no text form."""
        import torch

        start = torch.tensor([self.tokenizer.encode(REPLY_START, add_special_tokens=False)] * len(inputs["input_ids"]))
        inputs["input_ids"] = torch.cat([inputs["input_ids"], start], dim=1)
        inputs["attention_mask"] = torch.cat([inputs["attention_mask"], torch.ones_like(start)], dim=1)
        return inputs

    def sound_alike(self, first: Request, second: Request) -> bool:
        one, other = self.encode([first]), self.encode([second])
        return all(one[name].equal(other[name]) for name in one if hasattr(one[name], "equal"))

    def _messages(self, request: Request) -> Messages:
        return flags.as_asked(self._prompt(request), self._options)

    def _chat(self, request: Request) -> Messages:
        messages = self._messages(request)
        if self.templated:
            clips = [part for turn in in_parts(messages) for part in turn["content"] if part["type"] == "audio"]
            text = self.templated.text(messages)
            text = with_reply_start(text) if request.letters else text
            messages = [{"role": "user", "content": [{"type": "text", "text": text}, *clips]}]
        return fill_audio(messages, lambda: self._audio_part(request.audio))

    def _audio_part(self, audio: Samples | None) -> dict[str, Any]:
        assert audio is not None, "the prompt has an audio part, and the request no clip"
        if not self.templated:  # Mistral's processor takes no arrays
            return {"type": "audio", "base64": base64.b64encode(encode_wav(audio, "FLOAT")).decode()}
        return {"type": "audio", "audio": resample(audio, SAMPLING_RATE, self._rate)}
