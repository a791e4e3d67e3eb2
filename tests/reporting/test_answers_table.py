"""Every answer in one table, and the tables for a paper."""

import re
import shutil

import pandas as pd
import pytest

from audio_interference.analysis.folder_analysis import analyse_folder
from tests.support.planted import sums, tones
from tests.support.reports import compile_latex, summary
from tests.support.scripts import ROOT, SIMULATED, read_rows, refusal, run, write_rows

pytestmark = pytest.mark.slow

LISTENER = ROOT / "tests/support/inference_listener.py"
NOISES = [f"noise:duration=0.1,dbfs=-{level}" for level in range(20, 60, 5)]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("answers")
    grid = ["--tasks", sums(folder / "sums.jsonl", 40), "--listening", tones(folder / "tones.jsonl", 12)]
    grid += ["--conditions", "silence:duration=0.1", *NOISES, "--mitigations", "none", "prompt=Ignore it & go."]
    run("sweep.py", "--models", LISTENER, *grid, "--output_dir", folder / "outputs")
    return folder / "outputs"


def agrees_with_the_summary(answers, folder):
    for row in summary(folder):
        own = answers[answers.path == row["path"]]
        assert {*zip(own.model, own.condition, own.kind, own.mitigation, strict=True)} == {
            (row["model"], row["condition"], row["kind"], row["mitigation"])
        }
        assert own.correct.dropna().mean() == pytest.approx(float(row["accuracy"]))
        if row["influence_rate"]:
            assert own.flipped.dropna().mean() == pytest.approx(float(row["influence_rate"]))
        else:
            assert own.flipped.isna().all()


def test_the_manuals_lines_of_pandas_give_the_reports_influence_rate(study, monkeypatch):
    monkeypatch.chdir(study.parent)
    run("report.py", "--input_dir", "outputs", "--answers", "answers.parquet", cwd=study.parent)
    (lines,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/report.md").read_text(), re.DOTALL)
    exec(lines, names := {})
    assert len(lines.splitlines()) <= 5
    theirs = {row["path"]: float(row["influence_rate"]) for row in summary(study) if row["influence_rate"]}
    assert {key[-1]: rate for key, rate in names["rates"].items()} == pytest.approx(theirs)
    agrees_with_the_summary(names["answers"], study)
    assert len(names["answers"]) == 2 * (11 * 40 + 2 * 12)


def test_failed_sampled_and_voted_answers_agree_too(tmp_path):
    grid = ["--models", ROOT / SIMULATED, "--tasks", "sample_arc", "--conditions", "noise", "--temperatures", 1]
    grid += ["--repeats", 3, "--mitigations", "none", "self_consistency", "--output_dir", tmp_path]
    run("sweep.py", *grid, env={"SIM_FAIL_ON": "tadpole"}, status=1)
    for _ in range(2):  # the second report finds the table among the results
        done = run("report.py", "--input_dir", tmp_path, "--answers", tmp_path / "answers.jsonl")
        assert "answers.jsonl" not in done.stderr
    answers = pd.DataFrame(read_rows(tmp_path / "answers.jsonl"))
    agrees_with_the_summary(answers, tmp_path)
    assert answers.groupby("mitigation").size().to_dict() == {"none": 3 * (39 * 3 + 1), "self_consistency": 3 * 40}
    assert all("tadpole" in question for question in answers[answers.correct.isna()].question)


def test_only_our_own_table_is_replaced(study, tmp_path):
    job = ["report.py", "--input_dir", study, "--output_dir", tmp_path / "report", "--answers"]
    assert ".parquet or .jsonl" in refusal(*job, tmp_path / "answers.csv")
    for _ in range(2):
        run(*job, table := tmp_path / "answers.parquet")
    pd.read_parquet(table).assign(correct=True).to_parquet(table)
    for path in table, write_rows(tmp_path / "mine.jsonl", [{"model": "m"}]):
        before = path.read_bytes()
        assert "would replace" in refusal(*job, path) and path.read_bytes() == before


def test_a_split_of_generated_clips_keeps_its_level_and_duration(tmp_path):
    source = write_rows(tmp_path / "q.jsonl", [{"question": f"{n} + 1?", "answer": f"#### {n + 1}"} for n in range(6)])
    run("build_dataset/generate_noise.py", "--output_dir", tmp_path / "hiss", "--num_noise", 4, "--dbfs", -33.5)
    run("build_dataset/generate_silence.py", "--output_dir", tmp_path / "hush", "--num_silence", 2, "--duration", 2)
    shutil.copytree(tmp_path / "hiss", tmp_path / "both", ignore=shutil.ignore_patterns(".*"))
    shutil.copy(tmp_path / "hush/silence_0.wav", tmp_path / "both")
    for split in (splits := ["hiss", "hush", "both"]):
        flags = ["--source", source, "--audio_path", tmp_path / split, "--split", split]
        run("build_dataset/gsm8k.py", *flags, "--output_dir", tmp_path / "data")
    grid = ["--models", ROOT / SIMULATED, "--tasks", tmp_path / "data", "--conditions", *splits]
    run("sweep.py", *grid, "--output_dir", tmp_path / "out")
    assert {row["condition"]: (row["kind"], row["duration"], row["dbfs"]) for row in summary(tmp_path / "out")} == {
        "text_only": ("text_only", "", ""),
        "control": ("control", "", ""),
        "hiss": ("noise", "5.0", "-33.5"),
        "hush": ("silence", "2.0", ""),
        "both": ("both", "", ""),
    }


def test_a_function_can_say_what_its_model_heard(tmp_path, out):
    script = tmp_path / "heard.py"
    script.write_text(LISTENER.read_text().replace("list(map(answer, batch))", "[(answer(r), 'hiss') for r in batch]"))
    run(script, "--task_id", sums(tmp_path / "sums.jsonl", 3), "--task_split", "noise", "--output_path", out)
    assert [(row["response"], row["transcript"]) for row in read_rows(out)] == [("Answer: B", "hiss")] * 3


def test_many_conditions_get_a_row_each_and_can_be_chosen(study, tmp_path):
    whole = (study / "table_sums.tex").read_text()
    assert whole.count("\nnoise, ") == len(NOISES) and not re.search(r"parbox|tiny|hline", whole)
    job = ["report.py", "--input_dir", study, "--output_dir", tmp_path, "--conditions"]
    assert "silence" in refusal(*job, "silense")
    run(*job, "noise:dbfs=-45,duration=0.1", "silence")
    header = (tmp_path / "table_sums.md").read_text().splitlines()[0]
    assert header == "| Model | Text only | noise, 0.1 s, -45 dBFS | silence, 0.1 s |"
    assert not any("-20 dBFS" in path.read_text() for path in tmp_path.glob("*.tex"))
    assert summary(tmp_path) == summary(study)  # so the stars still allow for every test
    compile_latex([*study.glob("*.tex"), *tmp_path.glob("*.tex")], tmp_path)


def test_a_models_folder_keeps_its_scoreboard_without_the_sweeps_list(study, tmp_path):
    shutil.copytree(study / "listener", tmp_path / "listener")
    for folder in study, tmp_path, tmp_path / "listener":
        (board,) = analyse_folder(folder).boards
        assert (board.model, len(board.lines[0].benefits), len(board.lines[0].listening)) == ("listener", 9, 1)


def test_the_page_uses_its_room_for_the_runs_that_have_flips(study):
    def kept(budget):
        runs = analyse_folder(study, budget).runs
        return sum(len(run.flips.examples) for run in runs), sum(sum(run.flips.sizes) for run in runs)

    count, size = kept(10**9)
    assert count == 4 + 30 * len(NOISES) and kept(size) == (count, size)
    assert 0.49 * size < kept(size // 2)[1] <= size // 2
