"""Whisper feeding a text model: an audio-language model small enough for a laptop."""

import functools
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from audio_interference.engines import flags
from audio_interference.engines.batching import BatchingEngine
from audio_interference.engines.checkpoints import find_checkpoint
from audio_interference.engines.interface import SAMPLE_REQUESTS, Backend, Completion, Engine, Messages, prompt_format
from audio_interference.engines.letters import with_reply_start
from audio_interference.engines.patching import local_access
from audio_interference.requests.request import Request

_T5_CONTEXT = 2048  # relative positions set no limit, but attention's memory grows with the square
_SAMPLE_CHAT: Messages = [{"role": "user", "content": SAMPLE_REQUESTS[0].text}]


@dataclass(frozen=True, kw_only=True)
class Cascade(Backend):
    """`prompt` gets the request and its clip's transcript, or None. A chat template is applied on top."""

    prompt: Callable[[Request, str | None], str]
    asr_model_id: str

    def add_flags(self, parser: ArgumentParser) -> None:
        group = parser.add_argument_group("cascade")
        group.add_argument(
            "--asr_model_id", default=self.asr_model_id, help="a Whisper checkpoint (default: %(default)s)"
        )
        flags.add_template_flag(group)
        flags.add_batch_size_flag(group, 16)
        flags.add_device_flag(group)
        flags.add_loading_flags(group, "float32")

    def settings(self, options: Namespace) -> dict[str, Any]:
        template = _template(options)
        return {
            "model_revision": find_checkpoint(options.model_id).revision,
            "asr_model_id": options.asr_model_id,
            "asr_model_revision": find_checkpoint(options.asr_model_id).revision,
            "prompt_format": prompt_format(self._untranscribed),
            "dtype": options.dtype,
            **flags.template_settings(options),
            **(template.settings(_SAMPLE_CHAT) if template else {}),
        }

    def _untranscribed(self, request: Request) -> str:
        return self.prompt(request, None if request.audio is None else "{transcript}")

    def takes_patches(self, options: Namespace) -> bool:
        return True

    def show_prompt(self, request: Request, options: Namespace) -> str:
        return _full_prompt(options, _template(options), request, self._untranscribed(request))

    def load(self, options: Namespace) -> Engine:
        from audio_interference.engines.devices import choose_device, name_device

        device = choose_device(options.device)
        cascade = _LoadedCascade(self.prompt, options, device)
        access = local_access(cascade.as_one_module, cascade.forget)
        return BatchingEngine(cascade.answer, options.batch_size, name_device(device), access)


class _LoadedCascade:
    def __init__(self, prompt: Callable[[Request, str | None], str], options: Namespace, device: Any) -> None:
        from audio_interference.engines import pretrained

        self._prompt, self._options, self._template = prompt, options, _template(options)
        checkpoint, trusted = find_checkpoint(options.model_id), options.trust_remote_code
        config = pretrained.load_part("AutoConfig", checkpoint, trusted)
        loader = "AutoModelForSeq2SeqLM" if config.is_encoder_decoder else "AutoModelForCausalLM"
        self._tokenizer = pretrained.load_part("AutoTokenizer", checkpoint, trusted)
        self._tokenizer.padding_side = "right" if config.is_encoder_decoder else "left"
        self._model = pretrained.load_weights(loader, checkpoint, device, options.dtype, trust_remote_code=trusted)
        self._context = pretrained.context_length(config, _T5_CONTEXT)
        pretrained.reset_generation_config(self._model, self._tokenizer)

    @functools.cached_property
    def _transcriber(self) -> Any:
        from audio_interference.engines.whisper import Transcriber

        return Transcriber(find_checkpoint(self._options.asr_model_id), self._model.device)

    def as_one_module(self) -> Any:
        import torch

        return torch.nn.ModuleDict({"asr": self._transcriber.model, "llm": self._model})

    def forget(self) -> None:
        self._transcriber.forget()

    def answer(self, batch: list[Request]) -> list[Completion]:
        from audio_interference.engines.pretrained import complete

        clips = [request.audio for request in batch if request.audio is not None]
        heard = iter(self._transcriber.transcribe(clips) if clips else [])
        transcripts = [None if request.audio is None else next(heard) for request in batch]
        texts = [
            _full_prompt(self._options, self._template, request, self._prompt(request, transcript))
            for request, transcript in zip(batch, transcripts, strict=True)
        ]
        inputs = self._tokenizer(
            texts,
            padding=True,
            return_tensors="pt",
            return_token_type_ids=False,
            add_special_tokens=not self._template,  # a template writes its own
        )
        completions = complete(self._model, self._tokenizer, inputs, batch, self._context)
        by_id = {request.id: text for request, text in zip(batch, transcripts, strict=True)}
        return [replace(done, transcript=by_id[done.id]) for done in completions]


def _template(options: Namespace) -> Any:
    """The text model's chat template, or None."""
    from audio_interference.engines.chat_template import ChatTemplate
    from audio_interference.engines.pretrained import shared_part

    tokenizer = shared_part("AutoTokenizer", find_checkpoint(options.model_id), options.trust_remote_code)
    if not tokenizer.chat_template:
        flags.refuse_template_args(options)
        return None
    template = ChatTemplate.of(options.model_id, tokenizer, flags.template_args(options))
    template.check_arguments(_SAMPLE_CHAT)
    return template


def _full_prompt(options: Namespace, template: Any, request: Request, text: str) -> str:
    from audio_interference.engines.pretrained import shared_part

    prompt = str(template.render([{"role": "user", "content": text}])) if template else text
    config = shared_part("AutoConfig", find_checkpoint(options.model_id), options.trust_remote_code)
    if not request.letters or config.is_encoder_decoder:  # whose reply does not continue its prompt
        return prompt
    return with_reply_start(prompt if template else f"{prompt}\n")
