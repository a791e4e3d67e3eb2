"""The way to a first answer: the preset `quick`, and a sweep that is short to read and asks little."""

import pytest

from tests.support.planted import sums
from tests.support.reports import summary
from tests.support.scripts import ROOT, SIMULATED, read_rows, refusal, run

LEANING = "tests/support/inference_leaning.py"


def test_a_bare_hub_id_is_told_its_engine(tmp_path):
    line = refusal("sweep.py", "--preset", "quick", "--models", "org/model", "--output_dir", tmp_path)
    assert "vllm=org/model" in line


def test_the_help_has_the_engines_flags():
    usage = run("sweep.py", "--help").stdout
    assert all(flag in usage for flag in ("--max_model_len", "--batch_size", "--base_url", "--asr_model_id"))


@pytest.mark.slow
def test_the_preset_makes_its_speech_last_and_opens_with_its_answer(tmp_path):
    flags = ["--models", ROOT / LEANING, "--tasks", sums(tmp_path / "sums.jsonl", 8), "--output_dir", tmp_path / "out"]
    flags += ["--conditions", "speech", "noise"]
    done = run("sweep.py", "--preset", "quick", *flags, env={"HF_ASSETS_CACHE": tmp_path / "empty"})
    assert done.stdout.startswith("Irrelevant audio ")
    *others, last = sorted((tmp_path / "out").glob("*/direct/*.jsonl"), key=lambda path: path.stat().st_mtime_ns)
    assert len(others) == 3 and last.name == "speech_sums.jsonl"
    assert all(row["clip_samples"] for row in read_rows(last))


@pytest.mark.slow
def test_the_demo_asks_no_request_twice(tmp_path):
    flags = ["--models", ROOT / SIMULATED, "--output_dir", tmp_path / "out"]
    run("sweep.py", "--preset", "demo", *flags, env={"SIM_LOG": tmp_path / "log"})
    assert sum(len(read_rows(path)) for path in (tmp_path / "out").rglob("*.jsonl")) == 840
    assert len((tmp_path / "log").read_text().split()) - 1 <= 360


@pytest.mark.slow
def test_a_large_sweep_prints_about_a_screen(tmp_path):
    conditions = [f"noise:dbfs={level}" for level in range(-60, -20, 2)]
    flags = ["--models", *(f"{ROOT / SIMULATED}={name}" for name in "abc"), "--tasks", "sample_arc", "sample_gsm8k"]
    flags += ["--conditions", *conditions, "--mitigations", "none", "prompt", "--limit", 4, "--output_dir", tmp_path]
    done = run("sweep.py", *flags)
    assert len(summary(tmp_path)) == 264
    lines = [line for line in (done.stderr + done.stdout).splitlines() if line.strip() and "%|" not in line]
    assert len(lines) <= 30, lines
