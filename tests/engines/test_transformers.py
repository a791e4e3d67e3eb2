"""`inference_transformers.py` on tiny checkpoints of four architectures."""

import json
import shutil

import numpy as np
import pytest
import soundfile

from audio_interference.inference import Request, Sampling
from audio_interference.inference.flags import build_parser
from tests.support import tiny
from tests.support.scripts import read_rows, refusal, run

pytestmark = pytest.mark.slow

SCRIPT = "inference_transformers.py"
ARCHITECTURES = ["qwen25omni", "voxtral_transformers", "qwen2audio", "audioflamingo3"]


def load(name, batch_size):
    from inference_transformers import MODEL

    flags = ["--task_id", "-", "--model_id", str(tiny.checkpoint(name)), "--batch_size", str(batch_size)]
    return MODEL.backend.load(build_parser(MODEL).parse(flags))


def answers(engine, seconds, temperature=0, seed=0):
    generator, sampling = np.random.default_rng(0), Sampling(temperature=temperature, max_tokens=10)
    requests = [
        Request(
            id=str(index),
            text="Why? " * (index + 1),
            audio=generator.normal(0, 0.1, int(16000 * length)).astype("f4") if length else None,
            sampling=sampling,
            seed=seed + index,
        )
        for index, length in enumerate(seconds)
    ]
    return sorted(engine.generate(iter(requests)), key=lambda completion: completion.id)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_a_batch_equals_one_at_a_time(name):
    alone, batched = load(name, 1), load(name, 4)
    sizes = []
    batched._answer_batch = lambda batch, answer=batched._answer_batch: sizes.append(len(batch)) or answer(batch)
    seen = set()
    for seconds, temperature in ([0] * 4, 0), ([0.1, 5, 2.3, 5], 0), ([1] * 4, 0.8):
        completions = answers(batched, seconds, temperature)
        assert [completion.error for completion in completions] == [None] * 4
        assert completions == answers(alone, seconds, temperature)
        seen.add(tuple(completion.text for completion in completions))
    assert len(seen) == 3
    assert sizes == [4, 4, 4]


@pytest.mark.parametrize("seconds", [0.1, 0.95, 5, 30, 31, 40, 300])
def test_qwens_features_equal_the_stock_processors(seconds):
    from audio_interference.engines.transformers import _Encoder
    from inference_transformers import MODEL, prompt

    options = build_parser(MODEL).parse(["--task_id", "-", "--model_id", str(tiny.checkpoint("qwen25omni"))])
    audio = np.random.default_rng(0).normal(0, 1e-4, round(16000 * seconds)).astype("f4")
    audio[-1] = 1  # the loudest window sets the floor of all, and now lies at the edge of the padding
    batch = [Request(id="", text="Why?", audio=clip) for clip in (audio, audio[:1600])]
    ours, stock = (_Encoder(prompt, options, pads_tightly).encode(batch) for pads_tightly in (True, False))
    assert ours["input_ids"].equal(stock["input_ids"])
    assert ours["input_features"].shape[-1] <= 100 * (seconds + 1.1)
    heard, expected = (each["input_features"].mT[each["feature_attention_mask"].bool()] for each in (ours, stock))
    assert heard.equal(expected)


def test_the_checkpoints_generation_config_is_not_obeyed(tmp_path):
    neutral = shutil.copytree(tiny.checkpoint("qwen2audio"), tmp_path / "neutral")
    assert json.loads((neutral / "generation_config.json").read_text())["no_repeat_ngram_size"] == 1
    (neutral / "generation_config.json").unlink()
    for name, model in ("a", neutral), ("b", tiny.checkpoint("qwen2audio")):
        job = ["--task_id", "sample_arc", "--limit", 3, "--max_tokens", 60, "--output_path", tmp_path / name]
        run(SCRIPT, "--model_id", model, *job)
    assert read_rows(tmp_path / "a") == read_rows(tmp_path / "b")


@pytest.mark.parametrize(("name", "cuts"), [("qwen2audio", True), ("audioflamingo3", False)])
def test_a_clip_that_the_processor_would_cut_is_reported(name, cuts):
    fits, long = answers(load(name, 2), [30, 31])
    assert fits.error is None
    assert ("would cut it" in (long.error or "")) == cuts


def test_show_prompt_needs_no_weights(tmp_path):
    folder = shutil.copytree(
        tiny.checkpoint("qwen2audio"), tmp_path / "m", ignore=shutil.ignore_patterns("*.safetensors")
    )
    soundfile.write(tmp_path / "clip.wav", np.zeros(3200), 16000)
    flags = ["--task_id", "sample_arc", "--task_split", f"clips:path={tmp_path}", "--system_prompt", "Be brief."]
    shown = run(SCRIPT, "--model_id", folder, *flags, "--show_prompt").stdout
    clip = "<|audio_bos|>" + "<|AUDIO|>" * 5 + "<|audio_eos|>"
    assert shown.startswith(f"<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\n{clip}Answer the following")


def test_remote_code_needs_its_flag_and_a_text_model_is_refused(out):
    job = ["--task_id", "sample_arc", "--output_path", out]
    assert "--trust_remote_code" in refusal(SCRIPT, "--model_id", tiny.checkpoint("phi4mm"), *job)
    assert "inference_cascade.py" in refusal(SCRIPT, "--model_id", "google/flan-t5-small", *job)
