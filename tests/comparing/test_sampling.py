"""Samples that are graded alone: the disturbance, and what a deaf model may not be credited with."""

import json

import numpy as np
import pytest

from audio_interference.comparing.per_question import PerQuestion, difference
from audio_interference.comparing.questions import disturbance
from audio_interference.scoring.estimates import mean
from tests.support.planted import sums
from tests.support.reports import summary
from tests.support.scripts import ROOT, read_record, refusal, reported, run, write_rows

MODEL = ROOT / "tests/support/inference_checkpoint.py"


def result_file(path, marks, **fields):
    answers = [[f"Answer: {mark}" for mark in each] for each in marks]
    rows = [
        {"id": n, "query": f"Question {n}?", "answer": "#### 1", "response": each} for n, each in enumerate(answers)
    ]
    return write_rows(path, [row | fields for row in rows])


@pytest.fixture
def files(tmp_path):
    audio = result_file(tmp_path / "a.jsonl", ["1111", "0000", "1010", "1110", "0010"])
    return audio, result_file(tmp_path / "b.jsonl", ["1111", "1111", "0101", "0010", "1111"])


def test_the_check_values(files):
    found = json.loads(
        run("influence_rate.py", "--input_path", files[0], "--target_path", files[1], "--per_sample", "--json").stdout
    )
    assert found["disturbance"] == pytest.approx(0.266667, abs=1e-6)
    assert found["disturbance_ci"] == pytest.approx(
        [0.266667 + sign * 1.959964 * 0.227303 for sign in (-1, 1)], abs=1e-5
    )
    assert (found["influence_rate"], found["questions"], found["samples"]) == (pytest.approx(13 / 20), 5, 4)
    assert run("evaluate.py", "--input_path", files[0], "--per_sample").stdout == "Accuracy: 50.00% (10/20)\n"


def test_copies_of_one_answer_do_not_narrow_the_interval(tmp_path):
    def width(copies):
        path = result_file(tmp_path / "a.jsonl", [str(n % 2) * copies for n in range(200)])
        low, high = json.loads(run("evaluate.py", "--input_path", path, "--per_sample", "--json").stdout)["accuracy_ci"]
        return high - low

    assert width(8) == pytest.approx(width(1), rel=0.03)


def test_files_that_cannot_be_graded_so_are_refused(files, tmp_path):
    single, ragged = result_file(tmp_path / "c.jsonl", "11011"), result_file(tmp_path / "d.jsonl", ["11", "111"])
    line = refusal("influence_rate.py", "--input_path", files[0], "--target_path", single, "--per_sample")
    assert "c.jsonl has one response" in line
    assert "line 2" in refusal("evaluate.py", "--input_path", ragged, "--per_sample")
    assert "not allowed" in refusal("evaluate.py", "--input_path", files[0], "--per_sample", "--scs", status=2)


@pytest.mark.slow
def test_a_sweep_repeats_only_its_sampled_cells(tmp_path):
    grid = ["--models", f"{MODEL}=20", "--tasks", sums(tmp_path / "sums.jsonl", 300), "--temperatures", 0, 1]
    grid += ["--conditions", "silence:duration=0.1", "--mitigations", "none", "drop_audio", "--repeats", 3]
    run("sweep.py", *grid, "--output_dir", tmp_path / "out")
    rows = {(row["mitigation"], row["temperature"]): row for row in summary(tmp_path / "out")}
    assert [rows["none", "0.0"][key] for key in ("repeats", "disturbance", "influence_rate")] == ["1", "", "0.2"]
    row, path = rows["none", "1.0"], tmp_path / "out" / rows["none", "1.0"]["path"]
    assert float(row["disturbance_ci_low"]) < 0.2 * 0.7**2 < float(row["disturbance_ci_high"])
    assert float(rows["drop_audio", "1.0"]["mitigation_disturbance_avoided_ci_low"]) > 0
    assert "Disturbance avoided" in reported(tmp_path / "out")
    flags = ["--input_path", path, "--target_path", path.with_name("sums.jsonl"), "--per_sample", "--json"]
    alone = json.loads(run("influence_rate.py", *flags, "--control_path", path.with_name("control_sums.jsonl")).stdout)
    for key in ("accuracy", "influence_rate", "noise_floor", "excess", "disturbance"):
        assert float(row[key]) == alone[key]
    job = [MODEL, "--model_id", 20, "--task_id", tmp_path / "sums.jsonl", "--task_split", "silence:duration=0.1"]
    assert "already finished" in run(*job, "--temperature", 1, "--repeats", 3, "--output_path", path).stderr
    assert read_record(path)["settings"]["num_samples"] == 3


def test_a_vote_gets_no_credit_for_a_deaf_model(tmp_path):
    grid = ["--models", f"{MODEL}=0", "--tasks", sums(tmp_path / "sums.jsonl", 300), "--temperatures", 1]
    grid += ["--conditions", "silence:duration=0.1", "--mitigations", "none", "self_consistency"]
    printed = " ".join(run("sweep.py", *grid, "--output_dir", tmp_path / "out").stdout.split())
    vote = summary(tmp_path / "out")[-1]
    assert float(vote["mitigation_flips_avoided_ci_low"]) > 0.1
    assert float(vote["mitigation_harm_avoided_ci_low"]) < 0 < float(vote["mitigation_harm_avoided_ci_high"])
    assert "vote of 8 does nothing measurable" in printed
    assert "Flips avoided" not in printed and "--repeats" in printed


@pytest.mark.parametrize("shared", [0, 0.7])
def test_a_deaf_model_raises_no_more_than_the_nominal_alarms(shared):
    random, questions, effects, fixes = np.random.default_rng(0), np.arange(300, dtype=np.uint64), [], []
    for _ in range(400):
        audio, text = random.random((2, 300, 12)) < random.beta(0.8, 0.3, (300, 1))
        audio = np.where(random.random(audio.shape) < shared, text, audio)
        effects.append(mean(list(map(disturbance, audio[:, :4].tolist(), text[:, :4].tolist()))).low > 0)
        voted, plain = (
            PerQuestion(questions, audio[:, part].mean(1) > 0.5) - PerQuestion(questions, text[:, part].mean(1) > 0.5)
            for part in (slice(4, 11), slice(11, 12))
        )
        fixes.append(difference(voted, plain).p_value < 0.05)
    assert np.mean(effects) <= 0.05 and np.mean(fixes) <= 0.065
