"""No request is asked twice, and no answer is given to another request than its own."""

import json
import shutil
from collections import Counter

import pytest

from audio_interference.analysis.folder_analysis import analyse_folder
from tests.support.scripts import ROOT, SIMULATED, read_rows, run

FIX = """
from dataclasses import replace
from audio_interference.inference import Mitigation

def fix(request):
    if request.audio is None or request.audio.any():
        return request
    return replace(request, audio=None)

MITIGATION = Mitigation(apply=fix)
"""
QUESTIONS = 6


def sweep(folder, *mitigations, flags=(), status=0, **env):
    """The number of requests that it made."""
    log = folder.with_suffix(".log")
    log.write_text("")
    grid = ["--tasks", "sample_arc", "--limit", QUESTIONS, "--conditions", "silence", "noise", "--temperatures", 0.7]
    command = ["--models", ROOT / SIMULATED, *grid, "--mitigations", *mitigations, "--output_dir", folder, *flags]
    run("sweep.py", *command, env={"SIM_LOG": log, **env}, status=status)
    return sum(line != "load" for line in log.read_text().split())


def answers(folder):
    """By file, without a trace of reuse."""
    return {
        path.relative_to(folder).as_posix(): [row | {"reused_from": None} for row in read_rows(path)]
        for path in folder.rglob("*.jsonl")
    }


@pytest.fixture(scope="module")
def fixes(tmp_path_factory):
    script = tmp_path_factory.mktemp("fix") / "no_silence.py"
    script.write_text(FIX)
    return [script, "drop_audio"]


@pytest.fixture(scope="module")
def study(tmp_path_factory, fixes):
    folder = tmp_path_factory.mktemp("reuse") / "out"
    assert sweep(folder, *fixes, "none") == (4 + 1) * QUESTIONS  # the plain cells, and once without the clip
    return folder


def test_each_answer_comes_from_the_same_request(study):
    sources = {
        path.relative_to(study / "simulated")
        .as_posix()
        .replace("temperature0.7", "t")
        .removesuffix("sample_arc.jsonl"): {
            row.get("reused_from", "").replace("temperature0.7", "t").removesuffix("sample_arc.jsonl")
            for row in read_rows(path)
        }
        for path in study.rglob("*.jsonl")
    }
    assert {name: each for name, (each,) in sources.items() if each} == {
        "no_silence-t/": "t/",
        "no_silence-t/control_": "t/control_",
        "no_silence-t/noise_": "t/noise_",
        "drop_audio-t/": "t/",
        "drop_audio-t/control_": "t/control_",
        "drop_audio-t/silence_": "no_silence-t/silence_",
        "drop_audio-t/noise_": "no_silence-t/silence_",
    }
    costs = [each.cost for each in analyse_folder(study).fixed.values()]
    assert costs == [1] * 4


def test_reused_rows_are_those_that_a_single_run_gets(study, fixes, tmp_path):
    for fix, name in (fixes[0], "no_silence"), (fixes[1], "drop_audio"):
        flags = ["--task_id", "sample_arc", "--limit", QUESTIONS, "--task_split", "noise", "--temperature", 0.7]
        run(SIMULATED, *flags, "--mitigation", fix, "--output_path", tmp_path / f"{name}.jsonl")
        cell = f"simulated/{name}-temperature0.7/noise_sample_arc.jsonl"
        assert answers(tmp_path)[f"{name}.jsonl"] == answers(study)[cell]


@pytest.mark.slow
def test_a_later_sweep_reuses_an_earlier_one_even_across_a_kill(study, fixes, tmp_path):
    folder = tmp_path / "out"
    assert sweep(folder, "none") == 4 * QUESTIONS
    fifth = read_rows(study / "simulated/temperature0.7/sample_arc.jsonl")[4]["question"]
    before_the_kill = sweep(folder, *fixes, SIM_DIE_ON=fifth, status=1)
    saved = sum(path.read_text().count("\n") - 1 for path in folder.rglob("*.partial"))
    assert 0 < saved < before_the_kill
    assert sweep(folder, *fixes) == QUESTIONS - saved
    assert answers(folder) == answers(study)


@pytest.mark.slow
def test_answers_of_another_seed_or_library_or_with_an_error_are_not_reused(study, tmp_path):
    def asked_again(name, change):
        folder = shutil.copytree(study, tmp_path / name)
        for place in folder.glob("simulated/*-temperature0.7"):
            shutil.rmtree(place)
        change(folder / "simulated/temperature0.7/sample_arc.jsonl")
        sweep(folder, "drop_audio")
        rows = read_rows(folder / "simulated/drop_audio-temperature0.7/sample_arc.jsonl")
        return Counter("reused_from" in row for row in rows)[False]

    def in_record(change):
        def edit(path):
            record = json.loads((file := path.with_name(f"{path.name}.run.json")).read_text())
            change(record)
            file.write_text(json.dumps(record))

        return edit

    def fail_one(path):
        first, *others = read_rows(path)
        path.write_text("".join(json.dumps(row) + "\n" for row in [first | {"error": "down"}, *others]))

    assert asked_again("seed", in_record(lambda record: record["settings"].update(seed=9))) == QUESTIONS
    assert asked_again("library", in_record(lambda record: record["libraries"].update(numpy="1.0"))) == QUESTIONS
    assert asked_again("error", fail_one) == 1
