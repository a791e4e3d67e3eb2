"""`inference_vllm.py` on the real engine, with tiny checkpoints of several architectures."""

import shutil

import pytest

from tests.support import tiny
from tests.support.cpu_vllm import engine_flags
from tests.support.scripts import read_record, read_rows, refusal, run
from tests.support.vllm_jobs import decoder

pytestmark = pytest.mark.slow

SCRIPT = "inference_vllm.py"
CHAT = "<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\n{clip}{query}<|im_end|>\n<|im_start|>assistant\n"
CLIPS = {"qwen2audio": "<|audio_bos|>" + "<|AUDIO|>" * 125 + "<|audio_eos|>", "audioflamingo3": "<sound>" * 125}
FLAGS = ["--max_model_len", 2048, "--max_tokens", 12, "--limit", 3]


@pytest.mark.parametrize("model", CLIPS)
def test_the_prompts_differ_by_the_clip_alone(vllm_environment, tmp_path, model):
    grid = ["--models", f"vllm={tiny.checkpoint(model)}", "--tasks", "sample_arc", "--conditions", "silence", "noise"]
    flags = [*FLAGS, *engine_flags(model), "--system_prompt", "Be brief.", "--output_dir", tmp_path / "out"]
    run("sweep.py", *grid, *flags, env=vllm_environment | {"CPU_VLLM_REQUEST_LOG": tmp_path / "log"})

    (folder,) = (tmp_path / "out").glob("vllm-*")
    cells = [read_rows(folder / f"{prefix}sample_arc.jsonl") for prefix in ("", "silence_", "noise_")]
    expected = [CHAT.format(clip=clip, query=row["query"]) for clip in ("", CLIPS[model]) for row in cells[0]]
    decode = decoder(model)
    assert sorted(decode(sent["tokens"]) for sent in read_rows(tmp_path / "log")) == sorted(expected * 2)
    assert len({tuple(row["response"] for row in rows) for rows in cells}) == 3
    assert read_record(folder / "sample_arc.jsonl")["settings"]["system_prompt"] == "Be brief."


def test_show_prompt_needs_neither_weights_nor_a_gpu(vllm_environment, tmp_path):
    ignored = shutil.ignore_patterns("*.safetensors")
    folder = shutil.copytree(tiny.checkpoint("audioflamingo3"), tmp_path / "model", ignore=ignored)
    flags = ["--model_id", folder, "--task_id", "sample_arc", "--task_split", "noise", "--system_prompt", "Be brief."]
    start = CHAT.format(clip="<sound>", query="\0").partition("\0")[0]
    assert run(SCRIPT, *flags, "--show_prompt", cold=True).stdout.startswith(start + "Answer the following")


def test_a_template_that_changes_more_than_the_clip_is_refused(vllm_environment, tmp_path, out):
    folder = shutil.copytree(tiny.checkpoint("audioflamingo3"), tmp_path / "model")
    template = folder / "chat_template.jinja"
    greeting = "{% if messages[-1].content | length > 1 %}Listen well.{% else %}Read well.{% endif %}"
    template.write_text(greeting + template.read_text())
    job = [SCRIPT, "--model_id", folder, "--task_id", "sample_arc", "--output_path", out, *FLAGS]
    assert "changes more than the clip" in refusal(*job, env=vllm_environment)


def test_a_text_model_is_refused(vllm_environment, out):
    job = [SCRIPT, "--model_id", "HuggingFaceTB/SmolLM2-135M-Instruct", "--task_id", "sample_arc", "--output_path", out]
    assert "takes no audio" in refusal(*job, env=vllm_environment)
