import json
import os
import re
import shutil

import pytest

from audio_interference.analysis.folder_analysis import analyse_folder
from audio_interference.reporting.figures.canvas import series_styles
from audio_interference.reporting.figures.charts import charts
from tests.support.planted import KNOWN_EFFECT, sums
from tests.support.reports import compile_latex, summary
from tests.support.scripts import SIMULATED, read_rows, refusal, run, write_rows

pytestmark = pytest.mark.slow

HOSTILE = "=1+1 <b>&_$x$\\end{table}|%é日"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    run("build_dataset/generate_noise.py", "--output_dir", folder / "sounds", "--num_noise", 2, "--duration", 1)
    conditions = [f"silence:duration={seconds}" for seconds in (1, 10, 30)] + [f"clips:path={folder}/sounds", "filler"]
    task = sums(folder / "sums.jsonl", 2000)
    run(
        "sweep.py",
        "--models",
        KNOWN_EFFECT,
        "--tasks",
        task,
        "--conditions",
        *conditions,
        "--output_dir",
        folder / "out",
    )
    return folder / "out"


@pytest.fixture(scope="module")
def papers_folder(tmp_path_factory, study):
    """Laid out by the paper's scripts: no ids, no records, and a name that is markup in every format."""
    folder = tmp_path_factory.mktemp("paper")
    fields = ("subject", "task", "prompt", "query", "choices", "response", "answer")
    for name, source in {"mmlu": "sums", "silence_mmlu": "silence-duration10_sums", "noise_gsm8k": "sums"}.items():
        rows = read_rows(study / "known_effect" / f"{source}.jsonl")
        write_rows(folder / HOSTILE / f"{name}.jsonl", [{field: row[field] for field in fields} for row in rows])
    (folder / HOSTILE / "fsd_mmlu.jsonl").write_text('{"response": "cut o')
    run("report.py", "--input_dir", folder)
    return folder


def test_known_flip_rates_are_recovered(study):
    rows = {row["condition"]: row for row in summary(study)}
    for seconds in (1, 10, 30):
        row = rows[f"silence:duration={seconds}"]
        assert float(row["influence_rate_ci_low"]) < 0.02 + seconds / 100 < float(row["influence_rate_ci_high"])
        assert float(row["excess"]) == float(row["beyond_filler"]) == float(row["influence_rate"])
        assert float(row["excess_p_value"]) <= float(row["excess_p_value_holm"]) < 0.05
        assert (row["tokens"], row["paper_influence_rate"]) == ("240000", row["influence_rate"])
        assert float(row["duration_trend_ci_low"]) > 0.04 and float(row["duration_trend_p_value_holm"]) < 0.05
    assert rows["filler"]["influence_rate"] == "0.0"
    (sounds,) = (row for row in rows.values() if row["clips"])
    assert sounds["clips"] == "2" and float(sounds["influence_rate_by_clip_ci_high"]) > float(sounds["influence_rate"])
    page = (study / "report.html").read_text()
    assert re.search(
        r"The worst irrelevant audio is silence \(30 s\)\.</b> It flips 3\d\.\d% \[.*?\] of the answers", page
    )
    drawn = [
        "accuracy",
        "duration_accuracy",
        "duration_influence_rate",
        "influence_rate",
        "mmlu_categories",
    ]
    assert sorted(path.name for path in (study / "figures").iterdir()) == [
        f"{n}.{s}" for n in drawn for s in ("pdf", "png")
    ]


def test_a_model_that_only_samples_has_flips_and_no_excess(tmp_path):
    grid = ["--models", f"{KNOWN_EFFECT}=deaf", "--tasks", sums(tmp_path / "sums.jsonl", 2000), "--temperatures", 1]
    run("sweep.py", *grid, "--conditions", "silence", "--output_dir", tmp_path / "out")
    row = summary(tmp_path / "out")[-1]
    assert float(row["influence_rate_ci_low"]) > 0.25
    assert float(row["excess_ci_low"]) < 0 < float(row["excess_ci_high"])
    page = (tmp_path / "out" / "report.html").read_text()
    assert all(text in page for text in ("of the answers differ between", "Add --repeats 4", "Sampling hides whether"))


def test_single_runs_with_any_names_find_their_baseline_and_their_datasets_clips(tmp_path):
    run("build_dataset/generate_noise.py", "--output_dir", tmp_path / "clips", "--num_noise", 2, "--duration", 20)
    source = ["--source", sums(tmp_path / "sums.jsonl", 40), "--audio_path", tmp_path / "clips"]
    run("build_dataset/mmlu.py", *source, "--split", "hiss", "--output_dir", tmp_path / "data")
    for name, flags in {"a": ["--seed", 1], "b": [], "c": ["--task_split", "hiss"]}.items():
        run(KNOWN_EFFECT, "--task_id", tmp_path / "data", *flags, "--output_path", tmp_path / "out" / f"{name}.jsonl")
    run("report.py", "--input_dir", tmp_path / "out")
    rows = [(row["path"], row["condition"], row["noise_floor"]) for row in summary(tmp_path / "out")]
    assert rows == [("b.jsonl", "text_only", ""), ("a.jsonl", "control", ""), ("c.jsonl", "hiss", "0.0")]
    data = re.search(r'type="application/json">(.*?)</script>', (tmp_path / "out" / "report.html").read_text())[1]
    assert len(json.loads(data)["links"]) == 2


def test_the_papers_folders_are_read_and_gaps_are_told(study, papers_folder):
    rows = {(row["task"], row["condition"]): row for row in summary(papers_folder)}
    ours = next(row for row in summary(study) if row["condition"] == "silence:duration=10")
    assert rows["mmlu", "silence"]["influence_rate"] == ours["influence_rate"]
    assert rows["gsm8k", "noise"]["influence_rate"] == ""
    assert rows["mmlu", "silence"]["model"] == f"'{HOSTILE}"
    page = (papers_folder / "report.html").read_text()
    assert all(text in page for text in ("noise_gsm8k.jsonl has no text-only run", "fsd_mmlu.jsonl is left out"))
    assert "Without a control run" in page
    assert "<b>&" not in page + (papers_folder / "summary.md").read_text()


def test_an_empty_folder_is_refused(tmp_path):
    assert "no finished result files" in refusal("report.py", "--input_dir", tmp_path)


def test_the_latex_tables_compile_and_fit(study, papers_folder, tmp_path):
    tables = [path for folder in (study, papers_folder) for path in sorted(folder.glob("*.tex"))]
    assert [path.name for path in tables] == ["summary.tex", "table_sums.tex", "summary.tex", "table_mmlu.tex"]
    compile_latex(tables, tmp_path)
    assert all(text in tables[1].read_text() for text in (r"\caption{Accuracy / ", r"\label{tab:interference-sums}"))


def test_a_tasks_table_has_the_figures_of_the_spreadsheet(study):
    header, _, line = (
        [entry.strip() for entry in text.split("|")] for text in (study / "table_sums.md").read_text().splitlines()[:3]
    )
    row = next(row for row in summary(study) if row["condition"] == "silence:duration=10")
    names = "accuracy", "influence_rate", "influence_rate_ci_low", "influence_rate_ci_high"
    accuracy, rate, low, high = (f"{100 * float(row[name]):.1f}" for name in names)
    assert line[header.index("silence, 10 s")] == rf"{accuracy} / {rate}\* [{low}, {high}]"


def test_no_two_series_share_a_marker_and_no_point_is_moved(study):
    markers = [style["marker"] for style in series_styles(map(str, range(40))).values()]
    assert len({each if isinstance(each, str) else each.vertices.tobytes() for each in markers}) == 40
    chart = next(each for each in charts(analyse_folder(study)) if each.name == "duration_influence_rate")
    (series,) = chart.draw().axes[0].containers
    assert list(series.lines[0].get_xdata()) == [1, 10, 30]


def test_without_records_a_mitigated_run_finds_its_own_baseline(study, tmp_path):
    rows = read_rows(study / "known_effect" / "sums.jsonl")[:50]
    wrong = [row | {"response": "Answer: B"} for row in rows]
    for name, content in {"my_arc": rows, "prompt_my_arc": wrong, "prompt_silence_my_arc": wrong}.items():
        write_rows(tmp_path / "disk" / f"{name}.jsonl", content)
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "linked").symlink_to(tmp_path / "disk")
    run("report.py", "--input_dir", tmp_path / "out")
    rates = {(row["task"], row["condition"]): row["influence_rate"] for row in summary(tmp_path / "out")}
    assert rates == {("my_arc", "text_only"): "", ("my_arc", "prompt"): "", ("my_arc", "prompt_silence"): "0.0"}


def test_a_large_study_scored_in_two_processes_gives_the_same_figures(study, tmp_path):
    shutil.copytree(study / "known_effect", tmp_path / "0")
    for copy in range(1, 3):
        (tmp_path / str(copy)).mkdir()
        for path in (tmp_path / "0").iterdir():
            os.link(path, tmp_path / str(copy) / path.name)
    assert sum(path.stat().st_size for path in tmp_path.rglob("*.jsonl")) > 20_000_000
    run("report.py", "--input_dir", tmp_path)
    keys = ("duration", "accuracy", "influence_rate", "excess", "beyond_filler", "paper_accuracy")
    figures = [
        sorted(tuple(row[key] for key in keys) for row in rows) for rows in (summary(tmp_path), summary(study) * 3)
    ]
    assert figures[0] == figures[1]


def test_the_report_and_the_script_take_the_same_baselines(tmp_path):
    def infer(name, *flags):
        run(SIMULATED, "--task_id", "sample_arc", *flags, "--output_path", tmp_path / f"{name}.jsonl")

    infer("plain")
    infer("prompted", "--task_split", "noise", "--mitigate_prompt")
    infer("warmer", "--task_split", "noise", "--temperature", 1)
    gaps = run("report.py", "--input_dir", tmp_path).stderr
    assert "prompted.jsonl: it is compared with a baseline that lacks its fix" in gaps
    rates = {row["path"]: row["influence_rate"] for row in summary(tmp_path)}
    for name, accepted in ("prompted.jsonl", True), ("warmer.jsonl", False):
        done = run("influence_rate.py", "--input_path", tmp_path / name, "--target_path", tmp_path / "plain.jsonl")
        assert ("differ in more than the audio" not in done.stderr) == bool(rates[name]) == accepted
