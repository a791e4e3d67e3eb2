"""Real Ray, on loopback."""

import re
import shutil
import socket

import psutil
import pytest

from tests.support.ray_cluster import loopback_cluster
from tests.support.scripts import ROOT, SIMULATED, is_alive, read_rows, refusal, run, saved_count, start, wait_for
from tests.support.vllm_jobs import job as vllm_job

pytestmark = pytest.mark.slow

FLAGS = ["--task_id", "sample_arc", "--task_split", "noise", "--temperature", 1, "--num_samples", 2]


@pytest.fixture(scope="module")
def one_process(tmp_path_factory):
    path = tmp_path_factory.mktemp("alone") / "out.jsonl"
    done = run(SIMULATED, *FLAGS, "--output_path", path, env={"PYTHONPROFILEIMPORTTIME": 1})
    assert not re.search(r"\| +ray\b", done.stderr)
    return path.read_bytes()


def test_a_node_dies_and_nothing_is_lost_or_doubled(tmp_path, out, one_process):
    script = shutil.copy(ROOT / SIMULATED, tmp_path)
    with loopback_cluster({"num_cpus": 1}, {"num_cpus": 1}, env={"SIM_DELAY": 0.15}) as cluster:
        process = start(script, *FLAGS, "--output_path", out, "--ray_address", cluster.address, "--workers", 2)
        wait_for(lambda: any(out.parent.glob(".*.lock")), process)
        (tmp_path / "inference_simulated.py").unlink()  # the workers get its source, not its path
        wait_for(lambda: saved_count(out) >= 6, process)
        cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)
        errors = process.communicate(timeout=300)[1]
    assert process.returncode == 0, errors
    assert "a worker died" in errors
    assert out.read_bytes() == one_process


def test_each_worker_has_its_own_gpu_and_asking_for_more_is_refused(tmp_path, out, one_process):
    """Ray only counts GPUs, so these nodes can claim some."""
    (tmp_path / "places").mkdir()
    env = {"SIM_PLACES": tmp_path / "places"}
    with loopback_cluster({"num_cpus": 4, "num_gpus": 2}, {"num_cpus": 4, "num_gpus": 1}, env=env) as cluster:
        joined = ["--output_path", out, "--ray_address", cluster.address]
        assert "room for 3 workers" in refusal(SIMULATED, *FLAGS, *joined, "--workers", 4)
        in_pairs = vllm_job("qwen25omni", out, *FLAGS, *joined, "--tensor_parallel_size", 2, "--workers", 2)
        assert "room for 1 workers with 2 GPU(s)" in refusal(*in_pairs)
        assert "the weights are missing" in refusal(SIMULATED, *FLAGS, *joined, "--model_id", "broken", "--workers", 1)
        for place in (tmp_path / "places").iterdir():
            place.unlink()
        run(SIMULATED, *FLAGS, *joined)
    assert sorted(place.read_text() for place in (tmp_path / "places").iterdir()) == ["0", "0", "1"]
    assert out.read_bytes() == one_process


def test_a_question_that_kills_workers_fails_alone(out, one_process):
    line = refusal(SIMULATED, *FLAGS[:4], "--output_path", out, "--workers", 2, env={"SIM_DIE_ON": "tadpole"})
    assert "1 of 40 questions failed" in line
    ((query, error),) = [(row["query"], row["error"]) for row in read_rows(out) if "error" in row]
    assert "tadpole" in query
    assert "workers died" in error


def test_sigterm_leaves_nothing_behind_and_other_workers_resume(out, one_process):
    process = start(SIMULATED, *FLAGS, "--output_path", out, "--workers", 3, env={"SIM_DELAY": 0.3})
    wait_for(lambda: saved_count(out) >= 3, process)
    children = psutil.Process(process.pid).children(recursive=True)
    (folder,) = {
        found for child in children for found in re.findall(r"(/\S+?/ray\w{8})/session", " ".join(child.cmdline()))
    }
    peers = {link.raddr.ip for child in children for link in child.net_connections() if link.raddr}
    assert peers <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    process.terminate()
    assert "Traceback" not in process.communicate(timeout=120)[1]
    assert process.returncode == 143
    wait_for(lambda: not any(map(is_alive, children)), seconds=20)
    assert not (ROOT / folder).exists()
    run(SIMULATED, *FLAGS, "--output_path", out, "--workers", 1)
    assert out.read_bytes() == one_process


def test_a_wrong_address_gets_a_message(out):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        assert "no Ray cluster answers" in refusal(SIMULATED, *FLAGS, "--output_path", out, "--ray_address", address)


def test_a_sweep_on_real_vllm_inside_workers(vllm_environment, tmp_path):
    script, _, model, _, _, *engine = vllm_job("qwen25omni", "")
    run(*vllm_job("qwen25omni", tmp_path / "alone", *FLAGS[:4], "--limit", 12), env=vllm_environment)
    grid = ["--models", f"{script}={model}", "--tasks", "sample_arc", "--conditions", "noise", "--limit", 12]
    with loopback_cluster({"num_cpus": 1}, {"num_cpus": 1}, env=vllm_environment) as cluster:
        done = run("sweep.py", *grid, *engine, "--output_dir", tmp_path / "out", "--ray_address", cluster.address)
    assert done.stderr.count("Starting 2 workers") == 1
    (cell,) = (tmp_path / "out").glob("*/noise_sample_arc.jsonl")
    assert read_rows(cell) == read_rows(tmp_path / "alone")


SLOW_WORKER = """
import pathlib, time
from audio_interference.engines.function import Function
from audio_interference.inference import Model, main

def load_model(marker):
    try:
        pathlib.Path(marker + ".taken").mkdir()
        name, seconds = "slow", 1.5
    except FileExistsError:
        name, seconds = "fast", 0.05
    return lambda batch: time.sleep(seconds) or [f"{name} {len(batch)}"] * len(batch)

MODEL = Model(backend=Function(load_model=load_model))
if __name__ == "__main__":
    main(MODEL)
"""


def test_a_slow_worker_gets_less_work_and_batches_stay_full(tmp_path, out):
    (tmp_path / "inference_uneven.py").write_text(SLOW_WORKER)
    flags = ["--model_id", tmp_path / "marker", "--task_id", "sample_arc", "--temperature", 1, "--num_samples", 5]
    run(tmp_path / "inference_uneven.py", *flags, "--batch_size", 4, "--workers", 2, "--output_path", out)
    responses = [response for row in read_rows(out) for response in row["response"]]
    assert 0 < sum(response.startswith("slow") for response in responses) < 60
    assert sum(response.endswith(" 4") for response in responses) > 190
