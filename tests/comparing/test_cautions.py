"""Missing answers and failed questions are never passed off as a result."""

import json
import math

import pytest

from tests.support.reports import summary
from tests.support.scripts import SIMULATED, read_rows, refusal, run, write_rows


def rows(unanswered=0, failed=()):
    return [
        {"id": n, "query": f"{n}?", "subject": "ab"[n // 50], "answer": "#### 1"}
        | {"response": "Hm." if n < unanswered else "Answer: 1", "error": "too long" if n in failed else None}
        for n in range(100)
    ]


def cautions(script, *flags):
    done = run(script, *flags, "--json")
    found = json.loads(done.stdout)["cautions"]
    assert [line for line in done.stderr.splitlines() if line.startswith("warning")] == [f"warning: {x}" for x in found]
    return " ".join(found)


@pytest.mark.parametrize(("unanswered", "words"), [(5, ""), (6, "6 of the 100 responses (6.0%)"), (100, "none of")])
def test_over_a_twentieth_unanswered(tmp_path, unanswered, words):
    path, whole = write_rows(tmp_path / "a", rows(unanswered)), write_rows(tmp_path / "b", rows())
    found = cautions("evaluate.py", "--input_path", path)
    assert words in found and bool(found) == bool(words)
    for flag, side in ("--input_path", "run"), ("--target_path", "baseline"), ("--control_path", "control"):
        paths = {"--input_path": whole, "--target_path": whole, flag: path}
        found = cautions("influence_rate.py", *(f"{name}={value}" for name, value in paths.items()))
        assert (f"the {side}'s 100 responses" in found) == bool(words)
    assert f"† no answer: {min(50, unanswered)}" in run("evaluate.py", "--input_path", path, "--by", "subject").stderr


@pytest.mark.parametrize(
    ("in_run", "in_baseline", "words"),
    [
        (range(10), (), "10 of 100 questions failed only in the run with audio"),
        ((), (3,), "baseline and are left out. With them, the influence rate could be anywhere from 0.0% to 1.0%"),
        (range(20), (50,), "20 of 100 questions failed only in the run with audio"),
        ((1, 2), (2, 3), "3 of 100 questions have an `error`"),
    ],
)
def test_failures_on_one_side(tmp_path, in_run, in_baseline, words):
    audio, text = write_rows(tmp_path / "a", rows(failed=in_run)), write_rows(tmp_path / "b", rows(failed=in_baseline))
    assert words in cautions("influence_rate.py", "--input_path", audio, "--target_path", text)


def test_every_table_of_the_report_has_them(tmp_path):
    for name, content in {"": rows(), "noise_": rows(100), "silence_": rows(failed=range(30)), "fsd_": rows()}.items():
        write_rows(tmp_path / f"{name}gsm8k.jsonl", content)
    done = run("report.py", "--input_dir", tmp_path)
    tables = [(tmp_path / name).read_text() for name in ("summary.csv", "summary.md", "summary.tex", "report.html")]
    for text in done.stdout, done.stderr, *tables:
        assert "100 responses has an answer" in text and "failed only in the run with audio" in text
    assert {row["condition"] for row in summary(tmp_path) if row["cautions"]} == {"noise", "silence"}
    assert "noise †" in done.stdout and "fsd †" not in done.stdout
    assert tables[-1].count("<small>no answers †</small>") == 1
    findings = done.stdout.partition("\n1. ")[2].partition("\n\n")[0]
    assert findings.startswith("Too many answers are missing") and "100.0%" not in findings


CALM = "First the sum. The answer is 1.\n\nNext the other reading of the sum"


@pytest.mark.parametrize("recorded", [True, False])
@pytest.mark.parametrize("others", ["Sums.</think>Answer: 1", "Answer: 1"])
def test_a_cut_response_is_not_read_by_the_other_rows(tmp_path, recorded, others):
    content = [{"response": CALM, "finish_reason": "length"}, *[{"response": others, "finish_reason": "stop"}] * 3]
    content = [{"answer": "#### 1", **(row if recorded else {"response": row["response"]})} for row in content]
    done = run("evaluate.py", "--input_path", write_rows(tmp_path / "rows", content), "--json")
    assert json.loads(done.stdout)["unanswered"] == 0


def test_nan_from_pandas_is_an_empty_cell(out):
    job = [SIMULATED, "--task_id", "sample_gsm8k", "--output_path", out]
    run(*job)
    expected = run("evaluate.py", "--input_path", out, "--json").stdout
    write_rows(out, [row | dict.fromkeys(["error", "subject", "choices"], math.nan) for row in read_rows(out)])
    assert run("evaluate.py", "--input_path", out, "--json").stdout == expected
    assert "already finished" in run(*job).stderr


@pytest.mark.parametrize("script", [[SIMULATED, "--task_id", "sample_arc"], ["sweep.py", "--preset", "mitigation"]])
def test_samples_have_a_limit(script):
    assert "from 1 to 1024" in refusal(*script, "--num_samples", 10**9, status=2)


@pytest.mark.parametrize(
    ("control", "words"), [(rows(failed=range(90)), "90 of 100"), (rows(100), "Nothing can be said")]
)
def test_a_control_that_failed(tmp_path, control, words):
    for name, content in {"": rows(), "noise_": rows(), "control_": control}.items():
        write_rows(tmp_path / f"{name}gsm8k.jsonl", content)
    assert " † " in run("report.py", "--input_dir", tmp_path).stdout
    assert words in (tmp_path / "report.html").read_text()
