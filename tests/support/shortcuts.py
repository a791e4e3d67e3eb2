"""Starting a script as a fork of a process that has its libraries loaded, which saves up to twenty seconds a run.

The processes that it spawns are forks too, and each run still loads its own model. A script gets a new interpreter if
the test passes `cold=True`, uses `start`, or sets a variable that Python reads as it starts. Forks share one hash seed,
so a test of set order or of what a script imports must be cold. Every backend also runs cold in some test.

A sweep's figures are built but saved blank. They are painted in fixtures, in `test_report*.py`, in tests that name a
.png or .pdf file or are marked `figures`, and by report.py. Under `make quick`, every fork saves them blank.
"""

import atexit
import io
import os
import re
import selectors
import socket
import subprocess
import sys
import threading
from pathlib import Path

from tests.support import cpu_vllm, fork_server
from tests.support.processes import kill_trees

_ROOT = Path(__file__).parents[2]
QUICK = bool(os.environ.get("QUICK_TESTS"))

# A script stands for what it imports. These two import nothing that runs a model.
# Not tqdm: our messages go through it if it is loaded.
_LIGHT = [
    "asyncio", "filelock", "httpx", "importlib.metadata", "jinja2", "matplotlib.backends.backend_agg",
    "matplotlib.backends.backend_pdf", "numpy.random", "openai.resources.chat", "pandas", "PIL.PngImagePlugin",
    "pyarrow.parquet", "scipy.special", "soundfile", "soxr", "tenacity", "psutil",
    "audio_interference.conditions.materials", "audio_interference.engines.openai",
    "audio_interference.engines.patching", "audio_interference.engines.endpoint.engine",
    str(_ROOT / "report.py"), str(_ROOT / "compare.py"),
]  # fmt: skip
_TORCH = [
    "transformers.generation.utils", "transformers.modeling_utils", "transformers.processing_utils",
    "transformers.models.auto.modeling_auto", "transformers.models.auto.processing_auto",
    "transformers.models.whisper.modeling_whisper",
]  # fmt: skip
_VLLM = [
    *_TORCH, "vllm.entrypoints.llm", "vllm.v1.engine.core", "vllm.v1.worker.cpu_worker",
    "vllm.entrypoints.common.cli_args", "vllm.model_executor.models.qwen2_5_omni_thinker", "compressed_tensors",
]  # fmt: skip
# vLLM reads these as it is imported. The backend would have set them by then.
_VLLM_LOGGING = {"VLLM_LOGGING_LEVEL": "WARNING", "VLLM_LOGGING_STREAM": "ext://sys.stderr"}

# The variables that are read too early for a fork to change them.
_READ_BY_PYTHON = r"PYTHON(?!PATH)|LANG|LC_|LD_|TZ$|MPL|OMP_|OPENBLAS_|TQDM_|OPENAI_LOG"
_READ_BY_TORCH = (
    _READ_BY_PYTHON
    + r"|HOME$|XDG_|HF_|HUGGING|TRANSFORMERS_|VLLM_(?!ENABLE_V1_MULTIPROCESSING)"
    + r"|TORCH(?!INDUCTOR_CACHE_DIR)"  # PyTorch sets that one itself, in any test that imports it
)

_servers = {}
usual_variables = {}  # conftest.py fills it before any test has changed one
sweeps_paint = True  # conftest.py turns it off for the tests that are not about figures


class _Server:
    def __init__(self, libraries, variables):
        self.connection, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", fork_server.__file__, str(theirs.fileno()), *libraries],
                env=variables | (_VLLM_LOGGING if libraries is _VLLM else {}),
                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, pass_fds=[theirs.fileno()],
            )  # fmt: skip

    def run(self, **job):
        readers, writers = zip(os.pipe(), os.pipe(), strict=True)
        try:
            fork_server.send(self.connection, dict(enumerate(writers, 1)), **job)
            for writer in writers:
                os.close(writer)
            outputs = _read_to_the_end(readers)
            status = int(self.connection.recv(16))
        except (ConnectionError, ValueError):
            raise RuntimeError(f"the fork server died:\n{self.process.stdout.read().decode()}") from None
        return subprocess.CompletedProcess(job["command"], status, *outputs)

    def stop(self):
        kill_trees([self.process.pid])
        self.process.communicate()
        self.connection.close()


@atexit.register
def _stop_servers():
    for server in _servers.values():
        server.stop()


def _read_to_the_end(pipes):
    received = dict.fromkeys(pipes, b"")
    with selectors.DefaultSelector() as selector:
        for pipe in pipes:
            selector.register(pipe, selectors.EVENT_READ)
        while selector.get_map():
            for key, _ in selector.select():
                received[key.fd] += (chunk := os.read(key.fd, 1 << 20))
                if not chunk:
                    selector.unregister(key.fd)
                    os.close(key.fd)
    return [io.TextIOWrapper(io.BytesIO(content)).read() for content in received.values()]


def _agree(pattern, variables, others):
    return not any(re.match(pattern, name) for name, _ in variables.items() ^ others.items())


def restore_usual_variables():
    """OpenCV and vLLM set some as they are imported, after which no script of this process could be a fork."""
    for name in [name for name in os.environ if re.match(_READ_BY_TORCH, name)]:
        del os.environ[name]
    os.environ |= {name: value for name, value in usual_variables.items() if re.match(_READ_BY_TORCH, name)}


def _needs_torch(command):
    if Path(command[1]).name == "sweep.py":
        return any(re.match(r"(cascade|transformers)\b|demo$|.*inference_patchable", word) for word in command[2:])
    return re.search(rb"backend=(Transformers|Cascade|Desta|Vllm)", Path(command[1]).read_bytes())


def _choose_server(command, variables):
    """Its name, its libraries and its variables. None if no server was started as this script must be."""
    if not QUICK and "CPU_VLLM_KERNELS" in variables:
        on_the_cpu = usual_variables | cpu_vllm.environment()
        if _agree(_READ_BY_TORCH, variables, on_the_cpu):
            return "vllm", _VLLM, on_the_cpu
    if not QUICK and _needs_torch(command) and _agree(_READ_BY_TORCH, variables, usual_variables):
        return "torch", _TORCH, usual_variables
    if _agree(_READ_BY_PYTHON, variables, usual_variables):
        return "light", _LIGHT, usual_variables
    return None


def run(command, variables, cwd=None, **options):
    """As `subprocess.run` would, for Python and a script. None if a fork could not behave as a new process does."""
    script = Path(command[1])
    is_main_thread = threading.current_thread() is threading.main_thread()  # a server runs one script at a time
    if sys.platform != "linux" or options or not is_main_thread or not script.is_file():
        return None
    if not (chosen := _choose_server(command, variables)):
        return None
    name, libraries, starting_variables = chosen
    if name not in _servers:
        _servers[name] = _Server(libraries, starting_variables)
    figures = script.name not in ("sweep.py", "report.py") if QUICK else sweeps_paint or script.name != "sweep.py"
    try:
        return _servers[name].run(command=command, env=variables, cwd=str(Path(cwd or ".").absolute()), figures=figures)
    except BaseException:
        _servers.pop(name).stop()  # it is in the middle of a job
        raise
