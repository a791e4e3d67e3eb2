"""A result belongs to the code that made it."""

import json
import shutil

import pytest

from audio_interference.provenance.edits import CodeGuard
from audio_interference.provenance.shipped import SHIPPED
from audio_interference.provenance.sources import Source, meaning_of
from audio_interference.results.code import SCRIPT as SCRIPT_MODULE
from audio_interference.results.code import SourceFile
from tests.support.reports import summary
from tests.support.scripts import (
    ROOT,
    SIMULATED,
    cells_done,
    questions_left,
    read_record,
    read_rows,
    refusal,
    run,
    saved_count,
    start,
    wait_for,
)
from tests.support.stand_in_endpoint import reply
from tests.support.stored_study import unpacked_study

pytestmark = pytest.mark.slow

SCRIPT = """
import importlib.util, os, time
import words
from audio_interference.engines.function import Function
from audio_interference.inference import Model, main

spec = importlib.util.spec_from_file_location("by_path", os.path.join(os.path.dirname(__file__), "by_path.py"))
spec.loader.exec_module(by_path := importlib.util.module_from_spec(spec))
UNUSED = 'A'

def respond(request):
    time.sleep(float(os.environ.get("DELAY", 0)))
    if request.audio is None:
        return f"Answer: {words.LETTER}"
    from hearing import ears
    return f"Answer: {ears.LETTER}"

MODEL = Model(model_id="m", backend=Function(load_model=lambda _: lambda batch: list(map(respond, batch))))
if __name__ == "__main__":
    main(MODEL)
"""


def make_project(folder, letter="A"):
    (folder / "hearing").mkdir(parents=True)
    (folder / "inference_mine.py").write_text(SCRIPT)
    for name in "words.py", "hearing/ears.py", "by_path.py", "unused.py":
        (folder / name).write_text(f"LETTER = {letter!r}\n")
    return folder


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path / "project")


def edit(path):
    path.write_text(path.read_text().replace("'A'", "'B'") + "EDITED = True\n")


def single(project, out, *flags):
    return [project / "inference_mine.py", "--task_id", "sample_arc", "--output_path", out, "--batch_size", 1, *flags]


def sweep(project, folder, *flags):
    grid = ["--models", project / "inference_mine.py", "--tasks", "sample_arc", "--limit", 6, "--conditions", "silence"]
    return ["sweep.py", *grid, "--output_dir", folder, *flags]


@pytest.mark.parametrize("name", ["inference_mine.py", "words.py", "hearing/ears.py", "by_path.py"])
def test_an_edit_to_any_file_that_ran_is_refused_by_name(project, out, name):
    job = single(project, out, "--task_split", "silence")
    run(*job)
    edit(project / "unused.py")
    assert "already finished" in run(*job).stderr
    edit(project / name)
    line = refusal(*job)
    assert all(words in line for words in (f"{project / name} has changed", "--overwrite", "--ignore_edits"))


def test_a_project_may_move_but_lose_no_file(project, out, tmp_path):
    run(*single(project, out, "--task_split", "silence"))
    moved = project.rename(tmp_path / "moved")
    assert "warning" not in run(*single(moved, out, "--task_split", "silence")).stderr
    (moved / "hearing" / "ears.py").unlink()
    assert "ears.py is gone" in refusal(*single(moved, out, "--task_split", "silence"))


def test_a_sweep_neither_keeps_nor_extends_stale_cells(project, tmp_path):
    folder = tmp_path / "out"
    run(*sweep(project, folder))
    edit(project / "hearing" / "ears.py")
    for flags in [], ["--conditions", "noise"], ["--mitigations", "prompt"]:
        assert "ears.py has changed" in refusal(*sweep(project, folder, *flags))
    assert cells_done(run(*sweep(project, folder, "--overwrite"))) == (2, 3)  # text alone never ran that file
    assert {row["response"] for row in read_rows(folder / "mine" / "silence_sample_arc.jsonl")} == {"Answer: B"}
    assert [row["cautions"] for row in summary(folder)] == [""] * 3


def test_an_ignored_edit_is_ignored_for_good_and_shows_in_every_table(project, tmp_path):
    folder = tmp_path / "out"
    run(*sweep(project, folder))
    edit(project / "words.py")
    done = run(*sweep(project, folder, "--conditions", "noise", "--ignore_edits"))
    assert cells_done(run(*sweep(project, folder, "--conditions", "silence", "noise", "--dry_run"))) == (4, 4)
    assert [bool(row["cautions"]) for row in summary(folder)] == [False, False, False, True]
    tables = [(folder / name).read_text() for name in ("summary.csv", "summary.md", "summary.tex", "report.html")]
    assert all("words.py was edited" in text for text in (done.stderr, *tables))


def test_an_edit_in_mid_run_is_refused_or_remembered(project, out, tmp_path):
    run(*single(project, tmp_path / "text"))
    job = single(project, out, "--task_split", "silence")
    process = start(*job, env={"DELAY": 0.1})
    wait_for(lambda: saved_count(out) >= 2, process)
    edit(project / "hearing" / "ears.py")  # the process goes on with what it has loaded
    wait_for(lambda: saved_count(out) >= 4, process)
    process.kill()
    process.communicate()
    assert "ears.py has changed" in refusal(*job)
    run(*job, "--ignore_edits")
    assert {row["response"] for row in read_rows(out)} == {"Answer: A", "Answer: B"}
    assert len(read_record(out)["code"]["hearing.ears"]["ran"]) == 2
    assert "hearing/ears.py was edited during this run" in run("evaluate.py", "--input_path", out).stderr
    compared = run("influence_rate.py", "--input_path", out, "--target_path", tmp_path / "text", "--json")
    assert "hearing/ears.py was edited" in json.loads(compared.stdout)["cautions"][0]


def test_namesake_scripts_get_their_own_modules_and_folders(tmp_path):
    first, second = make_project(tmp_path / "a", "A"), make_project(tmp_path / "b", "B")
    run(*sweep(first, tmp_path / "out", "--models", first / "inference_mine.py", second / "inference_mine.py"))
    answers = [{row["response"] for path in folder.glob("*.jsonl") for row in read_rows(path)} for folder in sorted(
        (tmp_path / "out").glob("mine*")
    )]  # fmt: skip
    assert answers == [{"Answer: A"}, {"Answer: B"}]
    assert cells_done(run(*sweep(second, tmp_path / "out", "--dry_run"))) == (3, 3)
    third = sweep(make_project(tmp_path / "d", "D"), tmp_path / "out", "--dry_run", "--ignore_edits")
    assert cells_done(run(*third)) == (0, 3)
    assert cells_done(run(*sweep(second.rename(tmp_path / "c"), tmp_path / "out", "--dry_run"))) == (3, 3)


def test_our_own_package_is_not_the_users_code(project, out, tmp_path):
    package = shutil.copytree(ROOT / "audio_interference", tmp_path / "upgraded" / "audio_interference")
    run(*single(project, out))
    assert read_record(out)["code"].keys() == {"__main__", "words", "by_path.py"}
    edit(package / "engines" / "function.py")
    assert run(*single(project, out), env={"PYTHONPATH": package.parent}).stderr.endswith("(40 questions).\n")


def test_a_released_run_is_held_to_its_script(tmp_path):
    study = unpacked_study(tmp_path)
    edit(study / "inference_own.py")
    job = [study / "inference_own.py", "--task_id", "dataset", "--task_split", "hiss", "--mitigate_prompt"]
    job += ["--steering", 2, "--output_path", "unfinished.jsonl"]
    assert "inference_own.py has changed" in refusal(*job, cwd=study)
    assert questions_left(run(*job, "--ignore_edits", cwd=study)) == (5, 8)


def test_released_cells_are_run_again_once_an_edit_is_known(project, tmp_path):
    folder = tmp_path / "out"
    run(*sweep(project, folder))
    for path in folder.glob("*/*.run.json"):
        path.write_text(
            json.dumps({key: value for key, value in json.loads(path.read_text()).items() if key != "code"})
        )
    extended = sweep(project, folder, "--conditions", "silence", "noise")
    assert "too old to show that the modules" in run(*extended).stderr
    edit(project / "words.py")
    assert cells_done(run(*extended, "--overwrite")) == (0, 4)
    assert [row["cautions"] for row in summary(folder)] == [""] * 4


def test_what_workers_import_is_recorded(project, out):
    run(*single(project, out, "--task_split", "silence", "--workers", 2))
    assert read_record(out)["code"].keys() == {"__main__", "words", "hearing.ears", "by_path.py"}


@pytest.mark.parametrize("call", ["def load(self, options):", "for request in requests:"])
def test_a_backend_that_exits_is_a_failure(tmp_path, out, call):
    script = tmp_path / "inference_leaving.py"
    indent = " " * (8 if call.startswith("def") else 12)
    script.write_text((ROOT / SIMULATED).read_text().replace(call, f"{call}\n{indent}__import__('sys').exit(0)"))
    assert "called sys.exit(0)" in refusal(script, "--task_id", "sample_arc", "--output_path", out)
    done = run("sweep.py", "--models", script, "--tasks", "sample_arc", "--output_dir", tmp_path / "swept", status=1)
    assert f"leaving: {script}, line" in done.stderr


def test_a_comment_a_docstring_and_layout_are_no_edit(project, tmp_path):
    folder = tmp_path / "out"
    run(*sweep(project, folder))
    for path in project / "inference_mine.py", project / "hearing" / "ears.py":
        path.write_text('"""Now explained."""\n# Why.\n' + path.read_text().replace("'A'", '(\n"A")'))
    done = run(*sweep(project, folder, "--conditions", "silence", "noise"))
    assert cells_done(done) == (3, 4) and "warning" not in done.stderr
    assert [(row["model"], row["cautions"]) for row in summary(folder)] == [("mine", "")] * 4


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("x = 1", "x = 1.0"),
        ("x = 0", "x = False"),
        ("x = None", "x = ''"),
        ("x = '# a'", "x = '# b'"),
        ("f(a)(b)", "f(a, b)"),
        ("if a:\n  b\nc", "if a:\n  b\n  c"),
        ("x = {**a, b: c}", "x = {b: a, **c}"),
        ('"""Be brief."""\nPROMPT = __doc__', '"""Be long."""\nPROMPT = __doc__'),
        ("def (", "def ["),
    ],
)
def test_what_can_change_an_answer_changes_the_meaning(one, other):
    assert meaning_of(one.encode()) != meaning_of(other.encode())


def test_every_script_that_we_ship_is_known_as_ours():
    for path in [*ROOT.glob("inference_*.py"), *ROOT.glob("mitigations/*.py")]:
        meaning = meaning_of(path.read_bytes())
        assert SHIPPED.get(meaning) == path.relative_to(ROOT).as_posix(), f"add {meaning} to provenance/shipped.py"


def test_an_upgrade_of_our_script_is_no_edit_and_the_users_change_to_it_is():
    path = ROOT / "inference_phi4mm.py"
    first_release = {SCRIPT_MODULE: SourceFile("", "", "f50d5b44a0dd3913", ["f50d5b44a0dd3913"])}
    for addition, edited in (b"# Mine.", set()), (b"MINE = 1", {SCRIPT_MODULE}):
        guard = CodeGuard(Source.of(SCRIPT_MODULE, path, path.read_bytes() + addition), [], ignore_edits=False)
        assert guard.edits(first_release).keys() == edited


def test_an_edit_that_few_questions_meet_counts_on_our_backends_too(server, tmp_path):
    script = tmp_path / "inference_served.py"
    script.write_text((ROOT / "inference_openai.py").read_text())
    server.usual = lambda body: reply("Answer: B" if "MAGNET" in json.dumps(body) else "Answer: A")
    job = ["sweep.py", "--models", f"{script}=m", "--base_url", server.url, "--tasks", "sample_arc"]
    job += ["--output_dir", tmp_path / "out", "--conditions", "silence:duration=0.1"]
    run(*job)
    script.write_text(script.read_text().replace("request.text", "request.text.replace('magnet', 'MAGNET')"))
    assert f"{script} has changed" in refusal(*job, "tone:duration=0.1")
    assert cells_done(run(*job, "tone:duration=0.1", "--overwrite")) == (0, 4)
    assert [row["influence_rate"] for row in summary(tmp_path / "out")] == ["", "", "0.0", "0.0"]


def test_a_typo_that_answered_nothing_leaves_no_mark(project, tmp_path):
    script, folder = project / "inference_mine.py", tmp_path / "out"
    typo = SCRIPT.replace("time.sleep", "time.slep")
    script.write_text(typo)
    run(*sweep(project, folder, "--conditions", "silence", "noise"), status=1)
    script.write_text(SCRIPT)
    run(*sweep(project, folder))  # the failed cell with noise is not in this grid
    script.write_text(typo)
    run(*sweep(project, folder, "--conditions", "silence", "noise", "--ignore_edits"), status=1)
    script.write_text(SCRIPT)
    assert cells_done(run(*sweep(project, folder, "--conditions", "silence", "noise"))) == (3, 4)
    assert [(row["model"], row["cautions"]) for row in summary(folder)] == [("mine", "")] * 4


def test_a_prompt_that_failed_every_question_may_be_mended(server, tmp_path, out):
    script = tmp_path / "inference_served.py"
    script.write_text((ROOT / "inference_openai.py").read_text().replace('"user"', '"usr"'))
    server.usual = lambda body: (400, {"error": "no such role"}, {}) if "usr" in json.dumps(body) else reply()
    job = [script, "--model_id", "m", "--base_url", server.url, "--task_id", "sample_arc", "--output_path", out]
    run(*job, status=1)
    script.write_text(script.read_text().replace('"usr"', '"user"'))
    run(*job)
    assert {row["response"] for row in read_rows(out)} == {"Answer: A"}


def test_a_file_that_is_edited_while_the_model_loads_is_not_taken_for_what_ran(project, out):
    loader = "def load(_):\n    from hearing import ears\n    time.sleep(0.05)\n"
    loader += "    open(ears.__file__, 'w').write('LETTER = 1')\n    return lambda batch: list(map(respond, batch))\n"
    script = SCRIPT.replace("lambda _: lambda batch: list(map(respond, batch))", "load")
    (project / "inference_mine.py").write_text(script.replace("MODEL =", f"{loader}\nMODEL ="))
    run(*single(project, out, "--task_split", "silence"))
    assert {row["response"] for row in read_rows(out)} == {"Answer: A"}
    assert "ears.py has changed" in refusal(*single(project, out, "--task_split", "silence"))


def test_runs_of_two_versions_are_not_paired(project, tmp_path):
    run(*single(project, tmp_path / "m" / "text.jsonl"))
    edit(project / "words.py")
    run(*single(project, tmp_path / "m" / "audio.jsonl", "--task_split", "silence"))
    run("report.py", "--input_dir", tmp_path / "m")
    rows = summary(tmp_path / "m")
    assert len({row["model"] for row in rows}) == 2 and not any(row["influence_rate"] for row in rows)


def test_a_file_that_the_loader_runs_by_its_path_counts(project, out):
    (project / "net.py").write_text("def respond(batch):\n    return ['A'] * len(batch)\n")
    loader = f"lambda _: __import__('runpy').run_path({str(project / 'net.py')!r})['respond']"
    (project / "inference_mine.py").write_text(
        SCRIPT.replace("lambda _: lambda batch: list(map(respond, batch))", loader)
    )
    run(*single(project, out))
    edit(project / "net.py")
    assert "net.py has changed" in refusal(*single(project, out))
