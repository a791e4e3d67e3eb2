import json
import resource
import signal
import socket
from pathlib import Path

import numpy as np
import pytest
import soundfile

from audio_interference.storage.locking import remove_stale_lock
from tests.support.scripts import (
    SIMULATED,
    read_record,
    read_rows,
    refusal,
    run,
    saved_count,
    start,
    wait_for,
    write_rows,
)

JOB = [SIMULATED, "--task_id", "sample_arc", "--task_split", "noise", "--temperature", 0.5, "--num_samples", 2]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    path = tmp_path_factory.mktemp("unbroken") / "out.jsonl"
    run(*JOB, "--output_path", path)
    return path.read_bytes()


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log"


def interrupt(out, *flags, how=signal.SIGKILL):
    process = start(*JOB, "--output_path", out, *flags, env={"SIM_DELAY": 0.05})
    wait_for(lambda: saved_count(out) >= 5, process)
    process.send_signal(how)
    return process.communicate()[1], process.returncode


@pytest.mark.parametrize(("how", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130), (signal.SIGTERM, 143)])
@pytest.mark.slow
def test_a_stopped_run_resumes_to_the_same_file(out, log, unbroken, how, status):
    errors, returned = interrupt(out, how=how)
    assert returned == status
    assert "Traceback" not in errors
    assert not out.exists()
    assert "not finished" in refusal("evaluate.py", "--input_path", out)
    saved = saved_count(out)
    run(*JOB, "--output_path", out, env={"SIM_LOG": log})
    assert out.read_bytes() == unbroken
    assert len(log.read_text().split()) == 1 + 2 * (40 - saved)
    assert sorted(path.name for path in out.parent.iterdir()) == ["out.jsonl", "out.jsonl.run.json"]


def test_a_write_that_fails_midway_loses_nothing(out, unbroken):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    assert "Free some space" in refusal(*JOB, "--output_path", out, preexec_fn=limit_file_size)
    assert not Path(f"{out}.partial").read_bytes().endswith(b"\n")
    assert saved_count(out) > 5
    run(*JOB, "--output_path", out)
    assert out.read_bytes() == unbroken


def test_a_finished_run_loads_no_model_and_has_a_record(out, log):
    run(*JOB, "--output_path", out)
    assert "already finished" in run(*JOB, "--output_path", out, env={"SIM_LOG": log}).stderr
    assert not log.exists()
    record = read_record(out)
    assert record["format_version"] == 1
    assert record["settings"]["task_split"] == "noise:duration=5,dbfs=-40"
    assert record["libraries"]["numpy"] == np.__version__


@pytest.mark.parametrize(
    ("flags", "difference"),
    [
        (["--seed", 1], "seed was 0, now 1"),
        (["--max_tokens", 9], "max_tokens was 1024, now 9"),
        (["--model_id", "other"], "model_id was simulated, now other"),
        (["--task_id", "sample_gsm8k"], "task_id was sample_arc, now sample_gsm8k"),
        (["--task_split", "silence"], "now silence:duration=5"),
        (["--limit", 3], "limit was unset, now 3"),
        (["--mitigate_prompt"], "mitigate_prompt was False, now True"),
    ],
)
def test_other_settings_are_refused_by_name(out, unbroken, flags, difference):
    run(*JOB, "--output_path", out)
    assert difference in refusal(*JOB, "--output_path", out, *flags)
    assert out.read_bytes() == unbroken


@pytest.mark.slow
def test_overwrite_keeps_the_old_file_until_the_new_one_is_whole(out, unbroken):
    run(*JOB, "--output_path", out, "--seed", 1)
    old = out.read_bytes()
    assert "weights are missing" in refusal(*JOB, "--output_path", out, "--overwrite", "--model_id", "broken")
    interrupt(out, "--overwrite")
    assert out.read_bytes() == old
    assert read_record(out)["settings"]["seed"] == 1
    assert "seed was 0, now 2" in refusal(*JOB, "--output_path", out, "--seed", 2)
    assert "Resuming" in run(*JOB, "--output_path", out, "--overwrite").stderr
    assert out.read_bytes() == unbroken


def test_someone_elses_file_is_left_alone(out):
    out.parent.mkdir()
    out.write_text("precious")
    assert "--overwrite" in refusal(*JOB, "--output_path", out)
    assert out.read_text() == "precious"


def test_a_newer_format_is_refused(out):
    run(*JOB, "--output_path", out)
    Path(f"{out}.run.json").write_text(json.dumps(read_record(out) | {"format_version": 99}))
    assert "Upgrade" in refusal(*JOB, "--output_path", out)


@pytest.mark.slow
def test_a_second_process_is_refused(out):
    first = start(*JOB, "--output_path", out, env={"SIM_DELAY": 1})
    try:
        wait_for(Path(f"{out}.partial").exists, first)
        remove_stale_lock(out)
        line = refusal(*JOB, "--output_path", out, "--overwrite")
        lock = out.with_name(f".{out.name}.lock")
        assert f"{lock} is held by process {first.pid} on {socket.gethostname()} since 20" in line
        lock.write_text("")  # as on a full disk
        assert f"{lock} is held by a process that left no name" in refusal(*JOB, "--output_path", out)
    finally:
        first.kill()
        first.communicate()


def test_failed_questions_are_saved_and_alone_retried(out, log, unbroken):
    assert "2 of 40 questions failed" in refusal(*JOB, "--output_path", out, env={"SIM_FAIL_ON": "magnet "})
    rows = read_rows(out)
    assert len(rows) == 40
    failed = [row["id"] for row in rows if row.get("error") == "the prompt is too long"]
    run(*JOB, "--output_path", out, env={"SIM_LOG": log})
    assert log.read_text().split() == ["load", *(f"{name}#{sample}" for name in failed for sample in (0, 1))]
    assert out.read_bytes() == unbroken


def test_clips_may_move_but_not_change(tmp_path, out):
    def job(folder):
        return [SIMULATED, "--task_id", "sample_arc", "--task_split", f"clips:path={folder}", "--output_path", out]

    (tmp_path / "here").mkdir()
    soundfile.write(tmp_path / "here" / "a.wav", np.zeros(16000), 16000)
    run(*job(tmp_path / "here"))
    moved = (tmp_path / "here").rename(tmp_path / "there")
    assert "already finished" in run(*job(moved)).stderr
    soundfile.write(moved / "a.wav", np.full(16000, 0.1), 16000)
    assert "a.wav has changed" in refusal(*job(moved))


def test_a_run_in_which_everything_fails_stops_early_and_can_change(tmp_path, out):
    task = write_rows(tmp_path / "task", [{"question": f"{n}?", "answer": n} for n in range(500)])
    job = [SIMULATED, "--task_id", task, "--output_path", out]
    assert "the first 100 questions all failed" in refusal(*job, env={"SIM_FAIL_ON": "?"})
    run(*job, "--max_tokens", 5)
    assert len(read_rows(out)) == 500


@pytest.mark.parametrize(("cut", "warning"), [(5, ""), (6, "6 of 100 responses (6.0%)")])
def test_a_run_warns_when_over_a_twentieth_of_its_responses_are_cut(tmp_path, out, cut, warning):
    rows = [{"question": f"{'Long' if n < cut else 'Short'} {n}?", "answer": 1} for n in range(100)]
    job = [SIMULATED, "--task_id", write_rows(tmp_path / "task", rows), "--output_path", out]
    run(*job, env={"SIM_CUT_ON": "Long", "SIM_FAIL_ON": "Short 99"}, status=1)
    errors = run(*job, env={"SIM_CUT_ON": "Long"}).stderr  # rows from the first attempt count too
    assert warning in errors
    assert ("--max_tokens" in errors) == bool(warning)
