"""A result belongs to the weights that made it, also among sweeps side by side."""

import hashlib
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from audio_interference.provenance.weights import fingerprint
from tests.support.scripts import ROOT, read_record, refusal, run, start
from tests.test_sweep import summary

FUNCTION = ROOT / "tests/data/format_1/study/inference_function.py"


def checkpoint(folder, name, weights):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(weights * 100)
    return folder


def job(model, out):
    return [FUNCTION, "--model_id", model, "--task_id", "sample_arc", "--limit", 2, "--output_path", out]


def sweep(model, folder, *flags):
    grid = ["--tasks", "sample_arc", "--conditions", "silence", "--limit", 6]
    return ["sweep.py", "--models", f"{FUNCTION}={model}", *grid, "--output_dir", folder, *flags]


@pytest.mark.parametrize(
    "name", ["last.ckpt", "model.onnx", "llm/model.safetensors", "a/b/weights", "logs/v0/last.ckpt", "shots.jsonl"]
)
def test_any_file_tells_two_folders_apart(tmp_path, name):
    first, second, copy = (checkpoint(tmp_path / place, name, place[0]) for place in ("a", "b", "a-copy"))
    assert fingerprint(first) == fingerprint(copy) != fingerprint(second)


def test_hidden_files_logs_and_our_outputs_are_not_the_model(tmp_path):
    folder = checkpoint(tmp_path, "last.ckpt", "a")
    before = fingerprint(folder)
    for name in ".git/HEAD", "train.log", "slurm-1.out", "logs/x", "runs/events.out.tfevents.1", "__pycache__/x.pyc":
        checkpoint(folder, name, "x")
    (folder / "loop").symlink_to(folder)
    (folder / "dangling").symlink_to(folder / "gone")
    run(*sweep(folder, folder))
    run("evaluate.py", "--input_path", next(folder.glob("*/sample_arc.jsonl")), "--details", folder / "graded.jsonl")
    assert fingerprint(folder) == before
    assert "3 cells, 3 done" in run(*sweep(folder, folder, "--dry_run")).stdout


def as_released(out, folder):
    """The first release's digest, of small files at the top."""
    digest, record = hashlib.sha256(), read_record(out)
    for file in sorted(folder.glob("*.*")):
        if file.suffix in (".json", ".safetensors"):
            digest.update(f"{file.name} {file.stat().st_size}".encode() + file.read_bytes())
    record["settings"]["model_revision"] = f"local-{digest.hexdigest()[:16]}"
    del record["code"], record["servers"]
    Path(f"{out}.run.json").write_text(json.dumps(record))


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize("name", ["last.ckpt", "llm/model.safetensors", "model.safetensors"])
def test_another_folder_is_never_already_finished(tmp_path, out, name, released):
    first, second = checkpoint(tmp_path / "a", name, "a"), checkpoint(tmp_path / "b", name, "b")
    for folder in (first, second) if name != "last.ckpt" else ():
        (folder / "config.json").write_text("{}")
        (folder / "README.md").write_text("Long. " * 100)
    run(*job(first, out))
    if released:
        as_released(out, first)
    assert f"model_id was {first}, now {second}" in refusal(*job(second, out))
    again = run(*job(first, out)).stderr
    assert "already finished" in again
    unproven = released and name != "model.safetensors"
    assert ("too old to show" in again) == unproven
    run(*job(first.rename(tmp_path / "moved"), out), status=int(unproven))


@pytest.mark.parametrize("name", ["model.safetensors", "last.ckpt"])
def test_a_released_baseline_pairs_with_a_new_run(tmp_path, name):
    folder, results = checkpoint(tmp_path / "a", name, "a"), tmp_path / "results"
    run(*job(folder, results / "text.jsonl"))
    as_released(results / "text.jsonl", folder)
    run(*job(folder, results / "audio.jsonl"), "--task_split", "noise")
    run("report.py", "--input_dir", results)
    assert ("too old to show that the weights" in summary(results)[-1]["cautions"]) == (name == "last.ckpt")
    assert summary(results)[-1]["influence_rate"]


@pytest.mark.slow
def test_sweeps_side_by_side_all_succeed_and_the_last_report_has_them_all(tmp_path):
    models = [checkpoint(tmp_path / name / "final", "last.ckpt", name) for name in "abcd"]
    jobs = [start(*sweep(model, tmp_path / "out", "--overwrite"), stdout=subprocess.DEVNULL) for model in models]
    for process in jobs:
        errors = process.communicate()[1]
        assert process.returncode == 0, errors
    rows = summary(tmp_path / "out")
    assert len({row["model"] for row in rows}) == 4
    assert sorted(row["model_id"] for row in rows) == sorted(3 * [f"./{each.relative_to(tmp_path)}" for each in models])


@pytest.mark.slow
def test_a_checkpoint_that_is_gone_leaves_its_folder_only_to_itself(tmp_path):
    first, folder = checkpoint(tmp_path / "a" / "final", "last.ckpt", "a"), tmp_path / "out"
    run(*sweep(first, folder))
    moved = shutil.move(first, tmp_path / "final")
    assert "3 cells, 3 done" in run(*sweep(moved, folder, "--dry_run")).stdout
    run(*sweep(checkpoint(tmp_path / "b" / "final", "last.ckpt", "b"), folder, "--overwrite"))
    assert len({row["model_id"] for row in summary(folder)}) == 2


def test_a_report_goes_elsewhere_and_takes_names_that_are_not_text(tmp_path):
    folder = tmp_path / os.fsdecode(b"r\xe9sultats")
    sounds = tmp_path / os.fsdecode(b"caf\xe9")
    run("build_dataset/generate_noise.py", "--output_dir", sounds, "--num_noise", 1)
    run(*job("m", folder / sounds.name / "text.jsonl"))
    run(*job("m", folder / sounds.name / "audio.jsonl"), "--task_split", f"clips:path={sounds}")
    before = sorted(folder.rglob("*"))
    done = run("report.py", "--input_dir", folder, "--output_dir", sounds / "report", env={"PYTHONUTF8": 0})
    assert "audio from caf" in done.stdout
    assert len(summary(sounds / "report")) == 2
    assert (sounds / "report" / "figures" / "accuracy.png").exists()
    assert sorted(folder.rglob("*")) == before
