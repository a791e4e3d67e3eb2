"""A result belongs to the weights that made it, also among sweeps side by side."""

import hashlib
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import soundfile

from audio_interference.provenance import file_digests
from audio_interference.provenance.weights import fingerprint
from audio_interference.storage import hub
from tests.support.planted import sums
from tests.support.reports import summary
from tests.support.scripts import ROOT, SIMULATED, cells_done, read_record, read_rows, refusal, run, start, wait_for

pytestmark = pytest.mark.slow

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
    run(*sweep(folder, folder, "--mitigations", "none", "prompt"))
    run("evaluate.py", "--input_path", next(folder.glob("*/sample_arc.jsonl")), "--details", folder / "graded.jsonl")
    assert fingerprint(folder) == before
    assert cells_done(run(*sweep(folder, folder, "--dry_run"))) == (3, 3)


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
    run(*job(first.rename(tmp_path / "moved"), out))  # the record has learnt all of the weights


@pytest.mark.parametrize("name", ["model.safetensors", "last.ckpt"])
def test_a_released_baseline_pairs_with_a_new_run(tmp_path, name):
    folder, results = checkpoint(tmp_path / "a", name, "a"), tmp_path / "results"
    run(*job(folder, results / "text.jsonl"))
    as_released(results / "text.jsonl", folder)
    run(*job(folder, results / "audio.jsonl"), "--task_split", "noise")
    run("report.py", "--input_dir", results)
    assert ("too old to show that the weights" in summary(results)[-1]["cautions"]) == (name == "last.ckpt")
    assert summary(results)[-1]["influence_rate"]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({}, None),
        ({"libraries": {"torch": "2.1", "numpy": "1.0", "vllm": "0.1"}}, None),
        ({"devices": ["cuda (A100)"]}, "cuda (A100), cuda (H100)"),
        ({"libraries": {"torch": "2.2"}}, "2.2, 2.1"),
        ({"earlier_libraries": [{"torch": "2.0"}]}, "2.0, 2.1"),
        ({"devices": [], "libraries": {"torch": "2.2"}}, None),  # as of an endpoint
    ],
)
def test_other_rounding_than_the_baselines_gets_a_caution(tmp_path, change, named):
    text, audio = tmp_path / "text.jsonl", tmp_path / "audio.jsonl"
    run(*job("m", text))
    run(*job("m", audio), "--task_split", "silence")
    usual = {"devices": ["cuda (H100)"], "libraries": {"torch": "2.1"}}
    for path, fields in (text, usual), (audio, usual | change):
        Path(f"{path}.run.json").write_text(json.dumps(read_record(path) | fields))
    printed = run("influence_rate.py", "--input_path", audio, "--target_path", text, "--json").stdout
    cautions = [each for each in json.loads(printed)["cautions"] if "rounding" in each]
    assert [named in each for each in cautions] == ([True] if named else [])


def test_sweeps_side_by_side_all_succeed_and_the_last_report_has_them_all(tmp_path):
    models = [checkpoint(tmp_path / name / "final", "last.ckpt", name) for name in "abcd"]
    jobs = [start(*sweep(model, tmp_path / "out", "--overwrite"), stdout=subprocess.DEVNULL) for model in models]
    for process in jobs:
        errors = process.communicate()[1]
        assert process.returncode == 0, errors
    rows = summary(tmp_path / "out")
    assert len({row["model"] for row in rows}) == 4
    assert sorted(row["model_id"] for row in rows) == sorted(3 * [f"./{each.relative_to(tmp_path)}" for each in models])


def test_a_checkpoint_that_is_gone_leaves_its_folder_only_to_itself(tmp_path):
    first, folder = checkpoint(tmp_path / "a" / "final", "last.ckpt", "a"), tmp_path / "out"
    run(*sweep(first, folder))
    moved = shutil.move(first, tmp_path / "final")
    assert cells_done(run(*sweep(moved, folder, "--dry_run"))) == (3, 3)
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


def change_a_byte(file, place=1_000_000):
    """Between the blocks that older records sample, and leaving the time of modification as it was."""
    status = file.stat()
    with file.open("r+b") as stream:
        stream.seek(place)
        stream.write(b"\x60")
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_every_byte_counts_and_a_file_is_read_once(tmp_path, monkeypatch):
    reads = []
    monkeypatch.setattr(hub, "digest_folder", lambda: tmp_path / "cache")
    monkeypatch.setattr(file_digests, "_read", lambda *given, read=file_digests._read: reads.append(1) or read(*given))
    shard = checkpoint(tmp_path / "model", "model.safetensors", "a" * 80_000) / "model.safetensors"
    wait_for(lambda: file_digests._is_settled(shard.stat()))
    before = fingerprint(shard.parent)
    assert (fingerprint(shard.parent), len(reads)) == (before, 1)
    change_a_byte(shard, 1_010_000)
    after = fingerprint(shard.parent)
    assert after != before and after.partition("-all-")[0] == before.partition("-all-")[0]


def test_a_users_own_backend_is_held_to_its_weights_too(tmp_path, out):
    job = [SIMULATED, "--model_id", checkpoint(tmp_path / "m", "last.ckpt", "a"), "--task_id", "sample_arc"]
    run(*job, "--output_path", out)
    checkpoint(tmp_path / "m", "last.ckpt", "b")
    assert "model_revision was" in refusal(*job, "--output_path", out)


def test_new_weights_at_an_old_path_are_never_averaged_with_the_old(tmp_path):
    model, folder = checkpoint(tmp_path / "m", "last.ckpt", "a"), tmp_path / "out"
    run(*sweep(model, folder))
    checkpoint(model, "last.ckpt", "b")
    other_task = sweep(model, folder, "--tasks", "sample_gsm8k")
    assert "model_revision was" in refusal(*other_task, env={"NO_LOADING": 1})
    run(*other_task, "--overwrite")
    assert len({row["model"] for row in summary(folder)}) == 2
    sides = ["--candidate", folder / "function-m", "--reference", folder / "function-m"]
    assert "more than one model" in refusal("compare.py", *sides)
    assert cells_done(run(*sweep(model, folder, "--tasks", "sample_arc", "sample_gsm8k", "--overwrite"))) == (3, 6)
    assert len({row["model"] for row in summary(folder)}) == 1


def test_two_sweeps_at_once_share_a_label_only_for_one_model(tmp_path):
    def job(model, task):
        grid = ["--models", f"{ROOT / SIMULATED}={model}", "--labels", "new", "--tasks", task, "--limit", 2]
        return ["sweep.py", *grid, "--conditions", "silence", "--output_dir", tmp_path / "out"]

    slow = start(*job("one", "sample_arc"), env={"SIM_DELAY": 1000, "SIM_LOG": tmp_path / "slow"})
    try:
        wait_for((tmp_path / "slow").exists, slow)
        assert "another sweep is running" in refusal(*job("two", "sample_gsm8k"), env={"SIM_LOG": tmp_path / "log"})
        assert not (tmp_path / "log").exists()
        run(*job("one", "sample_gsm8k"))
    finally:
        slow.kill()
        slow.communicate()
    run(*job("one", "sample_arc"))
    assert not list((tmp_path / "out").glob(".*.lock"))


def test_a_namesake_with_other_questions_or_clips_is_no_copy(tmp_path):
    for name, count, level in ("a", 8, 0.1), ("b", 8, 0.2), ("c", 9, 0.2):
        (tmp_path / name / "clips").mkdir(parents=True)
        soundfile.write(tmp_path / name / "clips" / "one.wav", [level] * 1600, 16000)
        sums(tmp_path / name / "sums.jsonl", count)

    def job(name):
        grid = ["--tasks", tmp_path / name / "sums.jsonl", "--conditions", f"clips:path={tmp_path / name}/clips"]
        return ["sweep.py", "--models", ROOT / SIMULATED, *grid, "--output_dir", tmp_path / "out"]

    run(*job("a"))
    assert cells_done(run(*job("b"), "--dry_run")) == (2, 3)
    assert cells_done(run(*job("c"), "--dry_run")) == (0, 3)


def test_a_clip_is_known_by_its_samples(tmp_path):
    (tmp_path / "clips").mkdir()
    task = ["--tasks", sums(tmp_path / "sums.jsonl", 8), "--conditions", f"clips:path={tmp_path}/clips"]
    for label in "old", "new":
        with soundfile.SoundFile(tmp_path / "clips" / "one.wav", "w", 16000, 1) as clip:
            clip.title = label
            clip.write([0.25] * 1600)
        models = ["--models", f"{ROOT / SIMULATED}={label}", "--labels", label]
        run("sweep.py", *models, *task, "--output_dir", tmp_path / "out")
    rows = [read_rows(tmp_path / "out" / label / "clips-clips_sums.jsonl")[0] for label in ("old", "new")]
    assert rows[0]["clip_fingerprint"] != rows[1]["clip_fingerprint"]
    again = ["sweep.py", "--models", f"{ROOT / SIMULATED}=old", *task, "--output_dir", tmp_path / "out", "--dry_run"]
    assert cells_done(run(*again)) == (3, 3)
    sides = ["--candidate", tmp_path / "out/new", "--reference", tmp_path / "out/old"]
    assert json.loads(run("compare.py", *sides, "--json", "--margin", 99, "--skip_listening").stdout)["problems"] == []


def test_a_folder_that_a_link_leads_to_as_well_is_one_model(tmp_path):
    model, folder = checkpoint(tmp_path / "step100", "last.ckpt", "a"), tmp_path / "out"
    run(*sweep(model, folder))
    (tmp_path / "best").symlink_to(model)
    (folder / "a-link").symlink_to(folder / "function-step100")
    assert cells_done(run(*sweep(tmp_path / "best", folder))) == (3, 3)
    assert [row["model"] for row in summary(folder)] == ["function-step100"] * 3
    (folder / "sweep.json").unlink()
    run("report.py", "--input_dir", folder)
    assert [row["model"] for row in summary(folder)] == ["function-step100"] * 3


def test_a_sweep_never_replaces_a_file_without_a_record(tmp_path):
    theirs = checkpoint(tmp_path / "out", "function-m/sample_arc.jsonl", '{"response": "A"}\n')
    before = (theirs / "function-m/sample_arc.jsonl").read_text()
    assert "Move it away" in refusal(*sweep("m", theirs, "--overwrite"))
    assert (theirs / "function-m/sample_arc.jsonl").read_text() == before
