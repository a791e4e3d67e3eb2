"""What vLLM needs of the machine that it starts on: variables, a GPU and a C compiler."""

import os
import shutil
import subprocess
import sysconfig

from audio_interference.terminal.errors import ModelUnavailableError

INSTEAD = "Or run inference_transformers.py with this --model_id, or the small inference_cascade.py"


def configure_environment(batch_invariant: bool) -> None:
    os.environ.setdefault("VLLM_NO_USAGE_STATS", "1")
    os.environ.setdefault("VLLM_LOGGING_LEVEL", "WARNING")
    os.environ.setdefault("VLLM_LOGGING_STREAM", "ext://sys.stderr")
    os.environ.setdefault("VLLM_HOST_IP", "127.0.0.1")  # one engine never spans machines
    # A forked engine would inherit the result file's lock, and keep it after a kill.
    os.environ.setdefault("VLLM_WORKER_MULTIPROC_METHOD", "spawn")
    # Seeded requests never use it, and the warm-up would build it, which an old CUDA toolkit cannot do.
    os.environ.setdefault("VLLM_USE_FLASHINFER_SAMPLER", "0")
    if batch_invariant:
        os.environ["VLLM_BATCH_INVARIANT"] = "1"


def usable_device(count: int) -> str:
    """Its name."""
    from vllm.platforms import current_platform

    from audio_interference.engines.devices import refuse_unusable_gpu

    kind: str = current_platform.device_type
    if kind in ("", "cuda"):
        refuse_unusable_gpu("To run on the CPU instead, use inference_transformers.py with --device cpu")
    if not kind:
        raise ModelUnavailableError(f"vLLM finds no GPU. Use a machine with one. {INSTEAD}")
    if kind != "cuda":
        return kind
    refuse_missing_build_tools()
    name = current_platform.get_device_name()  # PyTorch would take some of the GPU's memory to tell it
    return f"cuda ({name})" if count == 1 else f"cuda ({count} x {name})"


def refuse_missing_build_tools() -> None:
    """Triton compiles C once the weights have loaded. This looks for the compiler and the headers where it does."""
    compiler = os.environ.get("CC") or shutil.which("gcc") or shutil.which("clang")
    if not compiler or not shutil.which(compiler):
        raise ModelUnavailableError(
            f"vLLM needs a C compiler on a GPU, and finds no {compiler or 'gcc or clang'}. "
            f"Install one, as with `apt install gcc libc6-dev`, or name yours in CC. {INSTEAD}"
        )
    scheme = sysconfig.get_default_scheme().replace("posix_local", "posix_prefix")  # Debian's has no headers
    command = [compiler, "-E", "-x", "c", f"-I{sysconfig.get_path('include', scheme)}", "-"]
    if subprocess.run(command, input=b"#include <Python.h>\n", capture_output=True, check=False).returncode:
        raise ModelUnavailableError(
            f"vLLM compiles C on a GPU, and {compiler} cannot read Python.h. Install the headers, as with "
            f"`apt install python{sysconfig.get_python_version()}-dev libc6-dev`. {INSTEAD}"
        )
