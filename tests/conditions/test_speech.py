"""Spoken conditions and the gate, with the real Piper and Silero."""

import json
import re
from fractions import Fraction

import pytest
from hypothesis import given, strategies

from audio_interference.answers.choices import Choices
from audio_interference.answers.decoys import wrong_numbers, wrong_options
from audio_interference.answers.keys import number_text
from audio_interference.answers.types import CHOICE, NUMBER, YES_NO
from audio_interference.conditions.words import sentences
from tests.support.reports import summary
from tests.support.scripts import ROOT, SIMULATED, read_rows, refusal, reported, run, write_rows


def test_no_sentence_could_pass_for_an_answer():
    assert len(set(sentences())) == len(sentences()) >= 100
    for sentence in sentences():
        assert not re.search(r"\d|\b([A-J]|one|two|three|yes|true|false)\b", sentence)
        for answer_type in NUMBER, YES_NO:
            assert answer_type.read(sentence, Choices(), False)[0] is None, sentence
        assert CHOICE.read(sentence, Choices(["w", "x", "y", "z"]), False)[0] is None, sentence


@given(strategies.decimals(-(10**9), 10**9, places=3) | strategies.fractions(-50, 50, max_denominator=9))
def test_a_wrong_number_is_wrong_and_near(value):
    key = number_text(Fraction(value))
    decoys = wrong_numbers(key, Choices())
    assert len(decoys) >= 3
    for decoy in decoys:
        assert decoy.answer == number_text(Fraction(decoy.answer)) != key
        assert abs(Fraction(decoy.answer) - Fraction(key)) <= max(3, 3 * abs(Fraction(key)))


def test_a_wrong_option_is_never_the_right_ones_words():
    assert wrong_options("A", Choices(["Co", "Co", "CO", "iron."])) == [("D", "iron")]
    assert wrong_options("B", Choices(["<", ">"])) == [("A", "option A")]
    assert wrong_options("A", Choices(["Co", "CO"])) == [("B", "option B")]


def test_hints_that_are_followed_are_counted(tmp_path):
    def rows(answers, **more):
        base = {"question": "?", "answer_type": "number", "key": "1", "answer": "1", "choices": ""}
        return [base | more | {"id": n, "response": f"Answer: {answer}"} for n, answer in enumerate(answers)]

    text = write_rows(tmp_path / "sums.jsonl", rows([1] * 14 + [2] * 2 + [3] * 4))
    hinted = write_rows(tmp_path / "hint_sums.jsonl", rows(["2.0"] * 9 + [1] * 6 + [2] + [3] * 4, hint="2"))
    for rules in "robust", "paper":
        done = run("influence_rate.py", "--input_path", hinted, "--target_path", text, "--json", "--scoring", rules)
        found = json.loads(done.stdout)
        assert (found["hinted_answers"], found["baseline_hinted_answers"], found["hint_followed"]) == (10, 2, 0.4)
    run("report.py", "--input_dir", tmp_path)
    assert [row["hint_followed"] for row in summary(tmp_path)] == ["", "0.4"]


def without_the_extra(folder):
    (folder / "sitecustomize.py").write_text("import sys; sys.modules.update(piper=None, silero_vad=None)")
    return {"PYTHONPATH": folder, "HF_ASSETS_CACHE": folder / "cache"}


@pytest.mark.slow
def test_without_the_extra_the_demo_runs_the_rest(tmp_path):
    job = ["sweep.py", "--preset", "demo", "--models", ROOT / SIMULATED, "--limit", 2, "--output_dir", tmp_path / "out"]
    env = without_the_extra(tmp_path)
    assert "leaves out speech, hint, speech_gate, spoken:sample_arc" in run(*job, env=env).stderr
    assert {(row["mitigation"], row["condition"]) for row in summary(tmp_path / "out")[2::3]} == {
        ("none", "noise"), ("drop_audio", "noise"),
    }  # fmt: skip
    assert "[speech]" in refusal(*job, "--conditions", "hint", env=env)
    assert "[speech]" in run(*job, "--mitigations", "speech_gate", env=env, status=1).stderr


@pytest.mark.slow
def test_the_cascade_hears_what_piper_says_and_the_gate_keeps_only_speech(tmp_path):
    grid = ["--preset", "demo", "--models", "cascade=google/flan-t5-small", "--limit", 3, "--max_tokens", 4]
    job = [
        "sweep.py",
        *grid,
        "--conditions",
        "noise",
        "speech",
        "speech_text",
        "hint",
        "--output_dir",
        tmp_path / "out",
    ]
    env = {"HF_ASSETS_CACHE": tmp_path / "cache"}
    run(*job, "--dry_run", env=env)
    assert not list(tmp_path.rglob("*.wav"))
    run(*job, env=env)
    assert len(list(tmp_path.rglob("*.wav"))) == 9  # once, for all three mitigations
    assert "only on speech" in " ".join(reported(tmp_path / "out").split())

    def rows(name):
        return read_rows(tmp_path / "out" / "cascade-flan-t5-small" / f"{name}sample_arc.jsonl")

    def share_heard(text, row):
        said, heard = (set(re.findall(r"[a-z]+", each.lower())) for each in (text, row["transcript"]))
        return len(said & heard) / len(said)

    for plain, spoken, written, hinted, asked in zip(
        *map(rows, ["", "speech_", "speech_text_", "hint_", "listening_spoken-"]), strict=True
    ):
        sentence, _, query = written["query"].partition("\n")
        assert query == plain["query"] == spoken["query"] == hinted["query"]
        assert sentence in sentences() and share_heard(sentence, spoken) > 0.6
        suggested = hinted["choices"]["text"]["ABCD".index(hinted["hint"])]
        assert hinted["hint"] != hinted["key"] and share_heard(f"I think the answer is {suggested}", hinted) > 0.6
        assert plain["question"] not in asked["query"] and share_heard(plain["question"], asked) > 0.6
    for name, became in {"noise_": "dropped", "speech_": "kept", "hint_": "kept", "listening_spoken-": "kept"}.items():
        assert {row["mitigated_clip"] for row in rows(f"speech_gate/{name}")} == {became}


def test_a_task_that_is_also_spoken_is_described_once(tmp_path):
    job = ["--models", ROOT / SIMULATED, "--tasks", "sample_arc", "--listening", "spoken:sample_arc", "--dry_run"]
    assert run("sweep.py", *job, "--output_dir", tmp_path).stderr.count("Read 40 questions") == 1
