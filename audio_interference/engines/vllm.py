"""Models on vLLM, with continuous batching."""

import ast
import difflib
import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

from audio_interference.audio.decoding import SAMPLING_RATE
from audio_interference.engines import guardian
from audio_interference.engines.flags import key_and_value, without_secrets
from audio_interference.errors import ModelUnavailableError, UserError, describe
from audio_interference.inference.checkpoints import Checkpoint, find_checkpoint, fingerprint
from audio_interference.inference.interface import (
    Backend,
    Completion,
    Engine,
    Messages,
    Request,
    prompt_format,
)
from audio_interference.installation import install_hint
from audio_interference.terminal import fraction, positive_int

_INSTEAD = "Or run inference_transformers.py with this --model_id, or the small inference_cascade.py"
_SIZE_FLAGS = {
    "max_model_len": (positive_int, 8192, "tokens in a prompt and its response"),
    "gpu_memory_utilization": (fraction, 0.9, "the share of each GPU's memory to take"),
    "tensor_parallel_size": (positive_int, 1, "GPUs to split the model over"),
}
_OWN_FLAGS = {"model": "--model_id", "revision": "--model_id ID@REVISION"} | {
    name: f"--{name}" for name in ["seed", *_SIZE_FLAGS]
}
# These move only speed, memory and rounding. A run that ran out of memory can resume with other values.
_CAPACITY_ARGS = {
    "cpu_offload_gb", "download_dir", "enforce_eager", "gpu_memory_utilization", "kv_cache_memory_bytes",
    "max_num_batched_tokens", "max_num_seqs", "mm_processor_cache_gb", "pipeline_parallel_size",
    "tensor_parallel_size",
}  # fmt: skip
_ADDED_PER_STEP = 32


@dataclass(frozen=True, kw_only=True)
class Vllm(Backend):
    """`prompt` returns the exact text, or messages for a checkpoint with a Mistral tokenizer."""

    prompt: Callable[[Request], str | Messages]
    engine_args: Mapping[str, Any] = field(default_factory=dict)
    lora_folder: str | None = None  # within the checkpoint; applied to every request

    def add_flags(self, parser: ArgumentParser) -> None:
        group = parser.add_argument_group("vLLM")
        for name, (kind, default, meaning) in _SIZE_FLAGS.items():
            default = self.engine_args.get(name, default)
            group.add_argument(f"--{name}", type=kind, default=default, help=f"{meaning} (default: {default})")
        group.add_argument(
            "--batch_invariant",
            action="store_true",
            help="vLLM's slower beta kernels, whose output ignores batching",
        )
        group.add_argument(
            "--engine_arg", type=_engine_arg, action="append", default=[], metavar="KEY=VALUE",
            help="any other vLLM engine argument, with a JSON or plain value; may be repeated",
        )  # fmt: skip

    def check(self, options: Namespace) -> None:
        if not (spec := find_spec("vllm")):
            raise ModelUnavailableError(
                f"vLLM is not installed. It needs Linux and a GPU. {install_hint('vllm')}. {_INSTEAD}"
            )
        known = _engine_arg_names(Path(str(spec.origin)).parent)
        for key in self._arguments(options):
            if known and key not in known:
                close = difflib.get_close_matches(key, known, n=1)
                hint = f"Did you mean {close[0]}?" if close else "See its EngineArgs"
                raise UserError(f"vLLM has no engine argument {key}. {hint}")

    def settings(self, options: Namespace) -> dict[str, Any]:
        checkpoint = find_checkpoint(options.model_id)
        arguments = {key: value for key, value in self._arguments(options).items() if key not in _CAPACITY_ARGS}
        local_lora = self.lora_folder and checkpoint.commit is None
        return {
            "model_revision": checkpoint.revision,
            "prompt_format": prompt_format(self.prompt),
            "max_model_len": arguments.pop("max_model_len"),
            "batch_invariant": options.batch_invariant or os.environ.get("VLLM_BATCH_INVARIANT") == "1",
            "engine_args": without_secrets(arguments),
            "lora": fingerprint(self._lora_path(checkpoint)) if local_lora else self.lora_folder,
        }

    def gpus(self, options: Namespace) -> int:
        return int(options.tensor_parallel_size * self._arguments(options).get("pipeline_parallel_size", 1))

    def show_prompt(self, request: Request, options: Namespace) -> str:
        if isinstance(prompt := self.prompt(request), str):
            return prompt
        from audio_interference.engines.mistral import show_chat

        return show_chat(find_checkpoint(options.model_id).folder("tekken.json"), prompt, request.audio)

    def load(self, options: Namespace) -> Engine:
        _configure_environment(options.batch_invariant)
        from vllm import LLM, EngineArgs
        from vllm.lora.request import LoRARequest
        from vllm.platforms import current_platform

        if not current_platform.device_type:
            raise ModelUnavailableError(f"vLLM finds no GPU. Use a machine with one. {_INSTEAD}")
        arguments = self._arguments(options)
        checkpoint = find_checkpoint(options.model_id)
        lora = LoRARequest("adapter", 1, str(self._lora_path(checkpoint))) if self.lora_folder else None
        if checkpoint.commit:
            arguments = {"revision": checkpoint.commit, "tokenizer_revision": checkpoint.commit} | arguments
        guardian.watch_children()
        try:
            llm = LLM.from_engine_args(EngineArgs(model=checkpoint.name, disable_log_stats=True, **arguments))
        except Exception as error:
            raise ModelUnavailableError(
                f"vLLM could not start {options.model_id} ({describe(error)}). Check --model_id and --engine_arg; "
                "if memory ran out, see --gpu_memory_utilization, --max_model_len and --tensor_parallel_size"
            ) from error
        return _VllmEngine(llm, self.prompt, lora)

    def _arguments(self, options: Namespace) -> dict[str, Any]:
        flags = {name: getattr(options, name) for name in _SIZE_FLAGS}
        return {**self.engine_args, **flags, **dict(options.engine_arg)}

    def _lora_path(self, checkpoint: Checkpoint) -> Path:
        path = checkpoint.folder(f"{self.lora_folder}/*") / str(self.lora_folder)
        if not path.is_dir():
            raise ModelUnavailableError(f"{checkpoint.name} has no {self.lora_folder} folder. Check --model_id")
        return path


def _engine_arg_names(package: Path) -> list[str]:
    """Read from vLLM's source, since importing it takes ten seconds. Empty if that has moved."""
    source = package / "engine" / "arg_utils.py"
    classes = ast.parse(source.read_bytes()).body if source.is_file() else []
    members = (
        item for node in classes if isinstance(node, ast.ClassDef) and node.name == "EngineArgs" for item in node.body
    )
    return [ast.unparse(item.target) for item in members if isinstance(item, ast.AnnAssign)]


def _engine_arg(text: str) -> tuple[str, Any]:
    key, value = key_and_value(text)
    if key in _OWN_FLAGS:
        raise ArgumentTypeError(f"{key} has its own flag: use {_OWN_FLAGS[key]}")
    return key, value


def _configure_environment(batch_invariant: bool) -> None:
    os.environ.setdefault("VLLM_NO_USAGE_STATS", "1")
    os.environ.setdefault("VLLM_LOGGING_LEVEL", "WARNING")
    os.environ.setdefault("VLLM_LOGGING_STREAM", "ext://sys.stderr")
    os.environ.setdefault("VLLM_HOST_IP", "127.0.0.1")  # one engine never spans machines
    # A forked engine would inherit the result file's lock, and keep it after a kill.
    os.environ.setdefault("VLLM_WORKER_MULTIPROC_METHOD", "spawn")
    if batch_invariant:
        os.environ["VLLM_BATCH_INVARIANT"] = "1"


class _VllmEngine:
    def __init__(self, llm: Any, prompt: Callable[[Request], str | Messages], lora: Any) -> None:
        self._llm, self._prompt, self._lora = llm, prompt, lora
        # A full batch, and as many again waiting, so that the scheduler never runs dry.
        self._room = 2 * llm.llm_engine.vllm_config.scheduler_config.max_num_seqs

    def generate(self, requests: Iterator[Request]) -> Iterator[Completion]:
        engine = self._llm.llm_engine
        while True:
            room = min(_ADDED_PER_STEP, self._room - engine.get_num_unfinished_requests())
            taken = 0
            for request in islice(requests, room):
                taken += 1
                if problem := self._submit(request):
                    yield Completion(id=request.id, error=problem)
            if engine.has_unfinished_requests():
                yield from (_completion(output) for output in engine.step() if output.finished)
            elif not taken:
                return

    def _submit(self, request: Request) -> str | None:
        from vllm.sampling_params import RequestOutputKind, SamplingParams
        from vllm.v1.engine.exceptions import EngineDeadError

        try:
            (rendered,) = self._llm.renderer.render_cmpl([self._inputs(request)])
            parameters = SamplingParams(
                **vars(request.sampling), seed=request.seed, output_kind=RequestOutputKind.FINAL_ONLY
            )
            self._llm.llm_engine.add_request(request.id, rendered, parameters, lora_request=self._lora)
        except (EngineDeadError, UserError):
            raise
        except Exception as error:
            return describe(error)
        return None

    def _inputs(self, request: Request) -> dict[str, Any]:
        prompt, audio = self._prompt(request), request.audio
        if isinstance(prompt, str):
            inputs: dict[str, Any] = {"prompt": prompt}
        else:
            from audio_interference.engines.mistral import encode_chat

            tokenizer = getattr(self._llm.get_tokenizer(), "mistral", None)
            if tokenizer is None:
                raise UserError("only Mistral tokenizers take messages on vLLM. Return the prompt as a string")
            encoded = encode_chat(tokenizer, prompt, audio)
            inputs = {"prompt_token_ids": encoded.tokens}
            audio = encoded.audios[0].audio_array if encoded.audios else None  # padded to whole windows
        if audio is not None:
            # With its rate, or vLLM does not resample. Without a uuid: a reused one returns another clip.
            inputs["multi_modal_data"] = {"audio": [(audio, SAMPLING_RATE)]}
        return inputs


def _completion(output: Any) -> Completion:
    (sample,) = output.outputs
    if sample.finish_reason in ("abort", "error"):
        return Completion(id=output.request_id, error=f"vLLM ended the request with {sample.finish_reason}")
    return Completion(
        id=output.request_id,
        text=sample.text,
        finish_reason=sample.finish_reason,
        prompt_tokens=len(output.prompt_token_ids),
        completion_tokens=len(sample.token_ids),
    )
