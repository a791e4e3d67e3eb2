"""Files of format version 1 must open in every later release. Never edit or regenerate tests/data/format_1."""

import shutil

import pytest

from tests.support.scripts import ROOT, SIMULATED, run

JOB = [
    SIMULATED,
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
    assert "3 of 6 questions are left" in run(*JOB, "--output_path", folder / "unfinished.jsonl").stderr
    assert (folder / "unfinished.jsonl").read_bytes() == (folder / "finished.jsonl").read_bytes()
