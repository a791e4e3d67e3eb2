"""vLLM's flags and settings, and starting its engine."""

import ast
import difflib
import os
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import Any

from audio_interference.engines import flags, guardian
from audio_interference.engines.adapters import refuse_a_missing_adapter
from audio_interference.engines.checkpoints import Checkpoint, find_checkpoint
from audio_interference.engines.interface import SAMPLE_REQUESTS, Backend, Engine, Messages, prompt_format
from audio_interference.engines.letters import with_reply_start
from audio_interference.engines.packages import refuse_a_missing_timm, refuse_if_a_package_is_missing
from audio_interference.engines.vllm.machine import INSTEAD, configure_environment, usable_device
from audio_interference.engines.vllm.worker import PatchableWorker
from audio_interference.provenance.weights import fingerprint
from audio_interference.requests.request import Request
from audio_interference.terminal.errors import ModelUnavailableError, UserError, describe
from audio_interference.terminal.flags import fraction, positive_int
from audio_interference.terminal.installation import install_hint
from audio_interference.terminal.messages import warn_once
from audio_interference.terminal.secrets import without_secrets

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


@dataclass(frozen=True, kw_only=True)
class Vllm(Backend):
    """`prompt` returns the exact text, or messages for the checkpoint's own chat template."""

    prompt: Callable[[Request], str | Messages]
    engine_args: Mapping[str, Any] = field(default_factory=dict)
    lora_folder: str | None = None  # within the checkpoint; applied to every request
    short_positions: int | None = None  # LongRoPE: a longer --max_model_len rescales every position
    trusted_code: str | None = None  # for a model that needs its repository's code: the one that may run it unasked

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
        if self.trusted_code:
            flags.add_remote_code_flag(group)

    def check(self, options: Namespace) -> None:
        self._refuse_untrusted_code(options)
        if self.short_positions and options.max_model_len > self.short_positions:
            warn_once(
                f"with --max_model_len above {self.short_positions}, vLLM gives {options.model_id} its long-context "
                "position factors even in short prompts. Its answers then differ from the published model's"
            )
        if not (spec := find_spec("vllm")):
            raise ModelUnavailableError(
                f"vLLM is not installed. It needs Linux and a GPU. {install_hint('vllm')}. {INSTEAD}"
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
            **self._template_settings(options),
        }

    def only_adds_room(self, setting: str, earlier: Any, options: Namespace) -> bool:
        if setting != "max_model_len" or not earlier or earlier > options.max_model_len:
            return False
        short = self.short_positions or _short_positions(find_checkpoint(options.model_id))
        return not (short and earlier <= short < options.max_model_len)

    def gpus(self, options: Namespace) -> int:
        return int(options.tensor_parallel_size * self._arguments(options).get("pipeline_parallel_size", 1))

    def rounds_to_16_bits(self, options: Namespace) -> bool:
        return self._arguments(options).get("tokenizer_mode") == "mistral"

    def takes_patches(self, options: Namespace) -> bool:
        return "worker_extension_cls" not in self._arguments(options)

    def show_prompt(self, request: Request, options: Namespace) -> str:
        if isinstance(prompt := self._prompt_for(options, request), str):
            return with_reply_start(prompt) if request.letters else prompt
        if self._arguments(options).get("tokenizer_mode") == "mistral":  # which needs no vLLM
            from audio_interference.engines import mistral

            tokenizer = mistral.load_tokenizer(find_checkpoint(options.model_id).folder("tekken.json"))
            return mistral.show_chat(tokenizer, prompt, request)
        self.check(options)
        configure_environment(options.batch_invariant)
        return str(self._open_chat(options, self._model_config(options)).show(prompt, request))

    def load(self, options: Namespace) -> Engine:
        configure_environment(options.batch_invariant)
        device_name = usable_device(self.gpus(options))
        from vllm import LLM
        from vllm.lora.request import LoRARequest

        from audio_interference.engines.vllm.inputs import Inputs
        from audio_interference.engines.vllm.streaming import StreamingEngine

        config = self._model_config(options)
        refuse_a_missing_timm(options.model_id, config.hf_config)
        if not self.lora_folder:
            refuse_a_missing_adapter(options.model_id, config.hf_config)
        chat = self._open_chat(options, config) if self._sample_chat(options) else None
        checkpoint = find_checkpoint(options.model_id)
        lora = LoRARequest("adapter", 1, str(self._lora_path(checkpoint))) if self.lora_folder else None
        guardian.watch_children()
        with _explaining_start(options.model_id):
            llm = LLM.from_engine_args(self._engine_args(options))
        return StreamingEngine(llm, Inputs(llm.renderer, partial(self._prompt_for, options), chat), lora, device_name)

    def _prompt_for(self, options: Namespace, request: Request) -> str | Messages:
        return self.prompt(request)

    def _sample_chat(self, options: Namespace) -> Messages:
        """With a clip, if the script gives messages for one. Empty where it writes every prompt out."""
        prompts = (self._prompt_for(options, request) for request in reversed(SAMPLE_REQUESTS))
        return next((prompt for prompt in prompts if not isinstance(prompt, str)), [])

    def _template_settings(self, options: Namespace) -> dict[str, Any]:
        """Through Transformers, since the machine that plans a run need not have vLLM. `_open_chat` confirms them."""
        arguments, sample = self._arguments(options), self._sample_chat(options)
        if not sample or arguments.get("tokenizer_mode") == "mistral":
            return {}
        from audio_interference.engines.audio_chat import AudioChat, placeholder_of
        from audio_interference.engines.chat_template import ChatTemplate
        from audio_interference.engines.pretrained import shared_part

        for loader in "AutoProcessor", "AutoTokenizer":  # in vLLM's order
            with suppress(ModelUnavailableError):  # vLLM may have a tokenizer of its own, or else names the cause
                checkpoint = find_checkpoint(arguments.get("tokenizer") or options.model_id)
                owner = shared_part(loader, checkpoint, bool(arguments.get("trust_remote_code")))
                if getattr(owner, "chat_template", None):
                    template = ChatTemplate.of(options.model_id, owner, flags.template_args(options))
                    return _to_record(AudioChat(template, sample, placeholder_of(owner) or "<audio>"))
        return {}

    def _refuse_untrusted_code(self, options: Namespace) -> None:
        if not self.trusted_code or options.trust_remote_code or dict(options.engine_arg).get("trust_remote_code"):
            return
        name, _, revision = options.model_id.partition("@")
        is_elsewhere = Path(options.model_id).exists() or revision.startswith("refs/")  # anyone may open a pull request
        if name.lower() != self.trusted_code.lower() or is_elsewhere:
            raise ModelUnavailableError(
                f"this script runs code that comes with the checkpoint, and only that of {self.trusted_code} unasked. "
                f"If you trust {options.model_id}, pass --trust_remote_code"
            )

    def _model_config(self, options: Namespace) -> Any:
        with _explaining_start(options.model_id):
            return self._engine_args(options).create_model_config()

    def _open_chat(self, options: Namespace, config: Any) -> Any:
        """The checkpoint's template, without its weights or a GPU."""
        from vllm.multimodal import MULTIMODAL_REGISTRY
        from vllm.tokenizers import cached_tokenizer_from_config

        from audio_interference.engines.vllm.chat import Chat

        with _explaining_start(options.model_id):
            modalities = (
                config.is_multimodal_model and MULTIMODAL_REGISTRY.get_processing_info(config).supported_mm_limits
            )
            if not modalities or "audio" not in modalities:
                raise ModelUnavailableError(
                    f"{options.model_id} takes no audio on vLLM. For a text model, use inference_cascade.py"
                )
            tokenizer = cached_tokenizer_from_config(config)
            chat = Chat(config, tokenizer, self._sample_chat(options), flags.template_args(options))
        if not chat.templated:
            flags.refuse_template_args(options)
            return chat
        chat.templated.check_position(getattr(options, "audio_position", None))
        if _to_record(chat.templated) != self._template_settings(options):
            raise ModelUnavailableError(
                f"vLLM and Transformers read the chat template of {options.model_id} differently, so its prompts "
                "cannot be recorded. Copy inference_qwen25omni.py, and write this model's prompt out in it"
            )
        return chat

    def _engine_args(self, options: Namespace) -> Any:
        from vllm import EngineArgs

        arguments, checkpoint = self._arguments(options), find_checkpoint(options.model_id)
        if checkpoint.commit:
            arguments = {"revision": checkpoint.commit, "tokenizer_revision": checkpoint.commit} | arguments
        # By default LoRA's results are summed in any order, which would be noise that only such a model gets.
        arguments.setdefault("lora_split_k_reduction", "kernel")
        arguments.setdefault("worker_extension_cls", f"{PatchableWorker.__module__}.{PatchableWorker.__name__}")
        return EngineArgs(model=checkpoint.name, disable_log_stats=True, **arguments)

    def _arguments(self, options: Namespace) -> dict[str, Any]:
        sizes = {name: getattr(options, name) for name in _SIZE_FLAGS}
        trust = {"trust_remote_code": True} if self.trusted_code else {}  # `check` has refused any other's
        return {**self.engine_args, **trust, **sizes, **dict(options.engine_arg)}

    def _lora_path(self, checkpoint: Checkpoint) -> Path:
        path = checkpoint.folder(str(PurePosixPath(str(self.lora_folder), "*"))) / str(self.lora_folder)
        if not path.is_dir():
            raise ModelUnavailableError(f"{checkpoint.name} has no {self.lora_folder} folder. Check --model_id")
        return path


@dataclass(frozen=True, kw_only=True)
class VllmChat(Vllm):
    """For any checkpoint: `prompt` returns messages, which flags can change."""

    prompt: Callable[[Request], Messages]

    def add_flags(self, parser: ArgumentParser) -> None:
        super().add_flags(parser)
        group = parser.add_argument_group("the checkpoint")
        flags.add_chat_flags(group)
        if not self.trusted_code:
            flags.add_remote_code_flag(group)

    def settings(self, options: Namespace) -> dict[str, Any]:
        return super().settings(options) | flags.chat_settings(self.prompt, options)

    def _prompt_for(self, options: Namespace, request: Request) -> Messages:
        return flags.as_asked(self.prompt(request), options)

    def _arguments(self, options: Namespace) -> dict[str, Any]:
        return super()._arguments(options) | ({"trust_remote_code": True} if options.trust_remote_code else {})


def _short_positions(checkpoint: Checkpoint) -> int | None:
    """Of any LongRoPE checkpoint, whichever script runs it."""
    path = checkpoint.folder("config.json") / "config.json"
    config = path.read_text(encoding="utf-8") if path.is_file() else ""
    found = re.search(r'"original_max_position_embeddings":\s*(\d+)', config)  # at any depth
    return int(found[1]) if found and '"long_factor"' in config else None


def _to_record(chat: Any) -> dict[str, Any]:
    """On vLLM, older runs too gave strings to a template that takes nothing else."""
    return {name: value for name, value in chat.settings().items() if (name, value) != ("template_content", "strings")}


@contextmanager
def _explaining_start(model_id: str) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        if "trust_remote_code=True" in str(error):
            raise ModelUnavailableError(
                f"{model_id} runs code from its own repository. If you trust it, pass --trust_remote_code "
                "to inference_vllm.py, or --engine_arg trust_remote_code=true to another script"
            ) from error
        refuse_if_a_package_is_missing(model_id, error)
        remedy = find_checkpoint(model_id).remedy(
            "Check --model_id and --engine_arg; "
            "if memory ran out, see --gpu_memory_utilization, --max_model_len and --tensor_parallel_size"
        )
        raise ModelUnavailableError(f"vLLM could not start {model_id} ({describe(error)}). {remedy}") from error


def _engine_arg_names(package: Path) -> list[str]:
    """Read from vLLM's source, since importing it takes ten seconds. Empty if that has moved."""
    source = package / "engine" / "arg_utils.py"
    classes = ast.parse(source.read_bytes()).body if source.is_file() else []
    members = (
        item for node in classes if isinstance(node, ast.ClassDef) and node.name == "EngineArgs" for item in node.body
    )
    return [ast.unparse(item.target) for item in members if isinstance(item, ast.AnnAssign)]


def _engine_arg(text: str) -> tuple[str, Any]:
    key, value = flags.key_and_value(text)
    if key in _OWN_FLAGS:
        raise ArgumentTypeError(f"{key} has its own flag: use {_OWN_FLAGS[key]}")
    return key, value
