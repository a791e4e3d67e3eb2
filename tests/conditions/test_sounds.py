"""A user's own sound, and mixtures."""

import numpy as np
import pytest

from audio_interference.conditions.mixture import parse_sound
from audio_interference.inference.planning import open_materials
from tests.support.planted import sums
from tests.support.reports import summary
from tests.support.scripts import ROOT, SIMULATED, read_record, read_rows, refusal, run

SOUND = """import numpy as np

def sound(rng, hz: float = 440):
    return {}
"""
TONE = "0.1 * np.sin(2 * np.pi * (hz * np.arange(8000) / 16000 + rng.random()))"


def sound(path, result=TONE):
    path.write_text(SOUND.format(result))
    return path


def clips_of(condition):
    materials = open_materials(False)
    stimuli = materials.stimuli(*materials.choose(materials.task("sample_arc"), condition), 0, 3)
    stimuli.prepare(stimuli.questions)
    return [stimuli.clips.load(question) for question in stimuli.questions]


def test_a_sound_gets_its_parameters_and_a_seed_for_each_question(tmp_path):
    clips = clips_of(name := f"{sound(tmp_path / 'tone.py')}:hz=880")
    assert [2 * np.abs(np.fft.rfft(clip)).argmax() for clip in clips] == [880] * 3
    assert len({clip.tobytes() for clip in clips}) == 3
    assert np.array_equal(clips, clips_of(name))


def test_a_sound_is_recorded_and_resumed_by_its_samples(tmp_path, out):
    script, log = sound(tmp_path / "tone.py"), {"SIM_LOG": tmp_path / "log"}
    job = [SIMULATED, "--task_id", "sample_arc", "--task_split", f"{script}:hz=880.0", "--output_path", out]
    refusal(*job, env={"SIM_FAIL_ON": "tadpole"})
    script.write_text(f"# A comment changes no sample.\n{script.read_text()}")
    run(*job, env=log)
    assert len((tmp_path / "log").read_text().split()) == 2  # a load, and the one that failed
    assert {row["clip"] for row in read_rows(out)} == {"tone.py:hz=880"}
    assert read_record(out)["settings"]["audio"] == "script tone.py:hz=880"
    sound(script, f"2 * {TONE}")
    assert "--overwrite" in refusal(*job)


@pytest.mark.parametrize(
    ("result", "given", "cause"),
    [
        (TONE, "hertz=1", "hz"),
        (TONE, "hz=high", "takes a number"),
        ("np.random.rand(8000) / 9", "", "differently each time"),
        ("np.ones((8000, 2))", "", "shape"),
        ("np.ones(8000) * 32000", "", "full scale"),
        ("np.zeros(16000 * 301)", "", "limit"),
        ("1 / 0", "", "line 4"),
    ],
)
def test_a_bad_sound_is_named_before_the_model_loads(tmp_path, out, result, given, cause):
    job = ["--task_id", "sample_arc", "--task_split", f"{sound(tmp_path / 'bad.py', result)}:{given}"]
    line = refusal(SIMULATED, *job, "--output_path", out, env={"SIM_LOG": tmp_path / "log"})
    assert cause in line and "bad.py" in line
    assert not (tmp_path / "log").exists()


@pytest.mark.slow
def test_a_parameter_is_drawn_as_a_curve_and_the_report_never_runs_the_script(tmp_path):
    script = sound(tmp_path / "tone.py")
    conditions = ["tone.py:hz=440", "./tone.py:hz=880", "tone", "./tone.py+noise:dbfs=-30", "./tone.py+noise:dbfs=-50"]
    grid = ["--tasks", sums(tmp_path / "sums.jsonl", 20), "--conditions", *conditions]
    run("sweep.py", "--models", ROOT / SIMULATED, *grid, cwd=tmp_path)
    script.write_text("raise SystemExit(7)")
    run("report.py", "--input_dir", out := tmp_path / "outputs")
    assert {row["condition"] for row in summary(out)} > {each.removeprefix("./") for each in conditions}
    assert {"hz_of_tone_influence_rate.pdf", "dbfs_of_noise_influence_rate.pdf"} < {
        each.name for each in out.glob("*/*")
    }
    assert not [path for path in out.glob("*.*") if path.name != "sweep.json" and str(tmp_path) in path.read_text()]


@pytest.mark.slow
@pytest.mark.parametrize(("noise", "ratio"), [("noise:dbfs=-36", 10), ("pink:dbfs=-26,duration=1", 0)])
def test_a_mixture_has_the_signal_to_noise_ratio_that_was_asked_for(noise, ratio):
    for speech, mixed in zip(clips_of("speech"), clips_of(f"speech+{noise}"), strict=True):
        rest = mixed[: len(speech)] - speech
        assert 10 * np.log10(np.mean(speech**2) / np.mean(rest**2)) == pytest.approx(ratio, abs=0.2)


def test_two_noises_of_a_mixture_are_independent():
    for clip in clips_of("noise+noise"):
        assert 10 * np.log10(np.mean(clip**2)) == pytest.approx(-37, abs=0.1)


def test_a_plus_in_a_number_or_a_folders_name_mixes_nothing(tmp_path):
    (folder := tmp_path / "c++").mkdir()
    assert len(parse_sound("tone:frequency=1e+3").parts) == 1
    assert [part.family for part in parse_sound(f"clips:path={folder}+noise").parts] == ["clips", "noise"]


@pytest.mark.parametrize(
    ("condition", "cause"),
    [("noise+filler", "only sounds"), ("noise+nois", "noise"), ("+".join(["tone:dbfs=-6"] * 2), "their levels")],
)
def test_a_bad_mixture_is_refused(out, condition, cause):
    assert cause in refusal(SIMULATED, "--task_id", "sample_arc", "--task_split", condition, "--output_path", out)
