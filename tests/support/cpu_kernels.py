"""vLLM's CPU kernels, which the official wheel lacks, compiled from the official source release."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from tests.support.cache import cached

_SOURCES = [
    "activation", "block_table", "cpu_attn", "cpu_isa", "input_batch", "layernorm", "pos_encoding",
    "sampling_kernels", "spec_decode_utils", "torch_bindings", "utils",
]  # fmt: skip
_DEFINES = [
    "VLLM_CPU_EXTENSION", "VLLM_NUMA_DISABLED", "VLLM_STANDALONE_CPU_MRV2", "TORCH_EXTENSION_NAME=_C",
    "Py_LIMITED_API=3",
]  # fmt: skip
_ENTRY_POINTS = """\
[vllm.platform_plugins]
cpu_test = cpu_vllm_plugin:platform
[vllm.general_plugins]
request_log = cpu_vllm_plugin:log_requests
"""


def kernels_folder():
    return cached("vllm-kernels", _build, __file__, ["vllm", "torch"])


def _run(*command, **variables):
    done = subprocess.run(list(map(str, command)), env=os.environ | variables, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout[-2000:]}{done.stderr[-4000:]}")
    return done.stdout + done.stderr


def _build(folder):
    work = folder / "work"
    _link(_compile(_download_sources(work)), folder / "cpu-kernels.so")
    shutil.rmtree(work)
    # Metadata on the path registers the plugin without installing anything.
    metadata = folder / "cpu_vllm_plugin-0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: cpu-vllm-plugin\nVersion: 0\n")
    (metadata / "entry_points.txt").write_text(_ENTRY_POINTS)


def _download_sources(work):
    release = version("vllm")
    _run(
        sys.executable, "-m", "pip", "download", f"vllm=={release}", "--dest", work,
        "--no-binary", "vllm", "--no-deps", "--no-build-isolation", "--no-cache-dir",
        VLLM_TARGET_DEVICE="empty", VLLM_VERSION_OVERRIDE=release,
    )  # fmt: skip
    with tarfile.open(work / f"vllm-{release}.tar.gz") as archive:
        wanted = [member for member in archive if member.name.startswith(f"vllm-{release}/csrc/")]
        archive.extractall(work, wanted, filter="data")
    return work / f"vllm-{release}" / "csrc"


def _torch_folder():
    return Path(find_spec("torch").origin).parent


def _compile(csrc):
    _run(sys.executable, csrc / "cpu" / "generate_cpu_attn_dispatch.py")
    # Without the oneDNN bindings, vLLM falls back on PyTorch's linear layers.
    bindings = csrc / "cpu" / "torch_bindings.cpp"
    one_dnn_guard = "#if defined(__AVX512F__) || defined(__AVX2__) ||"
    bindings.write_text(bindings.read_text().replace(one_dnn_guard, "#if 0 &&"))
    torch_headers = _torch_folder() / "include"
    headers = [csrc, torch_headers, torch_headers / "torch/csrc/api/include", sysconfig.get_path("include")]
    flags = ["-std=gnu++20", "-O1", "-w", "-fPIC", "-fopenmp", "-mavx2", "-mf16c"]
    flags += [f"-D{name}" for name in _DEFINES] + [f"-I{path}" for path in headers]

    def compile_one(name):
        _run("g++", *flags, "-c", csrc / "cpu" / f"{name}.cpp", "-o", csrc / f"{name}.o")
        return csrc / f"{name}.o"

    with ThreadPoolExecutor(min(4, os.cpu_count())) as pool:
        return list(pool.map(compile_one, _SOURCES))


def _link(objects, library):
    torch_libraries = _torch_folder() / "lib"
    command = ["g++", "-shared", "-fPIC", "-fopenmp", *objects, f"-L{torch_libraries}", "-ltorch_cpu", "-lc10"]
    _run(*command, "-o", library)
    # The bindings also name kernels that these models never call (MoE, Mamba, FP8). Each becomes an abort.
    report = _run("ldd", "-r", library, LD_LIBRARY_PATH=str(torch_libraries))
    missing = set(re.findall(rf"undefined symbol: (_Z\w+)\s+\({re.escape(str(library))}\)", report))
    stubs = objects[0].with_name("not_built.cpp")
    stubs.write_text("".join(f'extern "C" void {symbol}() {{ __builtin_abort(); }}\n' for symbol in missing))
    _run(*command, stubs, "-s", "-o", library)
