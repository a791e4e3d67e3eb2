"""compare.py, labels and the ranking, on checkpoints with planted flip rates."""

import json
import re
import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from audio_interference.comparing.per_question import PerQuestion
from audio_interference.gating.checks import Check, Checked, Verdict, _on_task
from tests.support.planted import sums, tones
from tests.support.scripts import ROOT, read_rows, refusal, run, write_rows
from tests.test_mitigations import fix
from tests.test_sweep import summary

MODEL = ROOT / "tests/support/inference_checkpoint.py"
STEPS = {"step 900": "30", "step-1k": "20", "step-2k": "12", "step-3k": "6", "step-4k": "5"}
CONDITIONS = ["--conditions", "silence:duration=0.1"]


def sweep(folder, models, *flags):
    scripts = [f"{MODEL}={model}" for model in models.values()]
    return ["sweep.py", "--models", *scripts, "--labels", *models, *CONDITIONS, "--output_dir", folder, *flags]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkpoints")
    tasks = ["--tasks", sums(folder / "a.jsonl", 400), sums(folder / "b.jsonl", 200)]
    tasks += ["--listening", tones(folder / "tones.jsonl", 140)]
    done = run(*sweep(folder / "out", STEPS, *tasks))
    run(*sweep(folder / "other", {"deaf": "5-deaf", "mute": "5-mute"}, *tasks))
    return folder, done.stdout


def compare(candidate, reference, *flags, status):
    job = ["compare.py", "--candidate", candidate, "--reference", reference, *flags]
    found = json.loads(run(*job, "--json", status=status).stdout)
    return found, {check["measure"]: check for check in found["checks"]}, run(*job, status=status).stdout


@pytest.mark.slow
def test_five_checkpoints_keep_their_names_and_are_ranked(study):
    folder, printed = study
    assert list(dict.fromkeys(row["model"] for row in summary(folder / "out"))) == list(STEPS)
    ranking = printed[printed.index("Models, most disturbed first") :]
    lines = [" ".join(line.split()) for line in ranking.splitlines()]
    assert [line.partition(" [")[0] for line in lines[3:8]] == [
        f"{name} {rank} {flips}.0" for rank, (name, flips) in enumerate(STEPS.items(), 1)
    ]
    assert "step-3k; step-4k" in ranking and "step 900 is the most disturbed model" in printed
    assert (folder / "out" / "figures" / "models.pdf").exists()


@pytest.mark.slow
def test_the_ranking_does_not_praise_a_deaf_model(study, tmp_path):
    for model in "out/step-4k", "other/deaf":
        shutil.copytree(study[0] / model, tmp_path / model)
    printed = " ".join(run("report.py", "--input_dir", tmp_path).stdout.split())
    assert "Listening gain" in printed and "+75.0 [" in printed
    assert re.search(r"deaf \(not shown to listen\) no clear effect", printed)
    assert "step-4k (not shown" not in printed


@pytest.mark.slow
def test_a_better_checkpoint_passes_and_a_worse_one_does_not(study):
    old, new = study[0] / "out" / "step-1k", study[0] / "out" / "step-2k"
    found, checks, text = compare(new, old, status=0)
    assert (found["verdict"], found["problems"], found["cautions"]) == ("pass", [], [])
    flips = checks["flips"]
    assert [flips[key] for key in ("candidate", "reference", "difference")] == pytest.approx([0.12, 0.2, -0.08])
    assert [(task["task"], task["candidate_noise_floor"]) for task in flips["tasks"]] == [("a", 0), ("b", 0)]
    assert checks["listening_accuracy"]["candidate_listening_gain"] == 0.75
    assert "pooled" in text and text.splitlines()[-1].startswith("PASS")
    assert "worse by 8.0 points" in compare(old, new, status=3)[2]
    assert compare(old, new, "--margin", 15, status=0)[0]["margin"] == 0.15


@pytest.mark.slow
def test_an_undecided_gate_says_how_many_questions_would_settle_it(study):
    found, _, text = compare(study[0] / "out" / "step-3k", study[0] / "out" / "step-4k", "--margin", 2.5, status=4)
    assert found["questions_needed"] > 200 and "questions in each task would settle it" in text


@pytest.mark.parametrize(("name", "measure"), [("deaf", "listening_accuracy"), ("mute", "text_only_accuracy")])
@pytest.mark.slow
def test_a_model_without_flips_can_still_fail(study, name, measure):
    _, checks, _ = compare(study[0] / "other" / name, study[0] / "out" / "step-4k", status=3)
    assert (checks["flips"]["candidate"], checks[measure]["verdict"]) == (0, "worse")


@pytest.mark.slow
def test_two_mute_models_do_not_pass(study):
    assert "no answers at all" in compare(study[0] / "other/mute", study[0] / "other/mute", status=4)[2]


@pytest.mark.parametrize("fault", ["missing in both", "missing", "failed", "torn", "other clips"])
@pytest.mark.slow
def test_a_missing_or_failed_run_never_passes(study, tmp_path, fault):
    out = shutil.copytree(study[0] / "out", tmp_path / "out")
    path = out / "step-4k" / "silence-duration0.1_b.jsonl"
    rows = read_rows(path)
    path.unlink()
    if fault == "missing in both":
        (out / "step-1k" / path.name).unlink()
    elif fault == "missing":
        (out / "sweep.json").unlink()
    elif fault == "failed":
        write_rows(path, [rows[0] | {"error": "out of memory"}, *rows[1:]])
    elif fault == "torn":
        write_rows(path, rows[:100])
    else:
        write_rows(path, [row | {"clip_fingerprint": "other", "clip_samples": "other"} for row in rows])
    found, _, text = compare(out / "step-4k", out / "step-1k", status=4)
    assert path.name in found["problems"][0] and path.name in text


@pytest.mark.slow
def test_results_that_were_to_be_replaced_never_pass(tmp_path):
    (script := tmp_path / "inference_mine.py").write_text(working := MODEL.read_text())
    job = ["sweep.py", "--models", f"{script}=5", f"{MODEL}=20", "--labels", "new", "old", *CONDITIONS, "--overwrite"]
    job += ["--tasks", sums(tmp_path / "sums.jsonl", 200), "--output_dir", tmp_path / "out"]
    sides = tmp_path / "out/new", tmp_path / "out/old"
    run(*job)
    script.write_text(working.replace("    percent, *faults =", "    1 / 0\n    percent, *faults ="))
    assert "was to replace it" in run(*job, status=1).stderr
    assert "was to replace it" in compare(*sides, status=4)[2]
    for text, requests in (working, "0 requests"), (f"{working}\nMENDED = True\n", "600 requests"):
        script.write_text(text)
        assert f"; {requests}" in run(*job).stderr
        compare(*sides, status=0)


@pytest.mark.slow
def test_a_listening_task_that_tests_nothing_and_an_edited_fix_are_pointed_out(tmp_path):
    tasks = ["--tasks", sums(tmp_path / "sums.jsonl", 20), "--listening", tones(tmp_path / "tones.jsonl", 8)]
    for label, result in {"old": "request", "new": "replace(request, audio=None)"}.items():
        mitigations = ["--mitigations", "none", fix(tmp_path / "mine.py", result)]
        done = run(*sweep(tmp_path / "out", {label: f"5-deaf-{label}"}, *tasks, *mitigations))
    assert "the mitigation mine was edited during or between" in " ".join(done.stdout.split())
    cautions = " ".join(compare(tmp_path / "out/new", tmp_path / "out/old", status=4)[0]["cautions"])
    assert "do not clearly help the reference" in cautions and "the mitigation mine was edited" in cautions


@pytest.mark.slow
def test_what_is_not_one_models_folder_is_refused(study, tmp_path):
    job = ["compare.py", "--reference", study[0] / "out" / "step-1k", "--candidate"]
    assert "more than one model" in refusal(*job, study[0] / "out")
    assert "not a folder" in refusal(*job, tmp_path / "none")
    assert "no result files" in refusal(*job, tmp_path)
    assert "--margin" in refusal(*job, tmp_path, "--margin", "-1", status=2)


@pytest.mark.slow
def test_labels_never_put_two_models_in_one_folder(study, tmp_path):
    task = ["--tasks", study[0] / "b.jsonl", "--dry_run"]
    assert "another model" in refusal(*sweep(study[0] / "out", {"step-1k": "7"}, *task, "--overwrite"))
    assert (
        "3 done"
        in run("sweep.py", "--models", f"{MODEL}=30", *CONDITIONS, *task, "--output_dir", study[0] / "out").stdout
    )
    for labels, words in (["a"], "1 names for 2"), (["a", "A"], "twice"), (["a", "figures"], "another name"):
        assert words in refusal(*sweep(tmp_path, {"x": "1", "y": "2"}, *task, "--labels", *labels), status=2)
    cells = run(*sweep(tmp_path, {"../up": "1", "same": "1"}, *task)).stdout
    assert "6 cells" in cells and ".." not in cells


@pytest.mark.slow
def test_models_that_sample_need_repeats(tmp_path):
    job = sweep(tmp_path, {"old": "0", "new": "25"}, "--tasks", sums(tmp_path.with_name("sampled.jsonl"), 300))
    job += ["--temperatures", 1]
    printed = run(*job).stdout
    assert "cannot be ranked" in printed and "--repeats" in printed
    _, checks, text = compare(tmp_path / "new", tmp_path / "old", status=4)
    assert checks["disturbance"]["difference"] is None and "--repeats" in text and "Listening was not checked" in text
    assert "most disturbed first" in run(*job, "--repeats", 4).stdout
    _, checks, _ = compare(tmp_path / "new", tmp_path / "old", status=3)
    low, high = checks["disturbance"]["difference_ci"]
    assert low < 0.25 * 0.7**2 < high


def passes(tasks, measure):
    """Each task is the candidate's values and the reference's."""

    def stand_in(values):
        column = PerQuestion(np.arange(len(values), dtype=np.uint64), values)
        outcomes = SimpleNamespace(flipped=column, disturbance=column)
        return SimpleNamespace(outcomes=outcomes, comparison=True, is_void=False)

    class Both(list):
        reference = property(lambda self: self[1])

    on_tasks = [_on_task(Both(map(stand_in, task)), measure, 0.03) for task in tasks]
    return Check(measure, on_tasks, 0.03, None).verdict is Verdict.PASS


@pytest.mark.parametrize("measure", [Checked.FLIPS, Checked.DISTURBANCE])
@pytest.mark.parametrize(("sizes", "better"), [([200], 0), ([1172], 0.08), ([300, 600, 100], 0.02)])
def test_a_model_that_is_worse_by_the_margin_rarely_passes(measure, sizes, better):
    random, kind = np.random.default_rng(0), bool if measure is Checked.FLIPS else float

    def task(size):
        draws = random.random(size)
        return (draws < better + 0.03).astype(kind), (draws > 1 - better).astype(kind)

    assert np.mean([passes(map(task, sizes), measure) for _ in range(1500)]) <= 0.03
