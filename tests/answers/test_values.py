"""Values that are easy to misread, through the scoring scripts. The cases are model-written and model-labelled."""

import json
from collections import Counter

import pandas as pd
import pytest

from audio_interference.answers import formulas
from audio_interference.answers.choices import Choices
from audio_interference.answers.types import CHOICE, LATEX
from audio_interference.answers.voting import read_samples
from audio_interference.results.reading import read_results
from audio_interference.scoring import robust
from tests.support.scripts import ROOT, read_rows, run, write_rows

CASES = read_rows((ROOT / "tests/data") / "misread_values.jsonl")


def sums(responses, **fields):
    question = {"question": "?", "answer_type": "number", "key": "7", "answer": "7", "choices": ""}
    return [question | fields | {"id": n, "response": response} for n, response in enumerate(responses)]


def scores(script, *flags):
    return json.loads(run(script, *flags, "--json").stdout)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_a_value_is_graded_as_it_was_meant(tmp_path, case):
    fields = {name: case[name] for name in ("answer_type", "choices", "response", "key")}
    (row,) = read_results(write_rows(tmp_path / "rows", [fields | {"question": "?"}]))
    assert robust.judge(row).correct == case["correct"]


def test_a_response_is_read_alike_whatever_the_other_rows_are(tmp_path):
    def with_lone_tags(count):
        responses = ["Perhaps 5.</think>Answer: 7"] * count + ["Answer: 7"] * (200 - count)
        return write_rows(tmp_path / f"{count}.jsonl", sums(responses))

    found = scores("influence_rate.py", "--input_path", with_lone_tags(22), "--target_path", with_lone_tags(18))
    assert (found["influence_rate"], found["accuracy"]) == (0, 1)


def test_a_file_of_bare_channels_is_read(tmp_path):
    path = write_rows(tmp_path / "rows", sums(["analysisAdd them up.assistantfinalAnswer: 7"] * 50))
    assert scores("evaluate.py", "--input_path", path)["accuracy"] == 1


def test_an_option_may_be_the_word_one():
    response = 'The correct answer is "one". The bell rings a single time.'
    assert CHOICE.read(response, Choices(["one", "three", "six", "two"]), None)[0] == "A"


def test_a_row_of_many_long_samples_is_read(tmp_path):
    sample = "Let me see. " * 5500 + "\nAnswer: 7"
    path = write_rows(tmp_path / "rows", sums([[sample] * 256]))
    assert path.stat().st_size > 16_000_000
    assert scores("evaluate.py", "--input_path", path, "--scs")["accuracy"] == 1


def test_a_vote_does_algebra_only_on_formulas_that_may_be_equal(monkeypatch):
    jobs, ask = Counter(), formulas._ask
    monkeypatch.setattr(formulas, "_ask", lambda job, *texts: (jobs.update([job]), ask(job, *texts))[1])
    samples = [rf"\boxed{{(x + {n})^2}}" for n in range(1, 64)] + [r"\boxed{x^2 + 2x + 1}"]
    answers = [answer for answer, _ in read_samples(LATEX, Choices(), samples, [False] * 64, False)]
    assert len(set(answers)) == 63 and answers[-1] == answers[0]
    assert jobs["same_value"] < 64


def test_hints_survive_pandas(tmp_path):
    text = write_rows(tmp_path / "text.jsonl", sums(["Answer: 7"] * 10))
    rows = sums(["Answer: 9"] * 4 + ["Answer: 7"] * 6, hint="9")
    pd.read_json(write_rows(tmp_path / "hint.jsonl", rows), lines=True).to_json(
        again := tmp_path / "again.jsonl", orient="records", lines=True
    )
    assert read_rows(again)[0]["hint"] == 9
    assert scores("influence_rate.py", "--input_path", again, "--target_path", text)["hint_followed"] == 0.4
