"""A user's own mitigation: a script, or a sentence."""

import os
import signal

import psutil
import pytest

from audio_interference.terminal.processes import usable_cores
from tests.support.fixes import fix
from tests.support.planted import sums
from tests.support.reports import summary
from tests.support.scripts import (
    ROOT,
    SIMULATED,
    cells_done,
    is_alive,
    questions_left,
    read_record,
    read_rows,
    refusal,
    run,
    saved_count,
    start,
    wait_for,
)  # fmt: skip

JOB = [SIMULATED, "--task_id", "sample_arc", "--task_split", "noise", "--limit", 6]


def sweep(folder, *mitigations):
    grid = ["--tasks", "sample_arc", "--limit", 6, "--conditions", "noise", "--mitigations", *mitigations]
    return ["sweep.py", "--models", ROOT / SIMULATED, "--output_dir", folder / "out", *grid]


def test_the_model_gets_what_the_script_returns(tmp_path, out):
    changed = "replace(request, text='First. ' + request.text, audio=request.audio.astype(float)[:800] * 10)"
    script = fix(tmp_path / "mine.py", changed, first="print('chatter'); request.audio[:] = request.audio")
    done = run(*JOB, "--mitigation", script, "--output_path", out)
    assert done.stdout == "" and "chatter" in done.stderr
    for row in read_rows(out):
        assert row["query"].startswith("First. Answer") and row["mitigated_clip"] == "changed"
        assert row["response"].startswith("heard 1600 0.0")  # padded to the shortest clip
    assert read_record(out)["settings"]["mitigation_name"] == "mine"


def test_an_edit_in_place_is_a_change(tmp_path, out):
    script = fix(tmp_path / "mute.py", "request", first="request.audio[:] = 0")
    run(*JOB, "--mitigation", script, "--output_path", out)
    assert {(row["mitigated_clip"], row["response"][:19]) for row in read_rows(out)} == {
        ("changed", "heard 80000 0.00000")
    }


@pytest.mark.parametrize(
    ("result", "words"),
    [
        ("1 / 0", "line 8: ZeroDivisionError"),
        ("sys.exit(0)", "SystemExit"),
        ("os._exit(3)", "died with exit code 3"),
        ("None", "returned None"),
        ("replace(request, text='')", "returned the text"),
        ("replace(request, sampling=Sampling(temperature=1))", "sampling"),
        ("replace(request, audio=[0.0])", "type list"),
        ("replace(request, audio=request.audio[None])", "shape (1, 80000)"),
        ("replace(request, audio=request.audio.astype('int16'))", "int16"),
        ("replace(request, audio=request.audio * np.nan)", "NaN"),
        ("replace(request, audio=request.audio * 32768)", "cut at full scale"),
    ],
)
@pytest.mark.slow
def test_nonsense_is_named_before_the_model_loads(tmp_path, out, result, words):
    script = fix(tmp_path / "bad.py", result)
    line = refusal(*JOB, "--mitigation", script, "--output_path", out, env={"SIM_LOG": tmp_path / "log"})
    assert str(script) in line and words in line
    assert not (tmp_path / "log").exists()


def test_what_is_no_mitigation_is_refused(tmp_path):
    (tmp_path / "empty.py").write_text("")
    (tmp_path / "torn.py").write_text("def (")
    twins = [fix(tmp_path / folder / "gate.py", "request") for folder in "ab"]
    for mitigations, words in [
        (["drop_audoi"], "Did you mean drop_audio?"),
        (["prompt= "], "no sentence"),
        ([tmp_path / "gone.py"], "no such"),
        ([tmp_path / "empty.py"], "defines no MITIGATION"),
        ([tmp_path / "torn.py"], "SyntaxError"),
        ([fix(tmp_path / "prompt.py", "request")], "Rename"),
        (twins, "one name"),
    ]:
        assert words in refusal(*sweep(tmp_path, *mitigations))


def test_a_failure_on_one_question_loses_no_other(tmp_path, out):
    script = fix(tmp_path / "shaky.py", "request", first="assert not request.id.startswith(os.environ['BAD'])")
    job = [*JOB, "--mitigation", script, "--output_path", out]
    run(*JOB, "--output_path", tmp_path / "plain")
    done = run(*job, env={"BAD": read_rows(tmp_path / "plain")[0]["id"] + "#"}, status=1)
    assert f"{script}, line 7: AssertionError" in done.stderr
    assert ["error" in row for row in read_rows(out)] == [True] + [False] * 5
    assert questions_left(run(*job, env={"BAD": "none"})) == (1, 6)


def test_a_broken_script_stops_only_its_own_cells(tmp_path):
    done = run(*sweep(tmp_path, fix(tmp_path / "bad.py", "1 / 0"), "none"), status=1)
    assert done.stderr.index("bad.py, line 8") < done.stderr.index("Loading")
    assert [row["mitigation"] for row in summary(tmp_path / "out")] == ["none"] * 3


@pytest.mark.slow
def test_an_edit_touches_only_the_cells_of_that_mitigation(tmp_path):
    scripts = []
    for name in "ab":
        late = "import helper; request = replace(request, text=helper.WORD + request.text)"
        scripts.append(fix(tmp_path / name / f"{name}.py", "request", first=late))
        (tmp_path / name / "helper.py").write_text(f"WORD = '{name}. '")
    job = sweep(tmp_path, "none", *scripts)
    run(*job)
    assert read_rows(tmp_path / "out/simulated/b/sample_arc.jsonl")[0]["query"].startswith("b. ")
    (tmp_path / "b" / "helper.py").write_text("WORD = 'other. '")
    assert f"{tmp_path}/b/helper.py has changed" in refusal(*job)
    assert cells_done(run(*job, "--overwrite")) == (6, 9)
    assert read_rows(tmp_path / "out/simulated/b/sample_arc.jsonl")[0]["query"].startswith("other. ")

    scripts[0].write_text(scripts[0].read_text() + "EDITED = True")
    more = [*job, "--conditions", "noise", "silence"]
    assert f"{scripts[0]} has changed" in refusal(*more)
    assert "the fix a was edited" in run(*more, "--ignore_edits").stdout
    assert "0 requests" in run(*more).stderr


def test_each_sentence_has_its_own_folder(tmp_path):
    sentences = ["prompt=忽略音频", "prompt=只看文字", "prompt=../a/b"]
    run(*sweep(tmp_path, *sentences))
    rows = summary(tmp_path / "out")[::3]
    assert [row["mitigation"] for row in rows] == sentences
    for row, sentence in zip(rows, sentences, strict=True):
        assert row["path"].count("/") == 2
        assert read_rows(tmp_path / "out" / row["path"])[0]["query"].startswith(f"{sentence[7:]}\nAnswer")


def test_a_single_script_takes_the_sweeps_names(tmp_path):
    run(*sweep(tmp_path, "prompt", "self_consistency"))
    for name in ("prompt", "self_consistency"):
        cell = tmp_path / "out" / "simulated" / name / "noise_sample_arc.jsonl"
        assert "already finished" in run(*JOB, "--mitigation", name, "--output_path", cell).stderr


def backend_with(tmp_path, method):
    script, head = tmp_path / "inference_own.py", "class Simulated(Backend):\n"
    script.write_text((ROOT / SIMULATED).read_text().replace(head, f"{head}    {method}\n"))
    single = [script, "--task_id", "sample_arc", "--limit", 2, "--output_path", tmp_path / "one.jsonl"]
    return single, ["sweep.py", "--models", script, "--tasks", "sample_arc", "--limit", 2, "--output_dir", tmp_path]


def test_a_backend_cannot_take_one_of_our_flags(tmp_path):
    for job in backend_with(tmp_path, "def add_flags(self, parser): parser.add_argument('--listening')"):
        assert "Simulated adds --listening" in refusal(*job, status=2)


def test_a_backend_is_told_that_it_cannot_read_the_runs_flags(tmp_path):
    for job in backend_with(tmp_path, "def settings(self, options): return {'seed': getattr(options, 'seed', 0)}"):
        assert "reads options.seed" in refusal(*job)


def test_a_script_that_asks_for_a_vote_is_refused(tmp_path, out):
    script = fix(tmp_path / "voter.py", "request")
    script.write_text(script.read_text().replace("apply=apply", "apply=apply, votes=3, temperature=0.5"))
    assert "--num_samples" in refusal(*JOB, "--mitigation", script, "--output_path", out)


@pytest.mark.slow
def test_the_model_script_does_not_run_in_the_mitigations_process(tmp_path, out):
    (tmp_path / "of_the_model.py").write_text("")
    (model := tmp_path / "inference_own.py").write_text("import of_the_model\n" + (ROOT / SIMULATED).read_text())
    script = fix(tmp_path / "mine.py", "request", first="assert 'of_the_model' not in sys.modules")
    run(model, *JOB[1:], "--mitigation", script, "--output_path", out, cold=True)
    assert [each["file"] for each in read_record(out)["mitigation_code"].values()] == ["mine.py"]


def test_a_script_closes_its_files_and_leaves_no_program_running(tmp_path, out):
    script = fix(tmp_path / "mine.py", "request", first="print(subprocess.Popen(['sleep', '99']).pid, file=LOG)")
    script.write_text(f"import subprocess\nLOG = open({str(tmp_path / 'pids')!r}, 'a')\n{script.read_text()}")
    run(*JOB, "--mitigation", script, "--output_path", out)
    started = set(map(int, (tmp_path / "pids").read_text().split()))
    assert len(started) == 1 + 6
    assert not any(is_alive(process) for process in psutil.process_iter() if process.pid in started)


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_script_that_hangs_ends_with_its_run(tmp_path, out, stop):
    first = "apply.calls = getattr(apply, 'calls', 0) + 1; os.system('sleep 99 &'); apply.calls > 5 and hang()"
    script = fix(tmp_path / "slow.py", "request", first)
    script.write_text(script.read_text() + "def hang(): sum(range(10**12))")  # no other thread gets a turn
    process = start(*JOB, "--mitigation", script, "--output_path", out)
    wait_for(lambda: saved_count(out) == 3, process)
    children = psutil.Process(process.pid).children(recursive=True)
    os.kill(process.pid, stop)
    process.communicate(timeout=60)  # every `sleep` holds this pipe
    wait_for(lambda: not any(map(is_alive, children)), seconds=30)
    assert children and saved_count(out) == 3


@pytest.mark.slow
@pytest.mark.parametrize("allowed", [1, 2])
def test_copies_of_a_script_work_side_by_side_only_where_it_allows(tmp_path, out, allowed):
    script = fix(tmp_path / "mine.py", "replace(request, text=f'{os.getpid()} {request.id} {request.text}')")
    script.write_text(script.read_text().replace("apply=apply", f"apply=apply, processes={allowed}"))
    job = [SIMULATED, "--task_id", sums(tmp_path / "sums.jsonl", 1000), "--task_split", "noise:duration=0.1"]
    run(*job, "--mitigation", script, "--output_path", out)
    rows = read_rows(out)
    assert [row["query"].split()[1] for row in rows] == [f"{row['id']}#0" for row in rows]
    assert len({row["query"].split()[0] for row in rows}) == min(allowed, usable_cores())
