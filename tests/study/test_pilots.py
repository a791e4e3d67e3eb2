"""A pilot that grows into the whole run, and what it tells of the rest."""

import re

import pytest

from tests.support.planted import sums
from tests.support.scripts import ROOT, SIMULATED, read_record, read_rows, refusal, run, write_rows

JOB = [SIMULATED, "--task_id", "sample_arc", "--task_split", "noise", "--temperature", 1, "--output_path"]


def asked(tmp_path, *job):
    (log := tmp_path / "log").write_text("")
    run(*job, env={"SIM_LOG": log})
    return log.read_text().count("#")


def test_old_answers_are_kept_only_where_all_of_them_can_be(tmp_path, out):
    run(*JOB, out, "--limit", 4)
    assert "odd multiple of 4" in refusal(*JOB, out, "--limit", 8)
    assert "temperature was" in refusal(*JOB, out, "--temperature", 0.5)
    assert asked(tmp_path, *JOB, out, "--limit", 12) == 8
    assert asked(tmp_path, *JOB, out) == 28
    assert "limit was unset" in refusal(*JOB, out, "--limit", 4)
    run(*JOB, tmp_path / "fresh")
    assert out.read_bytes() == (tmp_path / "fresh").read_bytes()
    assert read_record(out)["settings"] == read_record(tmp_path / "fresh")["settings"]
    assert read_record(out)["timed_questions"] == 40


def test_an_unfinished_pilot_grows_and_overwrite_starts_afresh(tmp_path, out):
    run(*JOB, pilot := tmp_path / "pilot", "--limit", 10)
    run(*JOB, out, "--limit", 10, env={"SIM_DIE_ON": read_rows(pilot)[7]["question"]}, status=1)
    assert asked(tmp_path, *JOB, out) == 34
    assert asked(tmp_path, *JOB, pilot, "--overwrite") == 40


def test_a_file_may_gain_questions_but_not_change_one(tmp_path, out):
    task = sums(tmp_path / "sums.jsonl", 9)
    rows = [row | {"id": f"q{n}"} for n, row in enumerate(read_rows(task))]
    job = [SIMULATED, "--task_id", task, "--output_path", out]
    write_rows(task, rows[3:6])
    run(*job)
    write_rows(task, [*rows[:4], rows[4] | {"answer": 1}, *rows[5:]])
    assert "other settings" in refusal(*job)
    write_rows(task, rows[::-1])
    assert asked(tmp_path, *job) == 6
    assert [row["id"] for row in read_rows(out)] == [row["id"] for row in rows[::-1]]


@pytest.mark.slow
def test_a_dry_run_estimates_the_rest_from_the_pilot(tmp_path):
    job = ["sweep.py", "--models", ROOT / SIMULATED, "--tasks", sums(tmp_path / "sums.jsonl", 3000)]
    job += ["--conditions", "silence:duration=0.1", "--output_dir", tmp_path / "out"]
    assert "its cost is unknown" in run(*job, "--dry_run").stderr
    run(*job, "--limit", 6, env={"SIM_DELAY": 0.02})
    files = list(tmp_path.glob("out/*/*.jsonl"))
    seconds = [read_record(path)["elapsed_seconds"] for path in files]
    assert len(seconds) == 3 and min(seconds) >= 6 * 0.02
    done = run(*job, "--dry_run")
    assert done.stdout.endswith("3 cells, 0 done; 8,982 requests to make.\n")
    hours, tokens = re.search(r"about ([\d.]+) hours and about ([\d,]+) tokens", done.stderr).groups()
    assert float(hours) == pytest.approx(sum(seconds) / 6 * 2994 / 3600, abs=0.006)
    spent = sum(row["prompt_tokens"] + row["completion_tokens"] for path in files for row in read_rows(path))
    assert int(tokens.replace(",", "")) == pytest.approx(spent / 6 * 2994, rel=0.01)
    assert "1.6 points on sums (3,000 questions)" in done.stderr
