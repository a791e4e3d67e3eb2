"""The report's columns that compare runs with each other, against planted counts."""

import pytest
from scipy.stats import binomtest

from audio_interference.answers.prompts import FOCUS
from audio_interference.scoring.statistics import tango_interval
from tests.support.reports import summary
from tests.support.scripts import run, write_rows

TOTAL = 200
UNKNOWN = set(range(180, 200))
WRONG = {
    "": UNKNOWN,
    "control_": UNKNOWN | {0},
    "noise_": UNKNOWN | set(range(40)),
    "filler_": UNKNOWN | set(range(30, 45)),
    "prompt_": set(range(170, 200)),
    "prompt_noise_": set(range(170, 200)) | set(range(10)),
    "scs_": UNKNOWN,
    "scs_noise_": UNKNOWN | set(range(35, 60)),
}


def row(prefix, number):
    answer = f"Answer: {2 if number in WRONG[prefix] else 1}"
    return {
        "id": number,
        "query": f"{FOCUS if 'prompt' in prefix else ''}Question {number}?",
        "answer": "#### 1",
        "response": [answer, "Answer: 3", answer] if "scs" in prefix else answer,
        "prompt_tokens": 30 if "prompt" in prefix else 20,
        "completion_tokens": 60 if "scs" in prefix else 20,
    }


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    for turn, prefix in enumerate(WRONG):
        order = sorted(range(TOTAL), key=lambda number: (number + 31 * turn) % TOTAL)
        write_rows(folder / f"{prefix}gsm8k.jsonl", [row(prefix, number) for number in order])
    run("report.py", "--input_dir", folder)
    return {each["condition"]: each for each in summary(folder)}


def check(found, name, gains, losses):
    expected = [(gains - losses) / TOTAL, *tango_interval(gains, losses, TOTAL)]
    assert [float(found[name + end]) for end in ("", "_ci_low", "_ci_high")] == pytest.approx(expected)


def test_audio_against_the_filler(rows):
    # Against the control, only noise flips 1 to 29, and only the filler flips 0 and 40 to 44.
    check(rows["noise"], "beyond_filler", gains=29, losses=6)
    assert float(rows["noise"]["beyond_filler_p_value"]) == pytest.approx(binomtest(6, 35).pvalue)
    assert rows["filler"]["beyond_filler"] == rows["prompt_noise"]["beyond_filler"] == ""


@pytest.mark.parametrize(
    ("condition", "accuracy", "flips", "cost"),
    [("prompt_noise", (30, 10), (30, 0), "1.25"), ("scs_noise", (35, 20), (35, 20), "2.0")],
)
def test_a_mitigation_against_none(rows, condition, accuracy, flips, cost):
    check(rows[condition], "mitigation_accuracy_gain", *accuracy)
    check(rows[condition], "mitigation_flips_avoided", *flips)
    assert (rows[condition]["mitigation_cost"], rows[condition]["mitigation_against"]) == (cost, "noise_gsm8k.jsonl")


def test_the_accuracy_change_has_the_interval_of_every_other_difference(rows):
    check(rows["noise"], "accuracy_change", gains=0, losses=40)
    check(rows["noise"], "excess", gains=39, losses=1)
