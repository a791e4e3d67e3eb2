"""Runs whose prompts a template's habits have changed are kept apart from older ones. The others go on."""

import json
from pathlib import Path

import pytest

from audio_interference.reporting.commands import command_for
from audio_interference.results import record
from tests.support import templates
from tests.support.cpu_vllm import engine_flags
from tests.support.scripts import read_record, read_rows, refusal, run
from tests.support.templates import CLIP, DATE, LABELLED, THINKING, user_turn

pytestmark = pytest.mark.slow

SMALL = ["--limit", 2, "--max_tokens", 2]


def sweep(model, folder, *flags, script="transformers"):
    grid = ["--models", f"{script}={model}", "--labels", "m", "--tasks", "sample_arc", "--conditions", "silence"]
    return ["sweep.py", *grid, *SMALL, "--output_dir", folder, *flags]


def as_released(folder, setting):
    for path in folder.glob("*.run.json"):
        content = json.loads(path.read_text())
        del content["settings"][setting]
        path.write_text(json.dumps(content))


def test_only_the_cells_without_a_clip_are_made_again_for_the_baselines_words(tmp_path):
    job = sweep(templates.checkpoint_with(LABELLED, tmp_path / "model"), tmp_path / "out")
    run(*job, "--mitigations", "none", "drop_audio")
    folder = tmp_path / "out" / "m"
    baseline, audio = folder / "sample_arc.jsonl", folder / "silence_sample_arc.jsonl"
    as_released(folder, "baseline_words")
    old_baseline = tmp_path / "old.jsonl"
    for suffix in "", ".run.json":
        Path(f"{old_baseline}{suffix}").write_bytes(Path(f"{baseline}{suffix}").read_bytes())
    written = {path: path.stat().st_mtime_ns for path in folder.glob("*.jsonl")}

    assert "baseline_words was unset" in refusal(*job)
    run(*job, "--mitigations", "none", "drop_audio", "--overwrite")
    assert [path for path, time in written.items() if path.stat().st_mtime_ns == time] == [audio]
    assert read_record(audio)["settings"]["baseline_words"] == ["Audio 1: \n"]
    assert "differ" not in run("influence_rate.py", "--input_path", audio, "--target_path", baseline).stderr
    assert "baseline_words" in refusal("influence_rate.py", "--input_path", audio, "--target_path", old_baseline)


@pytest.mark.parametrize(
    ("template", "setting"), [(DATE + LABELLED, "template_date"), (templates.PRINTS_A_STRING, "template_content")],
    ids=["date", "string"],
)  # fmt: skip
def test_an_older_run_with_other_prompts_is_not_continued(tmp_path, out, template, setting):
    model = templates.checkpoint_with(template, tmp_path / "model")
    job = ["inference_transformers.py", "--model_id", model, "--task_id", "sample_arc", "--task_split", "noise"]
    run(*job, *SMALL, "--output_path", out)
    as_released(out.parent, setting)
    assert f"{setting} was unset" in refusal(*job, *SMALL, "--output_path", out)


FLAGS = ["--audio_position", "after", "--template_arg", "enable_thinking=true"]


def test_the_flags_reach_a_sweep_and_the_command_that_repeats_a_cell(tmp_path):
    job = sweep(templates.checkpoint_with(LABELLED + THINKING, tmp_path / "model"), tmp_path / "out")
    run(*job, *FLAGS)
    for path in (folder := tmp_path / "out" / "m").glob("*.jsonl"):
        line = command_for(record.read_record(path), path.name, tmp_path).line
        assert "--audio_position after" in line
        assert "--template_arg enable_thinking=true" in line
    row = read_rows(folder / "sample_arc.jsonl")[0]
    words = f"user\n{row['query']}Audio 1: \n\nassistant\n<think>"  # a token is a byte
    assert row["prompt_tokens"] == len(words.encode()) + 3  # the tags that open and close turns
    assert "audio_position was after" in refusal(*job)


@pytest.mark.parametrize(
    ("template", "label"), [(LABELLED, "Audio 1: {}\n"), (templates.ADDS_TO_A_STRING, "{}")], ids=["label", "string"]
)
def test_what_reaches_vllm(vllm_environment, tmp_path, template, label):
    from tokenizers import Tokenizer

    model = templates.checkpoint_with(DATE + template + THINKING, tmp_path / "model")
    job = sweep(model, tmp_path / "out", *FLAGS, "--max_model_len", 2048, *engine_flags("qwen2audio"), script="vllm")
    run(*job, env=vllm_environment | {"CPU_VLLM_REQUEST_LOG": tmp_path / "log"})
    tokenizer = Tokenizer.from_file(str(model / "tokenizer.json"))
    sent = {tokenizer.decode(each["tokens"], skip_special_tokens=False) for each in read_rows(tmp_path / "log")}
    assert sent == {
        f"Today is 26 Jul 2024. {user_turn(row['query'] + label.format(clip))}<think>"
        for row in read_rows(tmp_path / "out" / "m" / "sample_arc.jsonl")
        for clip in ("", CLIP.replace("<|AUDIO|>", "<|AUDIO|>" * 125))
    }
