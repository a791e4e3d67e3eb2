"""compare.py, labels and the ranking, on checkpoints with planted flip rates."""

import json
import re
import shutil
import subprocess
import zlib
from types import SimpleNamespace

import numpy as np
import pytest

from audio_interference.analysis.folder_analysis import analyse_folder
from audio_interference.analysis.ranking import Unranked
from audio_interference.comparing.per_question import PerQuestion
from audio_interference.gating.checks import Check, Checked, Verdict, _on_task
from audio_interference.gating.decision import Decision, decide
from audio_interference.gating.power import Hurdle, questions_to_clear
from audio_interference.reporting.release_check import as_markdown, as_text
from tests.support.fixes import fix
from tests.support.planted import sums, tones
from tests.support.reports import summary
from tests.support.scripts import ROOT, read_rows, refusal, reported, run, write_rows
from tests.support.stand_in_endpoint import reply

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
    run(*sweep(folder / "out", STEPS, *tasks))
    run(*sweep(folder / "other", {"deaf": "5-deaf", "mute": "5-mute"}, *tasks))
    return folder, reported(folder / "out")


def compare(candidate, reference, *flags, status):
    job = ["compare.py", "--candidate", candidate, "--reference", reference, *flags]
    found = json.loads(run(*job, "--json", status=status).stdout)
    return found, {check["measure"]: check for check in found["checks"]}, run(*job, status=status).stdout


@pytest.mark.slow
def test_five_checkpoints_keep_their_names_and_are_ranked(study):
    folder, printed = study
    assert list(dict.fromkeys(row["model"] for row in summary(folder / "out"))) == list(STEPS)
    (ranking,) = analyse_folder(folder / "out").rankings
    assert [(each.name, each.rank, round(100 * each.effect.value)) for each in ranking.models] == [
        (name, rank, int(flips)) for rank, (name, flips) in enumerate(STEPS.items(), 1)
    ]
    assert ranking.models[2].more_than == ["step-3k", "step-4k"] and ranking.models[3].more_than == []
    assert "step 900 is the most disturbed model" in printed and "step-3k; step-4k" in printed
    assert (folder / "out" / "figures" / "models.pdf").exists()


@pytest.mark.slow
def test_the_ranking_does_not_praise_a_deaf_model(study, tmp_path):
    for model in "out/step-4k", "other/deaf":
        shutil.copytree(study[0] / model, tmp_path / model.partition("/")[2])
    analysis = analyse_folder(tmp_path)
    assert {name: each.gain.value for name, each in analysis.listeners.items()} == {"deaf": 0, "step-4k": 0.75}
    ranks = {each.name: each.rank for each in analysis.rankings[0].models}
    assert ranks == {"step-4k": 1, "deaf (not shown to listen)": None}


def test_a_better_checkpoint_passes_and_a_worse_one_does_not(study):
    old, new = study[0] / "out" / "step-1k", study[0] / "out" / "step-2k"
    found, checks, text = compare(new, old, status=0)
    assert (found["verdict"], found["problems"], found["cautions"]) == ("pass", [], [])
    flips = checks["flips"]
    assert [flips[key] for key in ("candidate", "reference", "difference")] == pytest.approx([0.12, 0.2, -0.08])
    assert [(task["task"], task["candidate_noise_floor"]) for task in flips["tasks"]] == [("a", 0), ("b", 0)]
    assert checks["listening_accuracy"]["candidate_listening_gain"] == 0.75
    assert "pooled" in text and text.splitlines()[-1].startswith("PASS")
    assert compare(old, new, status=3)[1]["flips"]["difference"] == pytest.approx(0.08)
    assert compare(old, new, "--margin", 15, status=0)[0]["margin"] == 0.15


def test_an_undecided_gate_says_how_many_questions_would_settle_it(study):
    found, _, text = compare(study[0] / "out" / "step-3k", study[0] / "out" / "step-4k", "--margin", 2.5, status=4)
    assert found["questions_needed"] > 200 and re.search(r"\d questions in each task", text)


@pytest.mark.parametrize(("name", "measure"), [("deaf", "listening_accuracy"), ("mute", "text_only_accuracy")])
@pytest.mark.slow
def test_a_model_without_flips_can_still_fail(study, name, measure):
    _, checks, _ = compare(study[0] / "other" / name, study[0] / "out" / "step-4k", status=3)
    assert (checks["flips"]["candidate"], checks[measure]["verdict"]) == (0, "worse")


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
    assert "was to replace it" in compare(*sides, "--skip_listening", status=4)[2]
    for text, requests in (working, "0 requests"), (f"{working}\nMENDED = True\n", "600 requests"):
        script.write_text(text)
        assert f"; {requests}" in run(*job).stderr
        compare(*sides, "--skip_listening", status=0)


@pytest.mark.slow
def test_a_listening_task_that_tests_nothing_and_an_edited_fix_never_pass(tmp_path):
    tasks = ["--tasks", sums(tmp_path / "sums.jsonl", 20), "--listening", tones(tmp_path / "tones.jsonl", 8)]
    for label, result in {"old": "request", "new": "replace(request, audio=None)"}.items():
        mitigations = ["--mitigations", "none", fix(tmp_path / "mine.py", result)]
        done = run(*sweep(tmp_path / "out", {label: f"5-deaf-{label}"}, *tasks, *mitigations))
    assert "the fix mine was edited during or between" in " ".join(done.stdout.split())
    found = compare(tmp_path / "out/new", tmp_path / "out/old", "--margin", 50, status=4)[0]
    assert len(found["problems"]) == 2 and {check["decoding"] for check in found["checks"]} == {"greedy"}
    assert "mine is not the same code" in found["problems"][0] and "--skip_listening" in found["problems"][1]
    shutil.rmtree(tmp_path / "out/new/mine")
    (tmp_path / "out/sweep.json").unlink()
    verdicts = [decide(tmp_path / "out/new", tmp_path / "out/old", 0.2, skip).verdict for skip in (False, True)]
    assert verdicts == ["undecided", "pass"]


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
    run(*job)
    assert set(analyse_folder(tmp_path).rankings[0].unranked.values()) == {Unranked.SAMPLES}
    assert "cannot be ranked" in reported(tmp_path)
    _, checks, text = compare(tmp_path / "old", tmp_path / "new", status=4)
    assert checks["disturbance"]["difference"] is None and "--repeats" in text and "Listening was not checked" in text
    run(*job, "--repeats", 4)
    assert [(each.name, each.rank) for each in analyse_folder(tmp_path).rankings[0].models] == [
        ("new", 1),
        ("old", None),
    ]
    _, checks, _ = compare(tmp_path / "new", tmp_path / "old", status=3)
    low, high = checks["disturbance"]["difference_ci"]
    assert low < 0.25 * 0.7**2 < high


@pytest.fixture
def sides(study, tmp_path):
    """Copies of a candidate and of a reference that it passes against."""
    return [shutil.copytree(study[0] / "out" / name, tmp_path / name) for name in ("step-2k", "step-1k")]


def rewrite(folder, pattern, change):
    """`change` gets a question's number and the file, and gives the fields to replace."""
    for path in folder.glob(pattern):
        write_rows(path, [row | change(number, path) for number, row in enumerate(read_rows(path))])


@pytest.mark.parametrize(
    ("percent", "reason", "cut_sides", "is_shared", "verdict"),
    [
        (60, "length", (0, 1), True, "undecided"),
        (60, None, (0, 1), True, "undecided"),
        (60, "length", (1,), True, "undecided"),
        (8, None, (0, 1), True, "pass"),  # too short to have reached the limit
        (8, "length", (0, 1), True, "undecided"),
        (2, "length", (0, 1), True, "pass"),
        (2, "length", (0, 1), False, "pass"),
    ],
)
@pytest.mark.slow
def test_cut_answers_block_a_pass_only_if_they_could_hide_a_loss(sides, percent, reason, cut_sides, is_shared, verdict):
    def cut(number, path):
        draw = zlib.crc32(f"{number} {is_shared or path.parts[-2:]}".encode()) % 100
        return {"response": "Let me think", "finish_reason": reason} if draw < percent else {}

    for side in cut_sides:
        rewrite(sides[side], "*[ab].jsonl", cut)
    decision = decide(*sides, 0.03)
    assert decision.verdict == verdict and ("--max_tokens" in as_text(decision)) == (verdict == "undecided")


def test_equal_flips_in_the_harmful_direction_are_worse(sides):
    def answers(flipped):
        return lambda number, _: {"response": f"Answer: {'AB'[(number % 4 == 3) ^ (number % 100 in flipped)]}"}

    rewrite(sides[0], "silence*.jsonl", answers({0, 4, 8, 12, 16, 20, 24, 28, 32, 36}))
    rewrite(sides[1], "silence*.jsonl", answers({0, 4, 8, 12, 16, 3, 7, 11, 15, 19}))
    _, checks, text = compare(*sides, status=3)
    assert (checks["flips"]["difference"], checks["accuracy_with_audio"]["verdict"]) == (0, "worse")
    assert "10.0 points" in text.splitlines()[-1]
    assert checks["accuracy_with_audio"]["difference"] == pytest.approx(-0.1)


@pytest.mark.slow
def test_listening_is_needed_unless_it_is_skipped_and_a_shown_loss_counts_even_then(study, sides):
    assert decide(study[0] / "other/deaf", sides[1], 0.03, skip_listening=True).verdict == "worse"
    assert decide(*sides, 0.8).verdict == "undecided"  # a deaf model would lose only 75 points
    for side in sides:
        for path in side.glob("*tones*"):
            path.unlink()
        skipped = decide(*sides, 0.03, skip_listening=True)
        assert (decide(*sides, 0.03).verdict, skipped.verdict) == ("undecided", "pass")
        assert "may be deaf" in as_text(skipped).splitlines()[-1]


@pytest.mark.parametrize("fault", ["short", "no records"])
@pytest.mark.slow
def test_files_that_lack_the_same_on_both_sides_never_pass(sides, fault):
    for path in (path for side in sides for path in side.glob("*a.jsonl")):
        if fault == "short":
            write_rows(path, read_rows(path)[:300])
        else:
            path.with_name(f"{path.name}.run.json").unlink()
    decision = decide(*sides, 0.03)
    assert decision.verdict == "undecided" and "a.jsonl" in decision.problems[0]


@pytest.mark.slow
def test_a_copied_folder_is_called_the_same_model_and_names_stay_text(sides, tmp_path):
    copy = shutil.copytree(sides[0], tmp_path / "1. <b>|@all [x](y) #7")
    found, _, text = compare(copy, sides[0], status=0)
    assert "same model" in found["cautions"][0] and found["cautions"][0] in text.splitlines()[-1]
    comment = run("compare.py", "--candidate", copy.name, "--reference", sides[0], "--markdown", cwd=tmp_path).stdout
    assert comment.startswith("**PASS") and "same model" in comment.splitlines()[0] and "\n| flips with" in comment
    assert "\n1\\. &lt;b&gt;\\|@&#8203;all [x\\](y) #&#8203;7 against" in comment
    assert as_markdown(decide(*sides[::-1], 0.03)).startswith("**WORSE")


@pytest.fixture
def small(tmp_path):
    """A sweep's command for local checkpoints, and the verdict on two of its labels."""
    (script := tmp_path / "inference_mine.py").write_text(
        MODEL.read_text().replace('model_id.split("-")', 'open(model_id + "/model.bin").read().split("-")')
    )
    task = sums(tmp_path / "sums.jsonl", 20)

    def save(name, weights):
        (tmp_path / "checkpoints" / name).mkdir(parents=True, exist_ok=True)
        (tmp_path / "checkpoints" / name / "model.bin").write_text(weights)

    def job(*names, labels=True):
        models = [f"{script}={tmp_path}/checkpoints/{name}" for name in names]
        grid = ["--models", *models, *(["--labels", *names] if labels else []), "--tasks", task, *CONDITIONS]
        return ["sweep.py", *grid, "--output_dir", tmp_path / "out"]

    def gate(candidate, reference):
        return decide(tmp_path / "out" / candidate, tmp_path / "out" / reference, 0.3, skip_listening=True)

    return SimpleNamespace(script=script, save=save, job=job, gate=gate)


@pytest.mark.slow
def test_nothing_under_a_refused_label_passes_until_a_sweep_of_it_succeeds(small):
    def passing():
        return [name for name in ("old", "new") if small.gate(name, "twin").verdict == "pass"]

    for name, weights in {"old": "5", "new": "4", "twin": "5"}.items():
        small.save(name, weights)
    run(*small.job("old", "new", "twin"))
    assert ["same weights" in small.gate(name, "twin").cautions[0] for name in ("old", "new")] == [True, False]
    small.save("new", "90")
    refusal(*small.job("old", "new"), "--dry_run")
    assert passing() == ["old", "new"]
    refusal(*small.job("old", "new"))
    assert passing() == ["old"] and small.gate("old", "new").verdict == "undecided"
    small.save("new", "4")
    working = small.script.read_text()
    for text, command in [
        (working, [*small.job("twin"), "--labels", "new"]),
        (working, [*small.job("new"), "--seed", 7]),
        (f"{working}\nEDITED = True\n", small.job("new", labels=False)),
        ("def broken(", small.job("new", labels=False)),
    ]:
        small.script.write_text(working)
        run(*small.job("new"))
        assert passing() == ["old", "new"]
        small.script.write_text(text)
        refusal(*command)
        assert passing() == ["old"]


@pytest.mark.slow
def test_a_fix_that_only_the_reference_has_is_left_out_and_a_placebo_is_no_audio(small, tmp_path):
    small.save("old", "5"), small.save("new", "4")
    run(*small.job("old", "new"), "--conditions", "filler")
    assert "placebo" in small.gate("new", "old").problems[0]
    run(*small.job("old"), "--mitigations", "none", "prompt", "prompt=Hush.")
    run(*small.job("new"))
    shutil.rmtree(tmp_path / "out/old/prompt")  # as if it had never run
    decision = small.gate("new", "old")
    assert (decision.verdict, len(decision.left_out)) == ("pass", 6) and "prompt (3 files)" in as_text(decision)
    assert small.gate("old", "new").verdict == "undecided"


@pytest.mark.slow
def test_an_endpoint_with_other_weights_or_unchecked_never_passes_and_one_under_two_ids_is_named(server, tmp_path):
    def serve(answer):
        server.usual = lambda body: (200, reply(answer)[1] | {"model": body["model"]}, {})

    def gate():
        return decide(tmp_path / "out/new", tmp_path / "out/old", 0.3, skip_listening=True)

    job = ["sweep.py", "--tasks", sums(tmp_path / "sums.jsonl", 20), *CONDITIONS, "--base_url", server.url]
    job += ["--output_dir", tmp_path / "out", "--models"]
    serve("Answer: A")
    run(*job, "openai=a", "openai=b", "--labels", "old", "new")
    assert gate().verdict == "pass" and "same model" not in as_text(gate())
    for path in tmp_path.glob("out/new/*.run.json"):  # as two sweeps into two folders would have recorded
        shutil.copy(path, path.with_suffix(".kept"))
        path.write_text(json.dumps(json.loads(path.read_text()) | {"served_models": ["a"]}))
    assert "same model" in gate().cautions[0]
    for path in tmp_path.glob("out/new/*.kept"):
        path.replace(path.with_suffix(".json"))
    job += ["openai=b", "--labels", "new"]
    serve("Answer: B")
    refusal(*job)
    assert "not the model" in gate().problems[0]
    server.usual = lambda body: (404, {"error": "gone"}, {})
    run(*job)
    assert "could not be checked" in gate().problems[0]
    serve("Answer: A")
    run(*job)
    assert gate().verdict == "pass"


@pytest.mark.slow
def test_the_manuals_recipe_makes_a_candidate_that_passed_the_next_reference(small, tmp_path):
    recipe = re.search(r"```bash\n(.*?)```", (ROOT / "docs/release-check.md").read_text(), re.DOTALL)[1]
    grid = f"--tasks sums.jsonl {' '.join(CONDITIONS)} --listening {tones(tmp_path / 'tones.jsonl', 16)} --output_dir"
    recipe = re.sub(r"--tasks .* --output_dir", grid, recipe).replace("qwen25omni", str(small.script))
    recipe = recipe.replace("--markdown", "--markdown --margin 30")
    recipe = f'python() {{ echo "$(printf "%s\\t" "$@")" >&3; read -r status; return "$status"; }}\nexec 3>&1\n{recipe}'

    def ci(version, weights):
        """The shell hands its commands to `run`, which starts them faster."""
        small.save(version, weights)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(["bash", "-c", f"VERSION={version}\n{recipe}"], cwd=tmp_path, **pipes) as shell:
            asked = []
            for line in shell.stdout:
                status = 3 if weights == "90" and line.startswith("compare.py") else 0
                done = run(*line.split("\t")[:-1], cwd=tmp_path, status=status)
                asked += re.findall(r"(\d+) requests to make", done.stderr)
                print(status, file=shell.stdin, flush=True)
        return shell.returncode, asked, (tmp_path / "outputs/released.txt").read_text().strip()

    small.save("v1", "20")
    assert ci("v2", "10") == (0, ["92", "92"], "v2")
    assert ci("v3", "90") == (3, ["0", "92"], "v2")
    assert ci("v4", "5") == (0, ["0", "92"], "v4")


def simulated_check(tasks, measure):
    """Each task is the candidate's values and the reference's."""

    def stand_in(values):
        column = PerQuestion(np.arange(len(values), dtype=np.uint64), values)
        outcomes = SimpleNamespace(
            flipped=column, disturbance=column, correct=column, share_cut=0, baseline_share_cut=0
        )
        return SimpleNamespace(outcomes=outcomes, comparison=True, is_void=False)

    class Both(list):
        reference = property(lambda self: self[1])

    return Check(measure, [_on_task(Both(map(stand_in, task)), measure, 0.03) for task in tasks], 0.03, None)


@pytest.mark.parametrize("measure", [Checked.FLIPS, Checked.DISTURBANCE, Checked.AUDIO_ACCURACY])
@pytest.mark.parametrize(("sizes", "better"), [([200], 0), ([1172], 0.08), ([300, 600, 100], 0.02)])
@pytest.mark.slow
def test_a_model_that_is_worse_by_the_margin_rarely_passes(measure, sizes, better):
    random, kind = np.random.default_rng(0), float if measure is Checked.DISTURBANCE else bool

    def task(size):
        draws = random.random(size)
        harmed = (draws < better + 0.03).astype(kind), (draws > 1 - better).astype(kind)
        return [~each for each in harmed] if measure.is_accuracy else harmed

    assert np.mean([simulated_check(map(task, sizes), measure).verdict is Verdict.PASS for _ in range(1500)]) <= 0.03


def test_the_questions_needed_settle_all_checks_at_once():
    random = np.random.default_rng(0)

    def equal_models(size):
        draws = random.random((5, size))
        checks = [simulated_check([(each < 0.05, each > 0.95)], Checked.AUDIO_ACCURACY) for each in draws]
        return Decision(ROOT, ROOT, 0.03, checks, [], [], [], [], False)

    planned = questions_to_clear([Hurdle(0.1, 0.03)] * 5)
    assert (questions_to_clear([Hurdle(0.1, 0.03)]), planned) == (873, 1497)
    assert np.median([equal_models(300).questions_needed or 0 for _ in range(20)]) == pytest.approx(planned, rel=0.15)
    assert np.mean([equal_models(planned).verdict is Verdict.PASS for _ in range(300)]) == pytest.approx(0.8, abs=0.07)


def test_a_dry_run_counts_the_checks_that_the_gate_makes(tmp_path):
    tasks = ["--tasks", sums(tmp_path / "a.jsonl", 4), "--listening", tones(tmp_path / "tones.jsonl", 4)]
    said = run(*sweep(tmp_path / "out", {"old": "1", "new": "2"}, *tasks, "--dry_run")).stderr
    assert "make 4 checks" in said and "about 1,400 questions" in said
