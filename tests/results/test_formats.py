"""Files of format version 1 must open in every later release. Never edit or regenerate tests/data/format_1."""

import csv
import json
import re
import shlex
import shutil

import pytest

from tests.support.released_study import SWEEPS, served_answer
from tests.support.scripts import ROOT, cells_done, questions_left, refusal, run
from tests.support.stored_study import unpacked_study

pytestmark = pytest.mark.slow

JOB = [
    "tests/data/format_1/inference_simulated.py",
    "--task_id",
    "sample_arc",
    "--limit",
    6,
    "--task_split",
    "noise",
    "--temperature",
    0.5,
    "--num_samples",
    2,
]


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(ROOT / "tests" / "data" / "format_1", tmp_path / "format_1")


def test_a_finished_run_is_recognised_scored_and_reported(folder):
    assert "already finished" in run(*JOB, "--output_path", folder / "finished.jsonl").stderr
    assert run("evaluate.py", "--input_path", folder / "finished.jsonl", "--scs").stdout == "Accuracy: 33.33% (2/6)\n"
    assert "unfinished.jsonl is unfinished" in run("report.py", "--input_dir", folder).stderr


def test_an_unfinished_run_continues_with_the_same_clips_and_seeds(folder):
    assert questions_left(run(*JOB, "--output_path", folder / "unfinished.jsonl")) == (3, 6)
    assert as_released(folder / "unfinished.jsonl") == (folder / "finished.jsonl").read_bytes()


# The ported backend has a flag of its own for what it read from --task_id, so that task gets a sweep of its own.
PORTED_SWEEPS = [
    SWEEPS[0],
    SWEEPS[1].replace(" sample_gsm8k", ""),
    SWEEPS[1].replace("sums.jsonl listed.jsonl ", "") + " --builtin",
]


def sweep_again(study, server, output_dir, **variables):
    server.usual = served_answer
    variables |= {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": ""}
    job = ["sweep.py", "--output_dir", output_dir, "--ignore_edits"]
    return [run(*job, *flags.split(), cwd=study, env=variables) for flags in PORTED_SWEEPS]


def as_released(path):
    """A result file's bytes, without the fields that have been added at the end of each row."""
    return re.sub(rb'(?m), "question": .*}$', b"}", path.read_bytes())


def results_in(folder):
    return {path.relative_to(folder): as_released(path) for path in folder.rglob("*.jsonl")}


def test_a_released_sweep_is_complete(tmp_path, server):
    study = unpacked_study(tmp_path)
    released = results_in(study / "outputs")
    assert len(released) == 96
    for done in sweep_again(study, server, "outputs", NO_LOADING=1):
        assert "; 0 requests to make" in done.stderr
        assert done.stderr.count("warning") == done.stderr.count("were drawn with any top_k")
    assert len(server.seen) == 16  # to see that it is still the same model
    assert results_in(study / "outputs") == released


def test_a_new_sweep_gives_what_the_release_gave(tmp_path, server):
    study = unpacked_study(tmp_path)
    sweep_again(study, server, "new")
    assert results_in(study / "new") == results_in(study / "outputs")


def test_a_ported_backend_resumes_its_unfinished_run(tmp_path):
    study = unpacked_study(tmp_path)
    job = [study / "inference_own.py", "--task_id", "dataset", "--task_split", "hiss", "--mitigate_prompt"]
    job += ["--output_path", "unfinished.jsonl", "--ignore_edits"]
    assert "too strong" in refusal(*job, "--steering", 10, cwd=study)
    assert questions_left(run(*job, "--steering", 2, cwd=study)) == (5, 8)
    assert as_released(study / "unfinished.jsonl") == (study / "outputs/own/prompt/hiss_dataset.jsonl").read_bytes()


GRID = shlex.split(
    "--models inference_mine.py=checkpoints/old inference_mine.py=checkpoints/new --labels old new --tasks sums.jsonl "
    "--mitigations none drop_audio --listening tones/tones.jsonl --output_dir outputs "
    "--conditions silence:duration=0.1 clips:path=clips"
)


@pytest.fixture
def second_release(tmp_path):
    """A sweep of two local checkpoints, with all that it was made from. Never regenerate it."""
    shutil.unpack_archive(ROOT / "tests/data/release_583493b/study.tar.gz", tmp_path / "study", filter="data")
    return tmp_path / "study"


def figures(study):
    with (study / "outputs" / "summary.csv").open(newline="") as table:
        names = "path", "model", "accuracy", "influence_rate", "noise_floor", "listening_gain", "cautions"
        return [[row[name] for name in names] for row in csv.DictReader(table)]


def test_a_study_of_the_second_release_resumes_reports_and_gates(second_release):
    released, rows = figures(second_release), results_of(second_release)
    done = run("sweep.py", *GRID, cwd=second_release, env={"NO_LOADING": 1})
    assert "24 cells, 24 done; 0 requests" in done.stderr and "warning" not in done.stderr
    assert (figures(second_release), results_of(second_release)) == (released, rows)
    sides = ["--candidate", "outputs/new", "--reference", "outputs/old", "--margin", 10, "--json"]
    assert json.loads(run("compare.py", *sides, cwd=second_release).stdout)["verdict"] == "pass"

    with (second_release / "checkpoints/new/model.safetensors").open("r+b") as shard:
        shard.seek(1_010_000)  # where that release did not look
        shard.write(b"tuned")
    assert "model_revision was" in refusal("sweep.py", *GRID, cwd=second_release)


def results_of(study):
    return {path: path.read_bytes() for path in study.glob("outputs/**/*.jsonl")}


def test_a_copy_of_a_study_runs_only_its_new_cells(second_release, tmp_path):
    run("sweep.py", *GRID, cwd=second_release)
    copy = shutil.copytree(second_release, tmp_path / "copy")
    assert cells_done(run("sweep.py", *GRID, "tone:duration=0.1", cwd=copy)) == (24, 28)
    with (copy / "outputs" / "summary.csv").open(newline="") as table:
        rows = list(csv.DictReader(table))
    assert len(rows) == 28 and not any(row["cautions"] for row in rows)
    assert {(row["model"], row["task"]) for row in rows} == {(m, t) for m in ("old", "new") for t in ("sums", "tones")}


def test_weights_that_are_newer_than_a_released_study_are_in_doubt_until_the_user_says(second_release):
    for label in "old", "new":
        (second_release / "checkpoints" / label / "model.safetensors").touch()
    assert "0 requests" in run("sweep.py", *GRID, cwd=second_release).stderr
    assert all("the weights stayed the same" in row[-1] for row in figures(second_release))
    assert cells_done(run("sweep.py", *GRID, "--overwrite", "--dry_run", cwd=second_release)) == (0, 24)
    assert "0 requests" in run("sweep.py", *GRID, "--ignore_edits", cwd=second_release).stderr
    assert not any(row[-1] for row in figures(second_release))
