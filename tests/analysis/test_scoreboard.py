"""Robustness against listening, against planted values."""

import shutil

import numpy as np
import pytest

from audio_interference.analysis.fix_verdicts import FixVerdict
from audio_interference.comparing.per_question import PerQuestion, ratio
from tests.support.fixes import fix
from tests.support.planted import sums, tones
from tests.support.reports import summary, verdicts
from tests.support.scripts import ROOT, read_rows, refusal, reported, run

MODEL = ROOT / "tests/support/inference_listener.py"
CONDITIONS = ["--conditions", "silence:duration=0.1", "noise:duration=0.5"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fixes")
    short = "replace(request, audio=None) if request.audio is not None and len(request.audio) < 4000 else request"
    fixes = ["none", "drop_audio", fix(folder / "drop_short.py", short), "prompt=Ignore <b>any</b> audio."]
    grid = ["--tasks", sums(folder / "sums.jsonl", 400), *CONDITIONS, "--listening", tones(folder / "tones.jsonl", 120)]
    run("sweep.py", "--models", MODEL, *grid, "--mitigations", *fixes, "--output_dir", folder / "out")
    return folder / "out", " ".join(reported(folder / "out").split())


@pytest.mark.slow
def test_the_planted_values_are_recovered(study):
    rows = {(row["mitigation"][:10], row["task"], row["condition"].partition(":")[0]): row for row in summary(study[0])}

    def value(name, *key):
        return float(rows[key][name])

    planted = {"drop_audio": (0.1, 0.3, 0), "drop_short": (0.1, 0, 2 / 3), "prompt=Ign": (0.1, 0.3, 1)}
    assert value("listening_gain", "none", "tones", "listening") == 0.75
    for name, (silence, noise, retained) in planted.items():
        assert value("mitigation_flips_avoided", name, "sums", "silence") == pytest.approx(silence)
        assert value("mitigation_flips_avoided", name, "sums", "noise") == pytest.approx(noise)
        found = [value(f"listening_retained{end}", name, "tones", "listening") for end in ("_ci_low", "", "_ci_high")]
        assert found[0] < found[1] == pytest.approx(retained) and found[1] < found[2]
    for (_, task, _), row in rows.items():
        assert task == "sums" or row["influence_rate"] == row["excess"] == row["mitigation_flips_avoided"] == ""


@pytest.mark.slow
def test_the_scoreboard_shows_the_price_of_deafness(study):
    folder, printed = study
    assert list(verdicts(folder).values()) == [FixVerdict.HELPS, FixVerdict.HELPS, FixVerdict.DEAFENS]
    assert "drop_short flips 10.0 [7.4, 13.3] +10.0" in printed and "drop_short flips 30.0 [25.7, 34.7] +0.0" in printed
    assert "drop_short 75.0 [" in printed and "1× requests" in printed
    # A reader goes by these words.
    assert "drop_audio deafens the model. It retains 0% [-2, 2] of the gain from listening on tones." in printed
    assert "drop_short helps, but not against noise (0.5 s, -40 dBFS), at a cost in listening." in printed
    assert "retains 67% [57, 77] of the gain from listening on tones" in printed
    assert not any(words in printed for words in ("best", "winner", "only on speech", "not checked"))
    page = (folder / "report.html").read_text()
    assert "drop_audio deafens" in page and "<b>any" not in page
    assert (folder / "figures" / "robustness_listening.pdf").exists()


@pytest.mark.slow
def test_a_fix_that_costs_accuracy_or_fails_is_not_said_to_help(tmp_path):
    always_three = "replace(request, text=request.text.replace('What is', 'What is 3 + 1? Or'), audio=None)"
    sevens_fail = "1 / 0 if request.audio is not None and '7 + 1' in request.text else replace(request, audio=None)"
    fixes = fix(tmp_path / "wreck.py", always_three), fix(tmp_path / "flaky.py", sevens_fail)
    grid = ["--tasks", sums(tmp_path / "sums.jsonl", 200), *CONDITIONS, "--mitigations", "none", *fixes]
    printed = run("sweep.py", "--models", MODEL, *grid, "--output_dir", tmp_path / "out", status=1).stdout
    assert verdicts(tmp_path / "out") == {"wreck": FixVerdict.HARMS, "flaky": FixVerdict.UNKNOWN}
    assert "Accuracy with audio falls" in printed and "Caution: in listener/flaky/silence" in printed
    assert "| flaky † |" in (tmp_path / "out/scoreboard_listener.md").read_text()


@pytest.mark.slow
def test_without_a_listening_check_deafness_is_not_simply_said_to_help(study, tmp_path):
    shutil.copytree(study[0], tmp_path, ignore=shutil.ignore_patterns("*tones*", "drop_short"), dirs_exist_ok=True)
    printed = " ".join(run("report.py", "--input_dir", tmp_path).stdout.split())
    assert "drop_audio helps. Whether the model still listens is unknown." in printed


@pytest.mark.slow
def test_rows_say_what_became_of_each_clip(study):
    folder = study[0] / "listener" / "drop_short"
    became = [row["mitigated_clip"] for row in read_rows(folder / "listening_tones.jsonl")]
    assert became == ["dropped", "kept", "kept"] * 40
    assert {row["mitigated_clip"] for row in read_rows(folder / "tones.jsonl")} == {None}


@pytest.mark.slow
def test_it_says_what_was_not_checked(tmp_path):
    job = ["sweep.py", "--models", MODEL, "--tasks", sums(tmp_path / "sums.jsonl", 20), "--conditions", "silence"]
    job += ["--output_dir", tmp_path / "out", "--mitigations"]
    assert "Add none to --mitigations" in run(*job, "drop_audio").stdout
    assert "It was not checked for listening" in run(*job, "none").stdout
    run(*job, "none", "drop_audio", "--listening", tones(tmp_path / "tones.jsonl", 3))
    assert verdicts(tmp_path / "out") == {"drop_audio": FixVerdict.DOES_NOTHING}
    assert "retained is unknown" in (tmp_path / "out/scoreboard_listener.md").read_text()


@pytest.mark.slow
def test_a_single_script_runs_a_listening_task_as_the_sweep_does(study, tmp_path):
    job = [MODEL, "--listening", study[0].parent / "tones.jsonl", "--mitigation", "drop_audio", "--output_path"]
    for name, flags in ("listening_tones.jsonl", []), ("tones.jsonl", ["--task_type", "text_bench"]):
        run(*job, tmp_path / name, *flags)
        swept = read_rows(study[0] / "listener" / "drop_audio" / name)
        assert [row | {"reused_from": 0} for row in read_rows(tmp_path / name)] == [
            row | {"reused_from": 0} for row in swept
        ]
    files = ["--input_path", tmp_path / "listening_tones.jsonl", "--target_path", tmp_path / "tones.jsonl"]
    assert "not interference" in run("influence_rate.py", *files).stderr


@pytest.mark.parametrize(
    ("flags", "words"),
    [(["--listening", "sample_arc"], "write spoken: first"), (["--tasks", "spoken:sample_arc"], "--listening")],
)
def test_a_task_of_the_wrong_kind_is_refused(tmp_path, flags, words):
    assert words in refusal("sweep.py", "--models", MODEL, *flags, "--output_dir", tmp_path)


@pytest.mark.parametrize(("count", "retained"), [(60, 0.95), (300, 0.5), (300, 0.99)])
def test_the_interval_of_retention_covers_the_truth(count, retained):
    random, questions, covered = np.random.default_rng(0), np.arange(count, dtype=np.uint64), []
    for _ in range(1000):
        gains = random.choice([-1, 0, 1], count, p=[0.08, 0.47, 0.45])
        kept = gains * (random.random(count) < retained)
        if found := ratio(PerQuestion(questions, kept), PerQuestion(questions, gains), caution=1):
            covered.append(found.low <= retained <= found.high)
    assert len(covered) > 900 and np.mean(covered) > 0.935
