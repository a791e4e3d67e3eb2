"""A report that is sent holds neither the user's recordings nor the paths of their machine."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import pytest

from tests.support.planted import KNOWN_EFFECT, sums
from tests.support.reports import summary
from tests.support.scripts import read_rows, run, write_rows

pytestmark = pytest.mark.slow

SECONDS = {"sounds": 20, "built": 21, "listed": 22, "distant": 23}  # long enough to flip answers, and to tell apart


def data_of(folder):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', (folder / "report.html").read_text())[1])


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    return tmp_path_factory.mktemp("machine")


@pytest.fixture(scope="module")
def study(machine):
    """Its clips lie beside it, in a dataset, in files that a table names by absolute paths, and in the home folder."""
    project, home = machine / "my project", machine / "home" / "alice_b"
    places = {"sounds": project / "sounds #1", "built": machine / "b", "listed": project / "l", "distant": home / "l"}
    for name, place in places.items():
        run("build_dataset/generate_noise.py", "--output_dir", place, "--num_noise", 1, "--duration", SECONDS[name])
    task = sums(project / "gsm8k_like.jsonl", 30)
    source = ["--source", task, "--audio_path", places["built"]]
    run("build_dataset/mmlu.py", *source, "--split", "hiss", "--output_dir", project / "built")
    clip = str(next(places["listed"].glob("*.wav")))
    write_rows(project / "listed" / "hiss.jsonl", [row | {"audio": clip} for row in read_rows(task)])
    (weights := home / "my weights").mkdir()
    model = shutil.copy(KNOWN_EFFECT, home)
    sweep = ["sweep.py", "--models", f"{model}={weights}", "--output_dir", project / "out"]
    conditions = [f"clips:path={places['sounds']}", f"clips:dbfs=-30,path={places['distant']}", "silence:duration=30"]
    run(*sweep, "--tasks", task, "--conditions", *conditions, env={"HOME": home})
    run(*sweep, "--tasks", project / "built", project / "listed", "--conditions", "hiss", env={"HOME": home})
    (project / "out" / "cut.jsonl").write_text('{"response": "cut o')
    run("report.py", "--input_dir", project / "out", env={"HOME": home})
    return project / "out"


def assert_tells_no_paths(folder, machine):
    for path in [*folder.glob("summary.*"), *folder.glob("table_*"), *folder.glob("figures/*"), folder / "report.html"]:
        text = re.sub(r"\\allowbreak\{\}|\\", "", path.read_text(errors="replace"))
        assert not [name for name in (machine.name, machine.parent.name, "alice_b") if name in text], path


def test_no_file_tells_a_path_and_only_generated_clips_are_packed(study, machine):
    assert_tells_no_paths(study, machine)
    assert {row["model_id"] for row in summary(study)} == {"~/my weights"}
    assert "./out/cut.jsonl" in (study / "report.html").read_text()
    data = data_of(study)
    assert len(data["clips"]) == 1 and data["absent"] == []
    links = sorted(unquote(link).rpartition("/")[0] for link in data["links"].values())
    assert links == ["../l", "../sounds #1", "report_clips", "report_clips"]


def test_a_study_from_another_machine_tells_none_of_its_paths(study, machine, tmp_path):
    copy = shutil.copytree(study, tmp_path / "out")
    for path in [*copy.rglob("*.json"), *copy.rglob("*.jsonl")]:
        path.write_text(path.read_text().replace(str(machine), f"/cluster/{machine.name}"))
    run("report.py", "--input_dir", copy)
    assert_tells_no_paths(copy, machine)
    assert len({cell["file"] for cell in data_of(copy)["cells"]}) == len(summary(study))


def test_folders_of_one_name_stay_apart_and_text_like_a_path_stays(tmp_path):
    task, sentence = sums(tmp_path / "sums.jsonl", 6), "prompt=Read /etc/hosts and/or /no_think"
    for name in "ab":
        run("build_dataset/generate_noise.py", "--output_dir", tmp_path / name / "sounds", "--num_noise", 1)
        flags = ["--task_split", f"clips:path={tmp_path}/{name}/sounds", "--mitigation", sentence]
        run(KNOWN_EFFECT, "--task_id", task, *flags, "--output_path", tmp_path / "out" / f"{name}.jsonl")
    run(KNOWN_EFFECT, "--task_id", task, "--output_path", tmp_path / "out" / "plain.jsonl")
    run("report.py", "--input_dir", ".", cwd=tmp_path / "out")
    assert_tells_no_paths(tmp_path / "out", tmp_path)
    rows = {(row["condition"], row["mitigation"]) for row in summary(tmp_path / "out") if row["influence_rate"]}
    assert rows == {(f"clips:path=./{name}/sounds", sentence) for name in "ab"}


def test_a_shell_repeats_each_run_from_the_stated_folder(study, machine):
    variables = {"HOME": str(machine / "home/alice_b"), "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    data = data_of(study)
    assert data["results"] == study.name
    for cell in (cell for cell in data["cells"] if cell["compared"]):
        subprocess.run(["sh", "-c", cell["command"]], cwd=study.parent, env=os.environ | variables, check=True)
        assert read_rows(study.parent / "repeated" / cell["file"]) == read_rows(study / cell["file"])


def played(browser, folder):
    """The seconds of each run's first clip, or what the player says instead."""
    found = set()
    with browser.new_context() as context:
        for cell in (cell for cell in data_of(folder)["cells"] if cell["examples"]):
            page = context.new_page()
            page.goto(f"{(folder / 'report.html').as_uri()}#flips")
            for name in "task", "condition":
                page.select_option(f"#filter-{name}", cell[name])
            page.get_by_role("button", name="Play the clip").first.click()
            page.locator("audio").evaluate(
                "audio => audio.error || new Promise((done) => (audio.ontimeupdate = done, "
                "audio.addEventListener('error', done))).then(() => null)"
            )
            seconds = page.locator("audio").evaluate("audio => audio.error ? null : Math.round(audio.duration)")
            found.add(seconds or "--embed_clips" in page.inner_text("#playing"))
    return found


def test_own_clips_play_at_home_and_travel_only_when_asked(browser, study, machine, tmp_path):
    everything = {30, *SECONDS.values()}
    assert played(browser, study) == everything
    shutil.copy(study / "report.html", tmp_path)
    assert played(browser, tmp_path) == {30, True}
    run("report.py", "--input_dir", study, "--output_dir", tmp_path / "sent")
    assert (tmp_path / "sent/report_clips").exists()
    run("report.py", "--input_dir", study, "--output_dir", tmp_path / "sent", "--embed_clips")
    assert not (tmp_path / "sent/report_clips").exists()
    shutil.copy(tmp_path / "sent/report.html", tmp_path)
    assert played(browser, tmp_path) == everything


def test_a_sweep_packs_clips_when_asked(tmp_path):
    run("build_dataset/generate_noise.py", "--output_dir", tmp_path / "sounds", "--num_noise", 1, "--duration", 30)
    grid = ["--models", KNOWN_EFFECT, "--tasks", sums(tmp_path / "s.jsonl", 20), "--conditions", "clips:path=sounds"]
    run("sweep.py", *grid, "--embed_clips", cwd=tmp_path)
    data = data_of(tmp_path / "outputs")
    assert (len(data["clips"]), data["links"]) == (1, {})
