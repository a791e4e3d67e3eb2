"""A sweep that is stopped in any way ends, after resuming, in the rows of an unbroken one."""

import csv
import os
import random
import re
import shutil
import signal
import subprocess
import time

import psutil
import pytest

from tests.support.scripts import ROOT, SIMULATED, is_alive, run, start, wait_for

pytestmark = pytest.mark.slow

SLOW = {"SIM_DELAY": 0.02}


def sweep(folder):
    grid = ["--tasks", "sample_arc", "sample_gsm8k", "--conditions", "silence", "noise", "--temperatures", 0, 1]
    return ["sweep.py", "--models", ROOT / SIMULATED, *grid, "--output_dir", folder]


def untimed(path):
    if path.parent.name == "figures" or path.name in ("report.html", ".audio-interference-report"):
        return b""  # they only draw summary.csv, and the page names its folder
    if path.suffix == ".csv":
        with path.open(newline="") as table:
            return repr([row | {"elapsed_seconds": ""} for row in csv.DictReader(table)])
    timing = rb'"(elapsed_seconds|timed_questions)": .*'
    return re.sub(timing, b"", path.read_bytes()) if path.suffix == ".json" else path.read_bytes()


def results(folder):
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): untimed(path) for path in files}


def differing(folder, expected):
    return sorted({name for name, _ in results(folder).items() ^ expected.items()})


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    run(*sweep(folder))
    return results(folder)


def start_and_wait_for_the_model(folder, log, **options):
    log.unlink(missing_ok=True)
    process = start(*sweep(folder), env=SLOW | {"SIM_LOG": log}, **options)
    wait_for(log.exists, process)
    return process, psutil.Process(process.pid).children(recursive=True)


def test_twenty_kills_at_random_moments(tmp_path, unbroken):
    chance = random.Random(0)
    for _ in range(20):
        process, children = start_and_wait_for_the_model(tmp_path / "out", tmp_path / "log", stderr=subprocess.DEVNULL)
        time.sleep(chance.uniform(0, 0.8))
        process.kill()
        assert process.wait() == -signal.SIGKILL
        wait_for(lambda children=children: not any(map(is_alive, children)), seconds=20)
    assert 0 < len(list((tmp_path / "out").rglob("*.jsonl"))) < 16
    run(*sweep(tmp_path / "out"))
    assert differing(tmp_path / "out", unbroken) == []


def test_a_kill_before_each_step_of_writing_a_cell(tmp_path):
    job = ["sweep.py", "--models", ROOT / SIMULATED, "--tasks", "sample_arc", "--conditions", "noise", "--output_dir"]
    out, snapshots = tmp_path / "out", tmp_path / "snapshots"
    snapshots.mkdir()
    watch = {"SNAPSHOT_FROM": out, "SNAPSHOT_TO": snapshots, "SNAPSHOT_FILES": "*noise_sample_arc.jsonl*"}
    run(*job, out, env=watch | {"PYTHONPATH": f"{ROOT}/tests/support/snapshots{os.pathsep}{ROOT}"})
    states = {tuple(results(folder).items()): folder for folder in snapshots.iterdir()}
    assert len(states) > 5
    expected = results(out)
    for folder in states.values():
        run(*job, folder)
        assert differing(folder, expected) == []


@pytest.mark.parametrize(
    ("how", "send"), [(signal.SIGINT, os.killpg), (signal.SIGTERM, os.killpg), (signal.SIGTERM, os.kill)]
)
def test_a_polite_stop_leaves_no_process_or_scratch_file(tmp_path, unbroken, how, send):
    process, children = start_and_wait_for_the_model(tmp_path / "out", tmp_path / "log", start_new_session=True)
    time.sleep(1)
    send(process.pid, how)
    errors = process.communicate(timeout=60)[1]
    assert process.returncode == 128 + how
    assert errors.endswith("the same command continues.\n") and "Traceback" not in errors
    wait_for(lambda: not any(map(is_alive, children)), seconds=5)
    assert not list((tmp_path / "out").rglob(".*"))
    run(*sweep(tmp_path / "out"))
    assert differing(tmp_path / "out", unbroken) == []


def test_a_full_disk(tmp_path, unbroken):
    def mount(options):
        return (
            shutil.which("mount")
            and not subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", tmp_path]).returncode
        )

    if not mount("size=200k"):
        pytest.skip("mounting a small disk needs root; test_resuming.py has a write that fails midway")
    try:
        errors = run(*sweep(tmp_path), status=1).stderr
        assert "No space left on device" in errors and "Traceback" not in errors
        assert mount("remount,size=20m")
        run(*sweep(tmp_path))
        assert differing(tmp_path, unbroken) == []
    finally:
        subprocess.run(["umount", tmp_path], check=True)
