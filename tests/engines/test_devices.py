"""A GPU that PyTorch cannot use. A stand-in for `nvidia-smi` claims one."""

import os

import pytest

from tests.support import tiny
from tests.support.scripts import ROOT, read_record, refusal, require_vllm, run

pytestmark = pytest.mark.slow


@pytest.fixture
def old_driver(tmp_path):
    import torch

    if torch.cuda.is_available():
        pytest.skip("this machine has a working GPU")
    tool = tmp_path / "nvidia-smi"
    tool.write_text("#!/bin/sh\necho 'NVIDIA A100, 535.104'\n")
    tool.chmod(0o755)
    return {
        "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}",
        "CUDA_VISIBLE_DEVICES": 0,
        "PYTHONPATH": ROOT / "tests/support/desta_stand_in",
    }


def job(script, out):
    model = tiny.checkpoint("qwen2audio")
    flags = ["--task_id", "sample_arc", "--limit", 1, "--max_tokens", 1, "--output_path", out]
    return [f"inference_{script}.py", "--model_id", model, *flags]


@pytest.mark.parametrize("script", ["transformers", "cascade", "desta", "qwen25omni"])
def test_it_stops_the_run_before_anything_loads(script, old_driver, out):
    if script == "qwen25omni":
        require_vllm()  # its CPU platform stays off
    line = refusal(*job(script, out), env=old_driver)
    assert "has a GPU (NVIDIA A100, driver 535.104) that PyTorch" in line
    assert "Update the NVIDIA driver" in line or "Install a CUDA build" in line
    assert "--device cpu" in line
    assert list(out.parent.iterdir()) == []


def test_the_cpu_can_be_asked_for_and_is_recorded(old_driver, out):
    assert "Device: cpu\n" in run(*job("transformers", out), "--device", "cpu", env=old_driver, cold=True).stderr
    assert read_record(out)["devices"] == ["cpu"]
