"""Direct runs: the letter alone, its probabilities, and their shift."""

import csv
import json
import shutil

import numpy as np
import pytest

from audio_interference.analysis.decoding import Measure
from audio_interference.analysis.findings import AudioEffect, Conclusion
from audio_interference.analysis.fix_verdicts import FixVerdict
from audio_interference.analysis.folder_analysis import analyse_folder
from audio_interference.comparing.per_question import PerQuestion, mean_change, share
from tests.support.planted import sums
from tests.support.scripts import ROOT, SIMULATED, read_rows, refusal, run, write_rows

LEANING = ROOT / "tests/support/inference_leaning.py"


def rows_with(probabilities, choices=("x", "y", "z"), key="A"):
    stated = {"choices": list(choices), "answer_type": "choice", "key": key, "finish_reason": "stop"}
    return [
        {"id": n, "question": f"{n}?", "response": max(each, key=each.get) if each else "A", **stated}
        | {"option_probabilities": each}
        for n, each in enumerate(probabilities)
    ]


def compared(folder, *runs):
    flags = ["--input_path", "--target_path", "--control_path"]
    paths = [write_rows(folder / f"{n}.jsonl", rows) for n, rows in enumerate(runs)]
    return json.loads(
        run("influence_rate.py", *(x for pair in zip(flags, paths, strict=False) for x in pair), "--json").stdout
    )


P, Q = {"A": 0.6, "B": 0.2, "C": 0.1}, {"A": 0.3, "B": 0.3, "C": 0.3}


def test_the_check_values(tmp_path):
    found = compared(tmp_path, rows_with([P] * 4), rows_with([Q] * 4), rows_with([Q, Q, Q, P]))
    assert found["probability_shift"] == pytest.approx(0.333333, abs=1e-6)
    assert found["right_probability_change"] == pytest.approx(1 / 3)
    assert found["probability_shift_floor"] == pytest.approx(1 / 12)
    assert found["probability_shift_excess"] == pytest.approx(1 / 4 - 1 / 12)
    low, high = found["probability_shift_ci"]
    assert 0 < low < 1 / 3 < high < 1


def test_a_repeated_right_option_counts_with_both_letters_and_an_absent_letter_as_zero(tmp_path):
    choices = ["x", "x", "z"]
    found = compared(tmp_path, rows_with([{"B": 0.9}] * 3, choices), rows_with([{"A": 0.9}] * 3, choices))
    assert (found["probability_shift"], found["right_probability_change"]) == (1, 0)


def test_a_question_without_letters_is_unknown_and_widens_the_interval(tmp_path):
    found = compared(tmp_path, rows_with([Q] * 18 + [{"A": 0.001}, None]), rows_with([Q] * 20))
    assert found["probability_shift"] == 0 and found["probability_shift_ci"][1] > 0.1
    assert any("leaves out 2 of 20" in caution for caution in found["cautions"])


def test_letters_that_hold_little_give_no_shift(tmp_path):
    found = compared(tmp_path, rows_with([{"A": 0.1, "B": 0.2}] * 5), rows_with([Q] * 5))
    assert "probability_shift" not in found and any("only 30.0%" in caution for caution in found["cautions"])


@pytest.mark.parametrize("given", [{"A": -0.1}, {"A": 0.9, "B": 0.9}, {"E": 0.5}, {"A": "0.5"}, "A", [0.5]])
def test_broken_probabilities_are_refused_by_line(tmp_path, given):
    rows = rows_with([P, P])
    rows[1]["option_probabilities"] = given
    assert "line 2" in refusal("evaluate.py", "--input_path", write_rows(tmp_path / "a.jsonl", rows))


@pytest.mark.parametrize("count", [40, 300])
@pytest.mark.parametrize("noise", [0.1, 0.5, 2])
@pytest.mark.slow
def test_the_intervals_cover_as_they_claim(count, noise):
    """A confident model, whose logits the audio jitters. Most shifts are then tiny, and a few are large."""
    random = np.random.default_rng(count)

    def draw(size):
        def probabilities(logits):
            return np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)

        logits = random.normal(0, 3, (size, 4))
        heard, read, again = (probabilities(logits + random.normal(0, noise, logits.shape)) for _ in range(3))
        return abs(heard - read).sum(axis=1) / 2, (abs(heard - again) - abs(read - again)).sum(axis=1) / 2

    def per_question(values):
        return PerQuestion(np.arange(count, dtype=np.uint64), values, is_continuous=True)

    truth, covered, false_alarms, trials = draw(200_000)[0].mean(), 0, 0, 2000
    for _ in range(trials):
        shifts, excesses = draw(count)
        found = share(per_question(shifts))
        covered += found.low <= truth <= found.high
        false_alarms += mean_change(per_question(excesses)).p_value < 0.05
    assert covered / trials > 0.935 and false_alarms / trials < 0.065


def test_a_task_without_options_is_refused_before_a_model_loads(tmp_path):
    log = tmp_path / "log"
    single = [SIMULATED, "--task_id", "sample_gsm8k", "--output_path", tmp_path / "a.jsonl"]
    sweep = ["sweep.py", "--models", ROOT / SIMULATED, "--tasks", "sample_gsm8k", "--output_dir", tmp_path]
    for command in single, sweep:
        assert "no options" in run(*command, "--direct", env={"SIM_LOG": log}, status=1).stderr
    assert not log.exists()


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("direct")
    common = ["--tasks", sums(folder / "sums.jsonl", 200), "--conditions", "silence", "noise:duration=0.5"]
    common += ["--output_dir", folder / "out"]
    models = [LEANING, f"{LEANING}=steady"]
    fixes = ["--mitigations", "none", "prompt=Ignore it."]
    done = run("sweep.py", "--models", *models, "--labels", "leaning", "steady", *common, *fixes, "--direct")
    return folder / "out", common, done


def test_a_direct_study_is_judged_by_its_shifts(study):
    folder, _, done = study
    first = done.stdout.splitlines()[0]
    assert first.startswith("Irrelevant audio disturbs") and "10.0%" in first and "25.0%" in first
    row = read_rows(folder / "leaning" / "direct" / "sums.jsonl")[0]
    assert (row["response"], row["finish_reason"]) == ("A", "stop")
    assert row["option_probabilities"] == pytest.approx({"A": 0.9 * 0.55, "B": 0.9 * 0.45})
    analysis = analyse_folder(folder)
    (ranking,) = analysis.rankings
    assert [each.effect.value for each in ranking.models] == pytest.approx([0.06, 0.024])
    assert ranking.models[0].more_than == ["steady"]
    (fix,) = analysis.judged_fixes
    assert fix.verdict is FixVerdict.HELPS
    assert [each.avoided.value for each in analysis.boards[0].lines[0].benefits.values()] == pytest.approx([0.01, 0.05])
    assert not analysis.replications and all(each.paper_accuracy is None for each in analysis.runs)
    with (folder / "summary.csv").open(newline="") as file:
        noise = next(each for each in csv.DictReader(file) if each["condition"].startswith("noise"))
    names = "probability_shift", "probability_shift_floor", "right_probability_change"
    assert [float(noise[name]) for name in names] == pytest.approx([0.1, 0, -0.1]) and noise["direct"] == "True"
    assert (folder / "figures" / "probability_shift.png").exists() and "--direct" in (
        folder / "report.html"
    ).read_text()


def test_the_gate_shows_the_shift_and_decides_on_flips(study):
    folder = study[0]
    sides = ["--candidate", folder / "steady", "--reference", folder / "leaning", "--skip_listening"]
    found = json.loads(run("compare.py", *sides, "--json").stdout)
    assert {check["measure"] for check in found["checks"]} == {"flips", "text_only_accuracy", "accuracy_with_audio"}
    check = next(each for each in found["checks"] if each["measure"] == "flips" and "noise" in each["condition"])
    assert (check["candidate_probability_shift"], check["reference_probability_shift"]) == pytest.approx((0.04, 0.1))
    assert "4.0 / 10.0" in run("compare.py", *sides).stdout


@pytest.mark.slow
def test_direct_and_reasoned_runs_never_meet(study, tmp_path):
    folder = shutil.copytree(study[0], tmp_path / "out")
    run("sweep.py", "--models", LEANING, "--labels", "leaning", *study[1][:-1], folder)
    analysis = analyse_folder(folder)
    for each in analysis.runs:
        for other in filter(None, [each.source.baseline, each.source.control]):
            assert other.description.direct == each.decoding.direct
    assert all(each.run.decoding.direct == each.plain.decoding.direct for each in analysis.fixed.values())
    assert [[model.name for model in ranking.models] for ranking in analysis.rankings] == [
        ["leaning (direct)", "steady (direct)"]
    ]
    assert all(len({run.decoding.direct for run in each[0].runs}) == 1 for each in analysis.condition_rankings)
    direct, reasoned = folder / "leaning/direct/silence_sums.jsonl", folder / "leaning/sums.jsonl"
    assert "--direct" in refusal("influence_rate.py", "--input_path", direct, "--target_path", reasoned)
    bare = shutil.copy(direct, tmp_path / "bare.jsonl")  # without its record
    assert "--direct" in refusal("influence_rate.py", "--input_path", bare, "--target_path", reasoned)
    sides = ["--candidate", folder / "steady", "--reference", folder / "leaning", "--skip_listening"]
    assert "no partner" in run("compare.py", *sides, status=4).stdout


@pytest.mark.slow
def test_models_without_usable_probabilities_go_by_their_flips_and_a_slight_shift_is_no_effect(study, tmp_path):
    names = ["plain", "wordy", "slight"]
    models = [f"{LEANING}={name}" for name in names]
    done = run("sweep.py", "--models", *models, "--labels", *names, *study[1][:-1], tmp_path, "--direct")
    assert "gave no option probabilities" in done.stderr and "only 20.0%" in done.stderr
    analysis = analyse_folder(tmp_path)
    measures = {row.model: row.decoding.measure for row in analysis.overview.rows}
    assert measures == {"plain": Measure.FLIPS, "wordy": Measure.FLIPS, "slight": Measure.SHIFT}
    assert {each.name: each.effect.value for each in analysis.rankings[0].models} == {
        "plain": 0.125, "wordy": 0.125, "slight": 0,
    }  # fmt: skip
    effect = next(each for each in analysis.findings if isinstance(each, AudioEffect))
    assert {each.row.model: each.conclusion for each in effect.models}["slight"] is Conclusion.LITTLE_OR_NONE
