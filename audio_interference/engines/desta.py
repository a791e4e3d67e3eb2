"""DeSTA2.5-Audio, through its authors' `desta` package."""

import functools
import hashlib
import json
import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from audio_interference.audio.codec import encode_wav
from audio_interference.engines.batching import BatchingEngine
from audio_interference.engines.checkpoints import find_checkpoint
from audio_interference.engines.flags import add_batch_size_flag, add_device_flag
from audio_interference.engines.interface import SAMPLE_REQUESTS, Backend, Completion, Engine, prompt_format
from audio_interference.requests.request import Request
from audio_interference.terminal.errors import ModelUnavailableError
from audio_interference.terminal.installation import install_hint

_INSTALL = f"{install_hint('desta')}, then `pip install --no-deps git+https://github.com/kehanlu/DeSTA2.5-Audio`"
_TOKENS_WITHOUT_A_CAP = 8192  # given none, the language model would stop after 20


@dataclass(frozen=True, kw_only=True)
class Desta(Backend):
    """`prompt` returns the user's turn, with <|AUDIO|> where the clip goes."""

    prompt: Callable[[Request], str]

    def add_flags(self, parser: ArgumentParser) -> None:
        group = parser.add_argument_group("DeSTA")
        add_batch_size_flag(group, 16)
        add_device_flag(group)

    def check(self, options: Namespace) -> None:
        if not find_spec("desta"):
            raise ModelUnavailableError(f"the desta package is not installed. {_INSTALL}")

    def settings(self, options: Namespace) -> dict[str, Any]:
        settings = {
            "model_revision": find_checkpoint(options.model_id).revision,
            "prompt_format": prompt_format(self.prompt),
        }
        with suppress(ModelUnavailableError, OSError, KeyError):  # `load` names what is missing
            template, _ = _template_and_tokenizer(options.model_id)
            settings |= template.settings([{"role": "user", "content": self.prompt(SAMPLE_REQUESTS[0])}])
        return settings

    def show_prompt(self, request: Request, options: Namespace) -> str:
        template, tokenizer = _template_and_tokenizer(options.model_id)
        text: str = template.render([{"role": "user", "content": self.prompt(request)}])
        if request.audio is None:  # the package adds special tokens on top of the template's
            return str(tokenizer.decode(tokenizer.encode(text)))
        return text.replace("<|AUDIO|>", "<start_audio><|AUDIO|><end_audio>")

    def load(self, options: Namespace) -> Engine:
        from audio_interference.engines.desta_bridge import load_desta
        from audio_interference.engines.devices import choose_device, name_device

        device = choose_device(options.device)
        try:
            model = load_desta(find_checkpoint(options.model_id).folder("config.json", "model.safetensors"))
        except ModuleNotFoundError as error:
            raise _missing(error) from error
        desta = _LoadedDesta(model.to(device).eval(), self.prompt)
        return BatchingEngine(desta.answer, options.batch_size, name_device(device))


def _template_and_tokenizer(model_id: str) -> tuple[Any, Any]:
    """Of the language model inside it."""
    from audio_interference.engines.chat_template import ChatTemplate
    from audio_interference.engines.pretrained import shared_part

    config = json.loads((find_checkpoint(model_id).folder("config.json") / "config.json").read_bytes())
    tokenizer = shared_part("AutoTokenizer", find_checkpoint(config["llm_model_id"]))
    return ChatTemplate.of(config["llm_model_id"], tokenizer, {}), tokenizer


def _missing(error: ModuleNotFoundError) -> ModelUnavailableError:
    return ModelUnavailableError(f"DeSTA needs {error.name}, which is not installed. {_INSTALL}")


class _LoadedDesta:
    def __init__(self, model: Any, prompt: Callable[[Request], str]) -> None:
        self._model, self._prompt = model, prompt
        self._transcripts: dict[str, str] = {}  # by the clip's file name, which is its digest

    def answer(self, batch: list[Request]) -> list[Completion]:
        import torch

        from audio_interference.engines.chat_template import stopped_clock

        sampling = batch[0].sampling
        self._seed(batch)
        # The package takes a clip only by its path.
        with tempfile.TemporaryDirectory(prefix="desta-") as folder, torch.inference_mode(), stopped_clock():
            try:
                output = self._model.generate(
                    [[self._turn(request, Path(folder))] for request in batch],
                    do_sample=sampling.temperature > 0,
                    temperature=sampling.temperature or 1.0,
                    top_p=sampling.top_p,
                    max_new_tokens=sampling.max_tokens or _TOKENS_WITHOUT_A_CAP,
                )
            except ModuleNotFoundError as error:
                raise _missing(error) from error
        self._transcripts.update((Path(path).name, text) for path, text in output.audios)
        heard = (text for _, text in output.audios)
        return [
            replace(
                self._completion(request, text, tokens), transcript=None if request.audio is None else next(heard, None)
            )
            for request, text, tokens in zip(batch, output.text, output.generated_ids, strict=True)
        ]

    def _turn(self, request: Request, folder: Path) -> dict[str, Any]:
        turn: dict[str, Any] = {"role": "user", "content": self._prompt(request)}
        if request.audio is not None:
            path = folder / f"{hashlib.sha256(request.audio.tobytes()).hexdigest()}.wav"
            path.write_bytes(encode_wav(request.audio, "FLOAT"))
            turn["audios"] = [{"audio": str(path), "text": self._transcripts.get(path.name)}]
        return turn

    def _seed(self, batch: list[Request]) -> None:
        """The package takes no seed, so our sampler goes to the language model inside it."""
        import torch

        from audio_interference.engines.pretrained import SeededSampler

        torch.manual_seed(batch[0].seed)
        if llm := getattr(self._model, "llm_model", None):
            llm.generate = functools.partial(type(llm).generate, llm, logits_processor=[SeededSampler(batch)])

    def _completion(self, request: Request, text: str, tokens: list[int]) -> Completion:
        from audio_interference.engines.pretrained import read_tokens

        # Rows that finish early are filled with this token. The package does not say how long the prompt was.
        end = getattr(getattr(self._model, "tokenizer", None), "eos_token_id", None)
        counted = read_tokens(request, list(tokens), [end], lambda *_, **__: text, prompt_tokens=None)
        short = len(tokens) < (request.sampling.max_tokens or _TOKENS_WITHOUT_A_CAP)
        return replace(counted, finish_reason="stop") if short else counted
