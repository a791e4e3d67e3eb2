"""The tests' own machinery: a forked script behaves as a cold one, and a hang is named and leaves no process."""

import subprocess
import sys

import psutil
import pytest

from tests.support.scripts import ROOT, SIMULATED, is_alive, run, wait_for

pytestmark = pytest.mark.slow

HANGS = """
from tests.support.scripts import run, start

def test_forked(): run({script!r})
def test_cold(): run({script!r}, cold=True)
def test_started(): start({script!r}).wait()
def test_the_next_is_unharmed(): run("evaluate.py", "--help")
"""
# The time runs out once the child is there, however busy the machine is.
HANGING_SCRIPT = """
import os, signal, subprocess, sys, time
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"], start_new_session=True)
with open({pids!r}, "a") as file:
    print(os.getpid(), child.pid, file=file)
os.kill(int(os.environ["PYTEST_PID"]), signal.SIGALRM)
time.sleep(600)
"""


def test_a_hang_is_named_and_its_processes_are_ended(tmp_path):
    script, pids, tests = tmp_path / "hang.py", tmp_path / "pids", tmp_path / "test_hangs.py"
    script.write_text(HANGING_SCRIPT.format(pids=str(pids)))
    tests.write_text("import os; os.environ['PYTEST_PID'] = str(os.getpid())" + HANGS.format(script=str(script)))
    command = [sys.executable, "-m", "pytest", "-c", "pyproject.toml", "-p", "tests.conftest", "-p", "no:cacheprovider"]
    done = subprocess.run([*command, "--basetemp", tmp_path / "base", tests], cwd=ROOT, capture_output=True, text=True)
    failures = [line for line in done.stdout.splitlines() if line.startswith("FAILED")]
    assert [line.split("::")[1].split()[0] for line in failures] == ["test_forked", "test_cold", "test_started"]
    assert "3 failed, 1 passed" in done.stdout
    started = {int(pid) for pid in pids.read_text().split()}
    assert len(started) == 6
    wait_for(lambda: not any(is_alive(each) for each in psutil.process_iter() if each.pid in started), seconds=60)


@pytest.mark.figures
def test_cold_and_forked_scripts_print_the_same(tmp_path):
    grid = ["--tasks", "sample_arc", "--conditions", "noise"]
    results = ["--input_path", "out/simulated/noise_sample_arc.jsonl"]
    commands = [
        ["sweep.py", "--models", ROOT / SIMULATED, *grid, "--output_dir", "out"],
        ["evaluate.py", *results],
        ["influence_rate.py", *results, "--target_path", "out/simulated/sample_arc.jsonl"],
        ["report.py", "--input_dir", "out", "--output_dir", "report"],
    ]  # fmt: skip
    printed = {}
    for cold in True, False:
        (folder := tmp_path / str(cold)).mkdir()
        printed[cold] = [run(*command, cwd=folder, cold=cold).stdout for command in commands]
    assert all(printed[True])
    assert printed[True] == printed[False]
