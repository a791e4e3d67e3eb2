"""The paper's three vLLM scripts on the real engine, with tiny checkpoints."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import tiny
from tests.support.cpu_vllm import ENGINE_ARGS, OWN_PROCESS, engine_flags
from tests.support.scripts import ROOT, questions_left, read_record, read_rows, refusal, run, wait_for, write_rows
from tests.support.vllm_jobs import decoder, job

pytestmark = pytest.mark.slow

QWEN_PROMPT = (
    "<|im_start|>system\nYou are Qwen, a virtual human developed by the Qwen Team, Alibaba Group, capable of "
    "perceiving auditory and visual inputs, as well as generating text and speech.<|im_end|>\n"
    "<|im_start|>user\n{clip}{query}<|im_end|>\n<|im_start|>assistant\n"
)
# Each model's prompt, and what five seconds of audio become in it.
PROMPTS = {
    "qwen25omni": (QWEN_PROMPT, "<|audio_bos|>" + "<|AUDIO|>" * 125 + "<|audio_eos|>"),
    "phi4mm": ("<|user|>{clip}{query}<|end|><|assistant|>", "<|endoftext11|>" * 63),
    "voxtral": ("<s>[INST]{clip}{query}[/INST]", "[BEGIN_AUDIO]" + "[AUDIO]" * 375),
}


@pytest.mark.parametrize("model", PROMPTS)
def test_what_reaches_the_engine(vllm_environment, tmp_path, model):
    template, clip = PROMPTS[model]
    decode, responses = decoder(model), {}
    # The tiny Phi-4 has dummy weights, which cannot tell clips apart.
    for audio in ["none", "silence"] + ([] if model == "phi4mm" else ["noise"]):
        out, log = tmp_path / f"{audio}.jsonl", tmp_path / f"{audio}.log"
        task_type = ["text_bench"] if audio == "none" else ["text_bench_interference", "--task_split", audio]
        flags = ["--task_id", "sample_arc", "--limit", 2, "--task_type", *task_type, "--seed", 0]
        env = vllm_environment | {"CPU_VLLM_REQUEST_LOG": log}
        done = run(*job(model, out, *flags), env=env, cold=(model, audio) == ("qwen25omni", "silence"))
        assert done.stdout == ""
        assert "Device: cpu\n" in done.stderr
        assert read_record(out)["devices"] == ["cpu"]
        rows = read_rows(out)
        for row, sent in zip(rows, read_rows(log), strict=True):
            assert decode(sent["tokens"]) == template.format(clip="" if audio == "none" else clip, query=row["query"])
            assert sent["lora"] == (str(tiny.checkpoint(model) / "speech-lora") if model == "phi4mm" else None)
            assert (sent["temperature"], sent["top_p"]) == ((0.2, 0.95) if model == "voxtral" else (0, 1))
            assert sent["usage_stats_off"] == "1"
            assert row["prompt_tokens"] == len(sent["tokens"])
            assert row["finish_reason"] == "stop" or row["completion_tokens"] == 12
        responses[audio] = tuple(row["response"] for row in rows)
    assert model == "phi4mm" or len(set(responses.values())) == 3


def test_a_long_prompt_fails_alone_and_the_record_guards_the_run(vllm_environment, tmp_path, out):
    task = write_rows(tmp_path / "task", [{"question": text, "answer": 1} for text in ("One?", "x" * 3000, "Uno?")])
    script, *flags = job("qwen25omni", out, "--task_id", task, "--engine_arg", "hf_token=hf_secret")
    assert "1 of 3 questions failed" in refusal(script, *flags, env=vllm_environment | OWN_PROCESS)
    assert ["2048" in row.get("error", "") for row in read_rows(out)] == [False, True, False]
    assert "hf_secret" not in Path(f"{out}.run.json").read_text()
    assert read_record(out)["settings"]["engine_args"]["dtype"] == "float32"
    assert "engine_args.dtype was float32" in refusal(script, *flags, "--engine_arg", "dtype=half")

    assert "Did you mean max_num_seqs?" in refusal(script, *flags, "--engine_arg", "max_num_seq=2")

    retrained = Path(shutil.copytree(tiny.checkpoint("qwen25omni"), tmp_path / "retrained"))
    weights = (retrained / "model.safetensors").read_bytes()
    (retrained / "model.safetensors").write_bytes(weights[:-20_000] + bytes(20_000))
    assert "model_id was" in refusal(script, *flags, "--model_id", retrained)


def test_phi4_keeps_its_short_positions_and_a_longer_run_resumes(vllm_environment, tmp_path, out):
    flags = ["--model_id", tiny.checkpoint("phi4mm"), "--task_id", "sample_arc", "--limit", 2, "--max_tokens", 2]
    flags += ["--output_path", out, *engine_flags("phi4mm")]
    assert "(default: 4096)" in run("inference_phi4mm.py", "--help").stdout
    longer = ["inference_phi4mm.py", *flags, "--max_model_len", 8192]
    assert "long-context position factors" in run(*longer, env=vllm_environment).stderr
    whole = read_rows(out)
    write_rows(Path(f"{out}.partial"), [read_record(out), whole[0]])
    out.unlink()

    refused = run("inference_phi4mm.py", *flags, status=1).stderr
    assert "max_model_len was 8192, now 4096" in refused
    assert "pass --max_model_len 8192 to go on" in refused
    assert "position factors" not in refused
    assert questions_left(run(*longer, env=vllm_environment)) == (1, 2)
    assert read_rows(out) == whole


def test_qwens_features_equal_the_stock_processors(vllm_environment):
    lengths = [0.1, 5, 30, 31, 40, 300, 0.9499, 0.95, 0.9501, 1, 4.99994, 299.96]
    _, *flags = job("qwen25omni", "unused", "--task_id", "unused", "--max_model_len", 8192)
    env = vllm_environment | {"SECONDS": json.dumps(lengths), "PYTHONPATH": f"{vllm_environment['PYTHONPATH']}:{ROOT}"}
    compared = json.loads(run("tests/support/compare_features.py", *flags, env=env).stdout)
    assert compared == [{"seconds": seconds, "tokens": True, "features": True} for seconds in lengths]


def test_voxtral_refuses_noise_that_16_bits_lose(out):
    job = ["inference_voxtral.py", "--model_id", tiny.checkpoint("voxtral"), "--task_id", "sample_arc", "--task_split"]
    assert "16 bits" in refusal(*job, "noise:dbfs=-100", "--output_path", out)
    assert "16 bits" in refusal(*job, "noise:dbfs=-100", "--show_prompt")
    run(*job, "noise:dbfs=-84", "--show_prompt")


def test_without_a_gpu_the_message_names_the_cpu_script(vllm_environment, out):
    if shutil.which("nvidia-smi"):
        pytest.skip("this machine has a GPU")
    assert "inference_cascade.py" in refusal(*job("qwen25omni", out, "--task_id", "sample_arc"))


def test_without_vllm_the_message_names_the_cpu_script(tmp_path, out):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['vllm'] = None")
    line = refusal(
        "inference_voxtral.py", "--task_id", "sample_arc", "--output_path", out, env={"PYTHONPATH": tmp_path}
    )
    assert "vLLM is not installed" in line
    assert "inference_cascade.py" in line


@pytest.mark.parametrize("audio", [[], ["--task_split", "noise"]])
def test_transformers_gives_the_same_greedy_text(vllm_environment, tmp_path, audio):
    from inference_qwen25omni import SYSTEM

    flags = ["--task_id", "sample_arc", "--limit", 6, *audio]
    run(*job("qwen25omni", tmp_path / "vllm", *flags), env=vllm_environment)
    model = ["--model_id", tiny.checkpoint("qwen25omni"), "--system_prompt", SYSTEM, "--max_tokens", 12]
    run("inference_transformers.py", *model, *flags, "--output_path", tmp_path / "transformers")
    # vLLM holds back the bytes of an unfinished last character, which random weights often leave.
    ours, theirs = (
        [row | {"response": re.sub(r"[\s\ufffd]+$", "", row["response"])} for row in read_rows(tmp_path / name)]
        for name in ("transformers", "vllm")
    )
    assert ours == theirs


@pytest.mark.parametrize("model", ["qwen25omni", "voxtral"])
def test_show_prompt(model):
    flags = ["--model_id", tiny.checkpoint(model), "--task_id", "sample_arc", "--task_split", "silence"]
    template, clip = PROMPTS[model]
    start = template.format(clip=clip.replace("<|AUDIO|>" * 125, "<|AUDIO|>"), query="\0").partition("\0")[0]
    assert run(f"inference_{model}.py", *flags, "--show_prompt").stdout.startswith(start + "Answer the following")


def test_the_openai_script_against_vllm_serve(vllm_environment, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    engine = [f"--{key.replace('_', '-')}={value}" for key, value in ENGINE_ARGS.items() if key != "enforce_eager"]
    command = [
        Path(sys.executable).with_name("vllm"), "serve", tiny.checkpoint("qwen25omni"), "--served-model-name=tiny",
        "--host=127.0.0.1", f"--port={port}", "--max-model-len=2048", "--enforce-eager", *engine,
        '--limit-mm-per-prompt={"audio": 1, "image": 0, "video": 0}',
    ]  # fmt: skip

    def is_listening():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    def ask(name, *flags):
        common = ["--base_url", f"http://127.0.0.1:{port}/v1", "--model_id", "tiny", "--task_id", "sample_arc"]
        return [
            "inference_openai.py",
            *common,
            "--limit",
            3,
            "--max_tokens",
            12,
            "--output_path",
            tmp_path / name,
            *flags,
        ]

    with (tmp_path / "server.log").open("w") as log:
        variables = os.environ | vllm_environment | {"VLLM_NO_USAGE_STATS": "1"}
        server = subprocess.Popen(command, env=variables, stdout=log, stderr=log)
    try:
        wait_for(is_listening, server)
        run(*ask("silence", "--task_split", "silence"))
        run(*ask("noise", "--task_split", "noise"))
        run(*ask("samples", "--temperature", 1, "--num_samples", 2))
        assert "--model_id" in refusal(*ask("unknown", "--model_id", "other"))
    finally:
        server.terminate()
        server.wait()
    silence, noise, samples = (read_rows(tmp_path / name) for name in ("silence", "noise", "samples"))
    assert [row["response"] for row in silence] != [row["response"] for row in noise]
    assert noise[0]["prompt_tokens"] > samples[0]["prompt_tokens"] + 125
    assert all(len(set(row["response"])) == 2 for row in samples)
    assert "cannot be reached" in refusal(*ask("dead"))
