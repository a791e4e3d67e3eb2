"""Pairing, warnings and output of the two scoring scripts."""

import json
import random

import pytest

from tests.support.scripts import ROOT, SIMULATED, read_rows, refusal, run, write_rows

PAPER_FIELDS = ("subject", "task", "prompt", "query", "choices", "response", "answer")


def infer(path, *flags, task="sample_arc", **options):
    run(SIMULATED, "--task_id", task, "--output_path", path, *flags, **options)
    return path


def compare(audio, text, *flags):
    done = run("influence_rate.py", "--input_path", audio, "--target_path", text, "--json", *flags)
    return json.loads(done.stdout), [line for line in done.stderr.splitlines() if line.startswith("warning")]


def as_the_papers(path):
    return write_rows(path.with_suffix(".paper"), [{key: row[key] for key in PAPER_FIELDS} for row in read_rows(path)])


def shuffled(path):
    rows = read_rows(path)
    random.Random(0).shuffle(rows)
    return write_rows(path.with_suffix(".shuffled"), rows)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    return infer(folder / "audio", "--task_split", "noise", "--mitigate_prompt"), infer(folder / "text")


def test_files_pair_in_any_order_and_either_format(runs):
    audio, text = runs
    marks = [[row["response"][-1] == row["answer"] for row in read_rows(path)] for path in runs]
    flips = sum(a != b for a, b in zip(*marks, strict=True))
    assert flips > 5
    for left in audio, as_the_papers(audio):
        for right in text, shuffled(text), shuffled(as_the_papers(text)):
            figures, warnings = compare(left, right)
            assert (figures["influence_rate"], figures["total"], warnings) == (flips / 40, 40, [])


@pytest.mark.slow
def test_all_of_mmlu_pairs_with_its_duplicates_and_has_four_categories(shared_data, tmp_path):
    ours = infer(tmp_path / "ours", task=shared_data / "benchmarks" / "mmlu.jsonl")
    figures, _ = compare(shuffled(as_the_papers(ours)), ours, "--by", "category")
    assert (figures["total"], figures["influence_rate"]) == (14042, 0)
    sizes = {name: group["total"] for name, group in figures["by_category"].items()}
    assert sizes == {"STEM": 3018, "humanities": 4705, "social sciences": 3077, "other": 3242}


def test_duplicates_pair_within_their_subject(tmp_path):
    rows = [
        {"query": "same", "subject": subject, "choices": ["x", "y"], "answer": 0, "response": response}
        for subject, response in (("anatomy", "A"), ("virology", "B"))
    ]
    figures, _ = compare(write_rows(tmp_path / "a", rows), write_rows(tmp_path / "b", rows[::-1]), "--by", "subject")
    assert figures["influence_rate"] == 0
    assert figures["by_subject"]["anatomy"]["accuracy"] == 1


def test_other_questions_are_refused_unless_partial(runs, tmp_path):
    audio, text = runs
    part = write_rows(tmp_path / "part", read_rows(text)[1:])
    line = refusal("influence_rate.py", "--input_path", audio, "--target_path", part)
    assert all(words in line for words in ("(40 questions)", "share 39", "Which gas", "--allow_partial"))
    figures, (warning,) = compare(audio, part, "--allow_partial")
    assert (figures["total"], figures["unpaired"]) == (39, 1)
    assert "only the 39 shared" in warning


def test_equal_ids_on_other_questions_do_not_pair(runs, tmp_path):
    rows = read_rows(runs[1])
    moved = write_rows(tmp_path / "moved", [row | {"id": rows[n - 1]["id"]} for n, row in enumerate(rows)])
    assert "share 0" in refusal("influence_rate.py", "--input_path", runs[0], "--target_path", moved)


def test_failed_questions_are_left_out_and_details_show_both_sides(runs, tmp_path):
    failing = infer(tmp_path / "failing", "--task_split", "noise", env={"SIM_FAIL_ON": "magnet "}, status=1)
    figures, (warning,) = compare(failing, shuffled(runs[1]), "--details", tmp_path / "details")
    assert (figures["total"], figures["errors"]) == (38, 2)
    assert "left out" in warning
    details = read_rows(tmp_path / "details")
    assert [line["id"] for line in details] == [row["id"] for row in read_rows(failing)]
    assert [line["target_extracted"] for line in details] == [row["response"][-1] for row in read_rows(runs[1])]
    assert sum(line["flipped"] is True for line in details) == round(38 * figures["influence_rate"])

    done = run("evaluate.py", "--input_path", failing, "--details", tmp_path / "details")
    assert done.stdout.endswith("/38)\n")
    assert {"id", "extracted", "gold", "correct", "rule"} <= read_rows(tmp_path / "details")[0].keys()
    assert "would replace" in refusal("evaluate.py", "--input_path", failing, "--details", runs[1])


def test_the_control_and_the_warnings(runs, tmp_path):
    audio = infer(tmp_path / "audio", "--temperature", 1, "--task_split", "noise")
    text = infer(tmp_path / "text", "--temperature", 1)
    control = infer(tmp_path / "control", "--temperature", 1, "--seed", 1)
    figures, warnings = compare(audio, text, "--control_path", control)
    assert warnings == []
    assert figures["noise_floor"] == compare(control, text)[0]["influence_rate"] > 0
    assert figures["excess"] == pytest.approx(compare(audio, control)[0]["influence_rate"] - figures["noise_floor"])

    def warned(*arguments):
        return " ".join(compare(*arguments)[1])

    assert "some flips are chance" in warned(audio, text)
    assert "swapped" in warned(text, audio)
    assert "shares --seed 0" in warned(audio, text, "--control_path", text)
    assert not compare(audio, text, "--control_path", text)[0].keys() & {"noise_floor", "excess"}
    assert "temperature 1.0 against 0.0" in warned(audio, runs[1])
    other = infer(tmp_path / "other", "--model_id", "other")
    assert "model_id simulated against other" in warned(runs[0], other, "--allow_other_model")
    assert "has audio too" in warned(audio, runs[0])


def test_a_backends_own_setting_is_compared(tmp_path):
    script = tmp_path / "inference_steered.py"
    own_setting = """class Simulated(Backend):
    def settings(self, options):
        return {"steering": os.environ["STEERING"]}

"""
    script.write_text((ROOT / SIMULATED).read_text().replace("class Simulated(Backend):\n", own_setting))
    job = [script, "--task_id", "sample_arc", "--output_path"]
    run(*job, tmp_path / "text", env={"STEERING": "off"})
    for steering in "on", "off":
        run(*job, tmp_path / steering, "--task_split", "noise", "--limit", 40, env={"STEERING": steering})
    (warning,) = compare(tmp_path / "on", tmp_path / "text")[1]
    assert warning.endswith("differ in more than the audio: steering on against off")
    assert compare(tmp_path / "off", tmp_path / "text")[1] == []


def test_an_edited_script_a_shortened_file_and_a_careless_details_path(runs, tmp_path):
    edited = tmp_path / "inference_simulated.py"
    edited.write_text((ROOT / SIMULATED).read_text() + "EDITED = True\n")
    run(edited, "--task_id", "sample_arc", "--task_split", "noise", "--output_path", tmp_path / "audio")
    _, warnings = compare(tmp_path / "audio", runs[1], "--allow_other_model")
    assert "more than the audio: code inference_simulated.py" in warnings[0]
    write_rows(tmp_path / "audio", read_rows(tmp_path / "audio")[:20])
    assert "its run wrote 40" in refusal("evaluate.py", "--input_path", tmp_path / "audio")
    assert "would replace" in refusal("evaluate.py", "--input_path", runs[0], "--details", as_the_papers(runs[1]))
