"""What makes `make quick` quick. `make test` takes neither shortcut.

A script starts as a fork of a process that has its libraries loaded, and a report's figures and clips are blank.
"""

import io
import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

# Only modules that read no variable as they are imported.
_LIBRARIES = [
    "asyncio", "filelock", "httpx", "importlib.metadata", "jinja2", "matplotlib.figure", "numpy.random",
    "openai.resources.chat", "PIL.PngImagePlugin", "soundfile", "soxr", "tenacity", "tqdm",
    "audio_interference.comparing.cautions", "audio_interference.conditions.clips",
    "audio_interference.conditions.materials", "audio_interference.engines.endpoint",
    "audio_interference.engines.function", "audio_interference.engines.openai",
    "audio_interference.reporting.figures.charts", "audio_interference.reporting.summary",
    "audio_interference.reporting.writing",
]  # fmt: skip
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([__name__, *_LIBRARIES])


def can_run(script, variables, options):
    if script.parent != Path(__file__).parents[2] and script.with_name("audio_interference").exists():
        return False  # it has a copy of the package
    return options.keys() <= {"cwd"} and not any(name.startswith("PYTHON") for name in variables)


def run(command, env, cwd=None):
    """As `subprocess.run` would, for a command that starts with Python."""
    with tempfile.TemporaryDirectory() as folder:
        outputs = Path(folder, "stdout"), Path(folder, "stderr")
        process = _FORKS.Process(target=_become_script, args=(command[1:], env, cwd or Path.cwd(), outputs))
        process.start()
        process.join()
        return subprocess.CompletedProcess(command, process.exitcode, *(path.read_text() for path in outputs))


def _become_script(arguments, env, cwd, outputs):
    for stream, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), stream)
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    sys.argv = arguments
    sys.path.insert(0, str(Path(arguments[0]).parent))
    if Path(arguments[0]).name in ("sweep.py", "report.py"):
        _draw_nothing()
    for name in [name for name in sys.modules if name.partition(".")[0] == "tests"]:
        del sys.modules[name]  # or they would be recorded as the model's own code
    runpy.run_path(arguments[0], run_name="__main__")


def _draw_nothing():
    from PIL import Image

    from audio_interference.reporting.figures import canvas
    from audio_interference.reporting.web import playback

    Image.new("RGB", (1, 1)).save(blank := io.BytesIO(), "PNG")
    canvas.render = lambda draw: {"png": blank.getvalue(), "pdf": b""}
    playback._mp3 = lambda samples: "AAAA"
