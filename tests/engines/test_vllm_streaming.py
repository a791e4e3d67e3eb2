"""Saving and resuming on real vLLM with the engine core in its own process, as on a GPU."""

import time
from pathlib import Path

import psutil
import pytest

from tests.support import tiny
from tests.support.cpu_vllm import OWN_PROCESS, engine_flags
from tests.support.scripts import is_alive, read_rows, refusal, run, saved_count, start, wait_for, write_rows
from tests.support.vllm_jobs import job

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def as_on_a_gpu(vllm_environment):
    return vllm_environment | OWN_PROCESS


def kill(process):
    """Return the moment of the kill, once the engine core has gone too."""
    children = psutil.Process(process.pid).children(recursive=True)
    assert any("EngineCore" in child.name() for child in children)
    moment = time.time()
    process.kill()
    process.wait()
    wait_for(lambda: not any(map(is_alive, children)), seconds=60)
    return moment


def test_a_kill_loses_no_answer_that_finished_a_second_earlier(as_on_a_gpu, tmp_path, out):
    task = write_rows(tmp_path / "task", [{"question": f"What is {n} + 1?", "answer": n + 1} for n in range(256)])
    log = tmp_path / "core.log"
    flags = ["--task_id", task, "--task_split", "noise", "--engine_arg", "max_num_seqs=1024"]  # an H100's default
    with (tmp_path / "errors").open("w") as errors:
        process = start(*job("qwen25omni", out, *flags), env=as_on_a_gpu | {"CPU_VLLM_CORE_LOG": log}, stderr=errors)
    wait_for(log.exists, process)
    time.sleep(1.5)
    moment = kill(process)

    due = {entry["question"] for entry in read_rows(log) if entry["time"] < moment - 1}
    saved = {row["id"] for row in read_rows(Path(f"{out}.partial"))[1:]}
    assert due
    assert due <= saved


def test_several_samples_survive_a_kill_that_leaves_no_process(as_on_a_gpu, tmp_path, out):
    flags = ["--task_id", "sample_arc", "--task_split", "silence", "--limit", 20, "--temperature", 0.7]
    flags += ["--num_samples", 3, "--engine_arg", "max_num_seqs=2"]
    run(*job("qwen25omni", tmp_path / "unbroken", *flags), env=as_on_a_gpu)
    unbroken = read_rows(tmp_path / "unbroken")
    assert all(len(row["response"]) == 3 and len(set(row["response"])) > 1 for row in unbroken)

    with (tmp_path / "errors").open("w") as errors:
        process = start(*job("qwen25omni", out, *flags), env=as_on_a_gpu, stderr=errors)
    wait_for(lambda: saved_count(out) >= 2, process)
    kill(process)
    assert "Resuming" in run(*job("qwen25omni", out, *flags), env=as_on_a_gpu).stderr
    assert read_rows(out) == unbroken


def test_each_cell_starts_with_an_empty_prefix_cache(as_on_a_gpu, tmp_path):
    grid = ["--models", f"qwen25omni={tiny.checkpoint('qwen25omni')}", "--tasks", "sample_arc", "--limit", 4]
    engine = ["--max_model_len", 2048, "--max_tokens", 2, *engine_flags("qwen25omni"), "--engine_arg", "max_num_seqs=1"]
    env = as_on_a_gpu | {"CPU_VLLM_CORE_LOG": tmp_path / "core.log"}
    run("sweep.py", *grid, "--conditions", "silence", *engine, "--output_dir", tmp_path / "out", env=env)
    hits = [entry["cached_tokens"] > 0 for entry in read_rows(tmp_path / "core.log")]
    assert hits == [False, True, True, True] * 3  # within a cell, the questions share their instruction


def test_a_prefix_cache_that_cannot_be_emptied_gives_no_answer(vllm_environment, out):
    flags = ["--task_id", "sample_arc", "--task_split", "silence", "--limit", 1]
    line = refusal(*job("qwen25omni", out, *flags), env=vllm_environment | {"CPU_VLLM_STUCK_CACHE": "1"})
    assert "prefix cache" in line
    assert not out.exists()
    assert saved_count(out) == 0
