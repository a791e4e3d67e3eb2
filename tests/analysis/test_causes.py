"""The view "Why", against planted causes."""

import random
import shutil

import numpy as np
import pytest
import soundfile
from scipy import stats

from audio_interference.analysis.causes import Clip, NearTies, Responses, SameQuestions
from audio_interference.analysis.folder_analysis import analyse_folder
from audio_interference.scoring.statistics import hypergeometric_tail
from tests.support.planted import sums
from tests.support.scripts import ROOT, read_rows, reported, run, write_rows

pytestmark = pytest.mark.slow

MODEL = ROOT / "tests/support/inference_causes.py"
CAUSES = ["fragile", "clip", "cut", "wordy", "none"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("causes")
    (folder / "sounds").mkdir()
    for n in range(10):
        soundfile.write(folder / f"sounds/{n}.wav", np.random.default_rng(n).normal(0, 0.01, 3330 + n), 16000)
    grid = ["--models", *(f"{MODEL}={cause}" for cause in CAUSES), "--labels", *CAUSES]
    grid += ["--tasks", sums(folder / "sums.jsonl", 200), "--output_dir", folder / "out", "--conditions"]
    run("sweep.py", *grid, "noise:duration=0.1", "tone:duration=0.1", f"clips:path={folder}/sounds")
    return folder / "out"


def test_each_planted_cause_is_found_and_no_other(study):
    shown = {causes.runs[0].source.model: causes.shown for causes in analyse_folder(study).causes}
    kinds = {model: [type(each) for each in found] for model, found in shown.items()}
    assert kinds == {"fragile": [SameQuestions], "clip": [Clip], "cut": [Responses], "wordy": [Responses], "none": []}
    (fragile,), (clip,), (cut,), (wordy,), _ = shown.values()
    assert fragile.questions <= 20 < fragile.by_chance
    assert (clip.name, clip.flips) == ("3.wav", clip.uses)
    assert (cut.feature, wordy.feature, wordy.change[:2]) == ("cut", "length", (9, 26))
    printed = " ".join(reported(study).split())
    assert all(words in printed for words in ("The same ones flip", "“3.wav”", "more responses are cut", "No pattern"))


def test_without_a_cause_at_most_one_report_in_twenty_claims_any(study, tmp_path):
    """Right answers flip more often than wrong ones, and runs without audio differ too. Neither is a cause."""
    shutil.copytree(study / "none", tmp_path, dirs_exist_ok=True)
    files, claims, draw = {path: read_rows(path) for path in tmp_path.glob("*.jsonl")}, 0, random.Random(0)
    for _ in range(reports := 120):
        for path, rows in files.items():
            for number, row in enumerate(rows):
                is_right = number % 4 != 3
                is_right ^= draw.random() < ((0.15 if is_right else 0.02) if row["clip"] else 0.01)
                row["response"] = f"{' ' * draw.randrange(9)}Answer: {'A' if is_right else 'B'}"
            write_rows(path, rows)
        claims += bool(analyse_folder(tmp_path).causes[0].shown)
    assert claims <= 0.05 * reports


def test_near_ties_are_found_where_a_run_has_probabilities(tmp_path):
    job = ["--models", ROOT / "tests/support/inference_leaning.py", "--tasks", sums(tmp_path / "sums.jsonl", 200)]
    run("sweep.py", *job, "--direct", "--conditions", "noise:duration=0.1", "--output_dir", tmp_path / "out")
    (causes,) = analyse_folder(tmp_path / "out").causes
    (found,) = causes.shown
    assert isinstance(found, NearTies) and found.closest == found.flipped == 50
    assert found.margins[0] == pytest.approx(np.log(0.55 / 0.45))


@pytest.mark.parametrize("counts", [(0, 5, 5, 9), (3, 10, 20, 200), (9, 9, 9, 10), (40, 300, 900, 14042)])
def test_the_tail_is_scipys(counts):
    found, drawn, marked, total = counts
    assert hypergeometric_tail(*counts) == pytest.approx(stats.hypergeom.sf(found - 1, total, marked, drawn))
