import numpy as np
import pytest
import soundfile

from tests.support.scripts import SIMULATED, read_rows, run, write_rows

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
