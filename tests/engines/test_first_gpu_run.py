"""What a GPU machine or a checkpoint may lack, and the settings that only a GPU would show."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from types import SimpleNamespace

import pytest

from audio_interference.engines.batching import BatchingEngine
from audio_interference.engines.checkpoints import find_checkpoint
from audio_interference.engines.packages import refuse_a_missing_timm, refuse_if_a_package_is_missing
from audio_interference.engines.vllm import machine
from audio_interference.inference import Completion, Request
from audio_interference.inference.flags import build_parser
from audio_interference.terminal.errors import ModelUnavailableError
from tests.support import tiny
from tests.support.scripts import ROOT, read_record, refusal, require, require_vllm, run


def test_each_cell_starts_with_the_whole_batch():
    sizes = []

    def answer(batch):
        if len(batch) > 2 and batch[0].text == "long":
            raise RuntimeError("CUDA out of memory")
        sizes.append(len(batch))
        return [Completion(id=request.id) for request in batch]

    engine = BatchingEngine(answer, 8)
    for text in "long", "short":
        assert len(list(engine.generate(Request(id=str(number), text=text) for number in range(8)))) == 8
    assert sizes == [2, 2, 2, 2, 8]


@pytest.mark.parametrize(("given", "expected"), [({}, "0"), ({"VLLM_USE_FLASHINFER_SAMPLER": "1"}, "1")])
def test_flashinfers_sampler_is_off_unless_asked_for(monkeypatch, given, expected):
    monkeypatch.setattr(os, "environ", dict(given))
    machine.configure_environment(batch_invariant=False)
    assert os.environ["VLLM_USE_FLASHINFER_SAMPLER"] == expected


def test_a_missing_compiler_or_header_is_named(monkeypatch, tmp_path):
    require("gcc")
    for name in "CC", "CPATH", "C_INCLUDE_PATH":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("sysconfig.get_path", lambda *_: str(tmp_path))
    with pytest.raises(ModelUnavailableError, match=rf"apt install python3\.{sys.version_info.minor}-dev"):
        machine.refuse_missing_build_tools()
    (tmp_path / "Python.h").touch()
    machine.refuse_missing_build_tools()
    for name, value in ("PATH", str(tmp_path)), ("CC", "no-such-cc"):
        monkeypatch.setenv(name, value)
        with pytest.raises(ModelUnavailableError, match="needs a C compiler"):
            machine.refuse_missing_build_tools()


@pytest.mark.slow
def test_lora_is_summed_in_a_fixed_order_without_a_new_setting():
    require_vllm()
    from inference_phi4mm import MODEL

    flags = ["--task_id", "-", "--model_id", str(tiny.checkpoint("phi4mm")), "--trust_remote_code"]
    options = build_parser(MODEL).parse(flags)
    assert MODEL.backend._engine_args(options).lora_split_k_reduction == "kernel"
    assert "lora_split_k_reduction" not in MODEL.backend.settings(options)["engine_args"]
    options = build_parser(MODEL).parse([*flags, "--engine_arg", "lora_split_k_reduction=atomic"])
    assert MODEL.backend._engine_args(options).lora_split_k_reduction == "atomic"


@pytest.mark.slow
def test_cudnns_attention_is_off():
    import torch

    from audio_interference.engines.devices import choose_device

    torch.backends.cuda.enable_cudnn_sdp(True)
    choose_device("cpu")
    assert not torch.backends.cuda.cudnn_sdp_enabled()


@pytest.mark.slow
def test_the_demo_runs_beside_a_gpu_whose_driver_is_too_old(tmp_path):
    recipe = subprocess.run([require("make"), "--dry-run", "demo"], cwd=ROOT, capture_output=True, text=True).stdout
    _, *command = shlex.split(next(line for line in recipe.splitlines() if "sweep.py" in line))
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'NVIDIA A100, 535.104'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    env = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", "CUDA_VISIBLE_DEVICES": 0}
    smaller = ["--models", "cascade=google/flan-t5-small", "--labels", "m", "--limit", 1, "--max_tokens", 1]
    run(*command, *smaller, "--conditions", "noise", "--mitigations", "none", env=env, cwd=tmp_path)
    assert read_record(tmp_path / "outputs/demo/m/noise_sample_arc.jsonl")["devices"] == ["cpu"]


@pytest.mark.parametrize(
    ("error", "command"),
    [
        (ModuleNotFoundError("", name="cv2"), "pip install opencv-python"),
        (ImportError("Not found: peft, backoff. Run `pip install peft backoff`"), "pip install peft backoff"),
        (ModuleNotFoundError("", name="transformers.removed"), None),
        (ValueError("Update with `pip install transformers`"), None),
    ],
)
def test_a_missing_package_is_found_among_an_errors_causes(error, command):
    wrapped = RuntimeError("could not load")
    wrapped.__cause__ = error
    try:
        refuse_if_a_package_is_missing("model", wrapped)
    except ModelUnavailableError as refused:
        assert str(refused).split("`")[1] == command
    else:
        assert command is None


@pytest.mark.slow
@pytest.mark.skipif(bool(find_spec("timm")), reason="timm is installed")
def test_gemma_3n_gets_the_command_that_installs_timm(tmp_path):
    from safetensors.torch import save_file
    from transformers import Gemma3nConfig

    from audio_interference.engines.pretrained import load_weights

    (config := Gemma3nConfig()).save_pretrained(tmp_path)
    save_file({}, tmp_path / "model.safetensors")
    with pytest.raises(ModelUnavailableError, match="Run `pip install timm`"):
        load_weights("AutoModelForMultimodalLM", find_checkpoint(str(tmp_path)), "cpu", "auto")
    with pytest.raises(ModelUnavailableError, match="Run `pip install timm`"):
        refuse_a_missing_timm("gemma", config)
    refuse_a_missing_timm("other", SimpleNamespace())


@pytest.mark.slow
@pytest.mark.parametrize("script", ["transformers", "vllm"])
def test_a_package_that_a_checkpoints_code_imports_gets_its_command(vllm_environment, tmp_path, out, script):
    folder = shutil.copytree(tiny.checkpoint("qwen2audio"), tmp_path / "model")
    (folder / "remote.py").write_text("import absent_package\n")
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "remote.Config"}}))
    job = ["--model_id", folder, "--trust_remote_code", "--task_id", "sample_arc", "--output_path", out]
    assert "Run `pip install absent_package`" in refusal(f"inference_{script}.py", *job, env=vllm_environment)
