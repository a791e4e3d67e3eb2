"""The real vLLM engine without a GPU, for tests only: upstream does not support this set-up.

`cpu_kernels` compiles the kernels, and the plugin in `cpu_vllm_plugin` makes vLLM use them.
"""

import os
import platform
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

from tests.support.cpu_kernels import kernels_folder

ENGINE_ARGS = {
    "dtype": "float32",
    "enforce_eager": "true",
    "kv_cache_memory_bytes": 64 << 20,
    "kernel_config": '{"enable_jit_warmup": false}',
}
# vLLM fixes the size of its vision tower, and leaves that out only if video is off too.
_OF_PHI = {"load_format": "dummy", "limit_mm_per_prompt": '{"audio": 1, "image": 0, "video": 0}'}
OWN_PROCESS = {"VLLM_ENABLE_V1_MULTIPROCESSING": "1"}  # the engine core runs ahead of the driver, as on a GPU


def engine_flags(model):
    arguments = ENGINE_ARGS | (_OF_PHI if model == "phi4mm" else {})
    trust = ["--trust_remote_code"] if model == "phi4mm" else []
    return trust + [word for key, value in arguments.items() for word in ("--engine_arg", f"{key}={value}")]


def obstacle():
    """Why this machine cannot run it, or None."""
    if sys.platform != "linux" or platform.machine() != "x86_64" or "avx2" not in Path("/proc/cpuinfo").read_text():
        return "vLLM's CPU kernels are built only on x86-64 Linux with AVX2"
    if not find_spec("vllm"):
        return "vLLM is not installed"
    return None if shutil.which("g++") else "vLLM's CPU kernels need g++"


def environment():
    """The variables under which any process in this environment runs vLLM on the CPU, on loopback."""
    built = kernels_folder()
    return {
        "PYTHONPATH": os.pathsep.join([str(built), str(Path(__file__).with_name("cpu_vllm_plugin"))]),
        "CPU_VLLM_KERNELS": str(built / "cpu-kernels.so"),
        "GLOO_SOCKET_IFNAME": "lo",
        "MASTER_ADDR": "127.0.0.1",
        "OMP_NUM_THREADS": "1",
        "TORCHDYNAMO_DISABLE": "1",
        "VLLM_CACHE_ROOT": str(built / "cache"),  # what it learns of each model, also under Ray's own HOME
        "VLLM_CPU_OMP_THREADS_BIND": "nobind",
        "VLLM_ENABLE_V1_MULTIPROCESSING": "0",  # halves the start-up; see OWN_PROCESS
        "VLLM_HOST_IP": "127.0.0.1",
        "VLLM_LOOPBACK_IP": "127.0.0.1",
    }
