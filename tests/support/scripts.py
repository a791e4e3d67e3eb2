"""Running the real scripts, and reading what they write."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from tests.support import cpu_vllm, shortcuts

ROOT = Path(__file__).parents[2]
SIMULATED = "tests/support/inference_simulated.py"


def _command(script, arguments):
    return [sys.executable, str(ROOT / script), *map(str, arguments)]


def _environment(extra):
    return os.environ | {name: str(value) for name, value in (extra or {}).items()}


def run(script, *arguments, env=None, status=0, cold=False, **options):
    """A `cold` script gets a new interpreter, as a user's does, and no shortcut."""
    command, variables = _command(script, arguments), _environment(env)
    done = None if cold else shortcuts.run(command, variables, **options)
    done = done or subprocess.run(command, env=variables, capture_output=True, text=True, **options)
    assert done.returncode == status, done.stderr[-4000:]
    return done


def refusal(script, *arguments, status=1, **options):
    """The one line with which a script refuses."""
    done = run(script, *arguments, status=status, **options)
    assert "Traceback" not in done.stderr
    assert done.stdout == ""
    (line,) = [line for line in done.stderr.splitlines() if line.startswith("error: ")]
    return line


def reported(folder):
    """What report.py prints of a folder: the tables, which a sweep leaves out."""
    return run("report.py", "--input_dir", folder).stdout


def cells_done(done):
    """Of a sweep that has run: the cells that it found done, and all of its cells."""
    total, finished = re.search(r"(\d+) cells, (\d+) done", done.stdout + done.stderr).groups()
    return int(finished), int(total)


def questions_left(done):
    """Of a run that has resumed: the questions that it found left, and all of its questions."""
    return tuple(map(int, re.search(r"(\d+) of (\d+) questions are left", done.stderr).groups()))


def require(program):
    """Its path. Without it a test skips, except in CI, which installs it."""
    if not (path := shutil.which(program)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    return path


def require_vllm():
    if reason := cpu_vllm.obstacle():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def start(script, *arguments, env=None, **options):
    options.setdefault("stderr", subprocess.PIPE)
    return subprocess.Popen(_command(script, arguments), env=_environment(env), text=True, **options)


def wait_for(condition, process=None, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the awaited state never came"
        assert process is None or process.poll() is None, process.stderr and process.stderr.read()
        time.sleep(0.01)


def saved_count(result):
    """The number of rows in a result file's journal."""
    try:
        return Path(f"{result}.partial").read_bytes().count(b"\n") - 1
    except FileNotFoundError:
        return 0


def read_rows(path):
    with Path(path).open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_record(result):
    return json.loads(Path(f"{result}.run.json").read_text())


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
