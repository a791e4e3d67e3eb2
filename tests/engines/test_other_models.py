"""Code that nobody vouched for is not run, nor a model that lacks a part of itself."""

import json
import shutil
from argparse import Namespace
from importlib.util import find_spec

import pytest

from audio_interference.terminal.errors import ModelUnavailableError
from inference_phi4mm import MODEL as PHI
from tests.support import tiny
from tests.support.scripts import refusal

MICROSOFTS = "microsoft/Phi-4-multimodal-instruct"


@pytest.mark.parametrize("model_id", ["someone/else", f"{MICROSOFTS}@refs/pr/7", ".", MICROSOFTS])
def test_only_microsofts_code_is_trusted_unasked(tmp_path, out, model_id):
    (tmp_path / MICROSOFTS).mkdir(parents=True)  # a folder is no repository, whatever its name
    job = ["inference_phi4mm.py", "--model_id", model_id, "--task_id", "sample_arc", "--output_path", out]
    assert "pass --trust_remote_code" in refusal(*job, cwd=tmp_path, env={"HF_HUB_OFFLINE": 1})


@pytest.mark.parametrize(
    ("model_id", "flag"), [(MICROSOFTS, False), (f"{MICROSOFTS}@{'a' * 40}", False), ("someone/else", True)]
)
def test_microsofts_code_and_what_the_user_trusts_may_run(model_id, flag):
    options = Namespace(model_id=model_id, trust_remote_code=flag, engine_arg=[], max_model_len=4096)
    options.gpu_memory_utilization, options.tensor_parallel_size = 0.8, 1
    PHI.backend._refuse_untrusted_code(options)
    assert PHI.backend._arguments(options)["trust_remote_code"] is True


@pytest.mark.slow
@pytest.mark.parametrize("script", ["inference_vllm.py", "inference_qwen25omni.py", "inference_transformers.py"])
def test_granite_speech_is_refused_without_its_adapter(vllm_environment, tmp_path, out, script):
    folder = shutil.copytree(tiny.checkpoint("qwen2audio"), tmp_path / "granite")
    config = {"model_type": "granite_speech", "architectures": ["GraniteSpeechForConditionalGeneration"]}
    (folder / "config.json").write_text(json.dumps(config | {"has_lora_adapter": True}))
    flags = [] if "transformers" in script else ["--max_model_len", 2048]
    job = [script, "--model_id", folder, "--task_id", "sample_arc", "--output_path", out, *flags]
    assert "hears through a LoRA adapter" in refusal(*job, env=vllm_environment)


@pytest.mark.slow
def test_desta_is_refused_where_its_checkpoint_lacks_weights(tmp_path):
    import torch
    from safetensors.torch import save_file

    from audio_interference.engines.desta_bridge import _refuse_unloaded_weights

    connector = torch.nn.Linear(2, 2)
    save_file(connector.state_dict(), tmp_path / "model.safetensors")
    _refuse_unloaded_weights(connector, tmp_path)
    save_file({"weight": connector.weight.data}, tmp_path / "model.safetensors")
    with pytest.raises(ModelUnavailableError, match="lacks 1 trained weights, such as bias"):
        _refuse_unloaded_weights(connector, tmp_path)


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("desta"), reason="the desta package is not installed")
def test_the_real_desta_is_refused_likewise(tmp_path, out):
    from safetensors.torch import load_file, save_file

    folder = shutil.copytree(tiny.checkpoint("desta"), tmp_path / "model")
    save_file(dict(list(load_file(folder / "model.safetensors").items())[1:]), folder / "model.safetensors")
    job = ["inference_desta.py", "--model_id", folder, "--task_id", "sample_arc", "--output_path", out]
    assert "lacks 1 trained weights" in refusal(*job)
