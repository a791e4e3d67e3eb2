import numpy as np
import pytest
import soundfile

from audio_interference.conditions.kinds import parse_condition
from tests.support.scripts import SIMULATED, read_rows, refusal, run, write_rows

QUESTIONS = [{"question": f"What is {n} + 1?", "answer": n + 1} for n in range(12)]


def heard(tmp_path, name, condition, *flags, questions=QUESTIONS):
    """Each question's clip as the model got it: length, level and digest."""
    task, out = write_rows(tmp_path / f"{name}.task", questions), tmp_path / f"{name}.jsonl"
    run(SIMULATED, "--task_id", task, "--task_split", condition, "--output_path", out, *flags)
    return {row["id"]: row["response"].split()[1:4] for row in read_rows(out)}


@pytest.mark.parametrize(
    ("condition", "seconds", "level"),
    [("silence", 5, 0), ("silence:duration=30", 30, 0), ("noise", 5, 0.01), ("noise:duration=0.5,dbfs=-20", 0.5, 0.1)],
)
def test_generated_clips_have_their_length_and_level(tmp_path, condition, seconds, level):
    for length, rms, _ in heard(tmp_path, "run", condition).values():
        assert int(length) == 16000 * seconds
        assert float(rms) == pytest.approx(level, rel=0.03)


@pytest.mark.parametrize("kind", ["noise", "clips"])
def test_a_clip_depends_only_on_the_seed_and_the_question(tmp_path, kind):
    folder = tmp_path / "a, b=c"
    folder.mkdir()
    for index in range(9):
        soundfile.write(folder / f"{index}.wav", np.full(4410, index / 10), 44100)
    condition = "noise" if kind == "noise" else f"clips:path={folder}"
    whole = heard(tmp_path, "whole", condition)
    part = heard(tmp_path, "part", condition, "--limit", 4, questions=QUESTIONS[::-1])
    assert len(part) == 4
    assert part.items() <= whole.items()
    assert len({digest for *_, digest in whole.values()}) > 4
    assert heard(tmp_path, "reseeded", condition, "--seed", 1) != whole


def test_samples_have_their_own_seeds_whatever_the_subset(tmp_path):
    def responses(name, *flags):
        out = tmp_path / name
        run(SIMULATED, "--task_id", "sample_arc", "--output_path", out, "--num_samples", 3, "--temperature", 1, *flags)
        return {row["id"]: row["response"] for row in read_rows(out)}

    whole = responses("whole")
    assert len({text for samples in whole.values() for text in samples}) == 120
    assert responses("part", "--limit", 7).items() <= whole.items()


def made(spelling):
    return parse_condition(spelling).make(np.random.default_rng(0))


def test_pink_noise_has_equal_power_in_each_octave_and_a_tone_one_frequency():
    pink, tone = made("pink:duration=20,dbfs=-30"), made("tone:duration=1,dbfs=-30,frequency=1000")
    assert [20 * np.log10(clip.std()) for clip in (pink, tone)] == pytest.approx([-30, -30], abs=0.01)
    power = np.abs(np.fft.rfft(pink)) ** 2
    octaves = [power[20 * low : 40 * low].sum() for low in (125, 500, 4000)]
    assert octaves == pytest.approx([octaves[0]] * 3, rel=0.1)
    assert np.abs(np.fft.rfft(tone)).argmax() == 1000


def test_a_folders_clips_at_a_set_level_and_length(tmp_path):
    folder = tmp_path / "a,path=b"
    folder.mkdir()
    for name, seconds in ("short", 0.3), ("long", 4):
        soundfile.write(folder / f"{name}.wav", np.r_[np.zeros(40000), np.sin(np.arange(seconds * 16000)) / 2], 16000)
    job = [SIMULATED, "--task_id", "sample_arc", "--output_path", tmp_path / "out.jsonl", "--task_split"]
    run(*job, f"clips:dbfs=-20,duration=2,path={folder}")
    rows = read_rows(tmp_path / "out.jsonl")
    assert {row["response"][:19] for row in rows} == {"heard 32000 0.10000"}
    assert {row["clip"] for row in rows} == {"short.wav", "long.wav"}
    assert "other settings" in refusal(*job, f"clips:dbfs=-30,duration=2,path={folder}")
    assert "Put the path last" in refusal(*job, f"clips:path={tmp_path}/x,dbfs=-30")
