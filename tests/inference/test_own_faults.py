"""When the user's own model or fix fails, or their folder cannot be written."""

import os
import stat
import subprocess
import sys

import psutil
import pytest

from tests.support.scripts import ROOT, SIMULATED, is_alive, read_rows, refusal, run

TIMEOUT = "AUDIO_INTERFERENCE_MITIGATION_TIMEOUT"
JOB = ["--task_id", "sample_arc", "--task_split", "noise", "--limit", 6]
MODEL = """from audio_interference.engines.function import Function
from audio_interference.inference import Model, main
import helper

def load(options):
    return {}

MODEL = Model(model_id="m", backend=Function(load_model=load))
if __name__ == "__main__":
    main(MODEL)
"""
FIX = """import os, signal, subprocess, time
from audio_interference.inference import Mitigation

def apply(request):
    if request.audio is not None:
        apply.clips = getattr(apply, "clips", 0) + 1
        helper = subprocess.Popen(["sleep", "999"], start_new_session="DETACH" in os.environ)
        with open(os.environ["PIDS"], "a") as log:
            print(os.getpid(), helper.pid, file=log)
        {}
    return request

MITIGATION = Mitigation(apply=apply)
"""


@pytest.mark.parametrize("loaded", ["helper.divide()", "lambda batch: helper.divide()"], ids=["loading", "answering"])
def test_an_error_in_a_model_names_the_users_lines(tmp_path, out, loaded):
    (tmp_path / "helper.py").write_text("def divide():\n    return 1 / 0\n")
    (script := tmp_path / "inference_mine.py").write_text(MODEL.format(loaded))
    said = run(script, *JOB, "--output_path", out, status=1).stderr
    assert f"{tmp_path / 'helper.py'}, line 2 (from {script}, line 6): ZeroDivisionError" in said
    assert "Traceback" not in said
    said = run(script, *JOB, "--output_path", out, status=1, env={"AUDIO_INTERFERENCE_DEBUG": 1}).stderr
    assert f'File "{tmp_path / "helper.py"}", line 2' in said


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "words", "variables"),
    [
        # What has left its process group can be found only while the fix lives.
        ("os.kill(os.getpid(), signal.SIGKILL)", "died with exit code -9", {}),
        ("time.sleep(99)", "gave no answer", {"DETACH": 1}),
    ],
)
def test_a_lost_fix_costs_only_its_cells(tmp_path, fault, words, variables):
    (script := tmp_path / "lost.py").write_text(FIX.format(f"time.sleep(0.3); apply.clips > 2 and {fault}"))
    grid = ["--tasks", "sample_arc", "--limit", 6, "--conditions", "noise", "--mitigations", script, "none", "prompt"]
    flags = ["--models", ROOT / SIMULATED, "--output_dir", tmp_path / "out", *grid]
    done = run("sweep.py", *flags, env={TIMEOUT: 4, "PIDS": tmp_path / "pids"} | variables, status=1)
    assert words in done.stderr
    failed = {path for path in tmp_path.rglob("*.jsonl") if any("error" in row for row in read_rows(path))}
    assert [(path.parent.name, path.name) for path in failed] == [("lost", "noise_sample_arc.jsonl")]
    assert len(list(tmp_path.rglob("noise_sample_arc.jsonl"))) == 3
    started = set(map(int, (tmp_path / "pids").read_text().split()))
    assert not any(is_alive(process) for process in psutil.process_iter() if process.pid in started)


def test_a_timeout_that_is_no_number_is_refused(out):
    assert TIMEOUT in refusal(SIMULATED, *JOB, "--mitigation", "drop_audio", "--output_path", out, env={TIMEOUT: "1m"})


@pytest.mark.slow
def test_a_finished_run_in_a_read_only_folder_is_done(tmp_path):
    # Root may write anywhere unless it gives up that right.
    wrapper = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []

    def as_a_reader(script, *flags):
        command = [*wrapper, sys.executable, ROOT / script, *flags]
        return subprocess.run(list(map(str, command)), capture_output=True, text=True)

    single = [SIMULATED, *JOB, "--output_path", tmp_path / "one.jsonl"]
    sweep = ["sweep.py", "--models", ROOT / SIMULATED, "--tasks", "sample_arc", "--output_dir", tmp_path / "study"]
    run(*single)
    run(*sweep, "--conditions", "noise")
    paths = [tmp_path, *tmp_path.rglob("*")]
    for path in paths:
        path.chmod(path.stat().st_mode & ~stat.S_IWUSR)
    try:
        if subprocess.run([*wrapper, "test", "!", "-w", tmp_path]).returncode:
            pytest.skip("this user cannot be kept from writing")
        for command in single, [*sweep, "--conditions", "noise"]:
            done = as_a_reader(*command)
            assert done.returncode == 0, done.stderr
        refused = as_a_reader(*sweep, "--conditions", "silence")
        assert refused.returncode == 1 and "read-only" in refused.stderr and "Traceback" not in refused.stderr
    finally:
        for path in paths:
            path.chmod(path.stat().st_mode | stat.S_IWUSR)
