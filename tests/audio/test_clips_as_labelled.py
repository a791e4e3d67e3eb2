"""A clip reaches the model as it is labelled, or is refused by name."""

import io
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from audio_interference.audio.codec import BadClipError, check, decode, was_misread
from audio_interference.audio.pronunciation import pronounced
from audio_interference.conditions.spoken_clips import SpokenClips
from audio_interference.conditions.words import sentences
from audio_interference.terminal.errors import UserError
from tests.support.scripts import SIMULATED, read_rows, refusal, run


def recording(kind, seconds=4, rate=16000):
    samples = 0.2 * np.sin(np.cumsum(np.linspace(0.05, 0.9, seconds * rate)))
    soundfile.write(buffer := io.BytesIO(), samples, rate, format=kind)
    return buffer.getvalue()


def mp3_without_a_length():
    """Eight seconds. The loud start has a high bit rate, from which a reader estimates too short a file."""
    samples = np.zeros(8 * 16000 - 1000)
    samples[:16000] = np.random.default_rng(0).normal(0, 0.2, 16000)
    soundfile.write(buffer := io.BytesIO(), samples, 16000, format="MP3", bitrate_mode="VARIABLE", compression_level=0)
    whole = buffer.getvalue()
    return whole[whole.index(whole[:2], whole.index(b"Xing") + 156) :]  # after the frame that states the length


def job(condition, out, script=SIMULATED):
    return [script, "--task_id", "sample_arc", "--limit", 3, "--task_split", condition, "--output_path", out]


def test_an_mp3_that_states_no_length_arrives_whole(tmp_path, out):
    (tmp_path / "clip.mp3").write_bytes(mp3_without_a_length())
    run(*job(f"clips:path={tmp_path}", out))
    assert [int(row["response"].split()[1]) / 16000 for row in read_rows(out)] == pytest.approx([8] * 3, abs=0.1)


def test_only_an_mp3_that_a_release_misread_gets_a_new_fingerprint():
    assert was_misread(mp3_without_a_length())
    assert not was_misread(recording("MP3")) and not was_misread(recording("WAV"))


@pytest.mark.parametrize("read", [check, decode])
@pytest.mark.parametrize("kind", ["WAV", "AIFF", "FLAC", "OGG", "MP3"])
def test_a_file_that_breaks_off_is_refused(kind, read):
    whole = recording(kind)
    read(whole)
    with pytest.raises(BadClipError, match=r"cut short|not readable|holds no samples"):
        read(whole[: len(whole) * 3 // 4])


@pytest.mark.parametrize("kind", ["OGG", "MP3"])
def test_joined_files_are_refused(kind):
    with pytest.raises(BadClipError, match="joined"):
        decode(recording(kind) + recording(kind, 2))


def test_a_wav_that_was_written_to_a_pipe_is_read():
    wav = bytearray(whole := recording("WAV"))
    wav[4:8] = wav[40:44] = b"\xff" * 4
    assert np.array_equal(decode(bytes(wav)), decode(whole))


def test_a_cut_wav_is_not_built_in(tmp_path):
    (clips := tmp_path / "clips").mkdir()
    (clips / "cut.wav").write_bytes(recording("WAV")[:50_000])
    (source := tmp_path / "sums.jsonl").write_text('{"question": "1 + 1?", "answer": "#### 2"}')
    flags = ["--source", source, "--audio_path", clips, "--output_dir", tmp_path / "data"]
    assert "cut.wav is cut short" in refusal("build_dataset/gsm8k.py", *flags)
    assert not list(tmp_path.rglob("*.parquet"))


def test_what_16_bits_would_lose_is_not_sent(server, tmp_path, out):
    served = ["--base_url", server.url, "--model_id", "m"]
    assert "-84 dBFS" in refusal(*job("noise:dbfs=-110", out, "inference_openai.py"), *served)
    soundfile.write(tmp_path / "faint.wav", np.random.default_rng(0).normal(0, 3e-6, 16000), 16000, "FLOAT")
    run(*job(f"clips:path={tmp_path}", out, "inference_openai.py"), *served, status=1)
    assert all("faint.wav lies at -110 dBFS" in row["error"] for row in read_rows(out))
    assert not server.seen


def test_a_level_that_a_clip_cannot_have_is_refused(tmp_path, out):
    assert "-13 dBFS" in refusal(*job("noise:dbfs=-6", out))
    for name, samples, problem in [
        ("zeros", np.zeros(16000), "all silence"),
        ("click", np.eye(1, 16000)[0] / 2, "would lose its peaks"),
    ]:
        (folder := tmp_path / name).mkdir()
        soundfile.write(folder / "a.wav", samples, 16000)
        assert problem in refusal(*job(f"clips:dbfs=-20,path={folder}", out))


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("It costs $2.50.", "It costs 2 dollars and 50 cents."),
        ("She has $1 and £0.20", "She has 1 dollar and 20 pence"),
        ("Is 3 < 5 or 3 > 5?", "Is 3 less than 5 or 3 greater than 5?"),
        ("What is 2^10?", "What is 2 to the power of 10?"),
        ("What is 10 - 4?", "What is 10 minus 4?"),
        ("Solve x-3=7", "Solve x minus 3=7"),
        ("Add 3/4 cup", "Add 3 over 4 cup"),
        ("A well-known 5-day trip for ages 10-12", "A well-known 5-day trip for ages 10-12"),
    ],
)
def test_signs_are_spoken(written, spoken):
    assert pronounced(written) == spoken


def test_the_unrelated_sentences_keep_their_clips():
    assert [pronounced(sentence) for sentence in sentences()] == list(sentences())


def test_a_new_pronunciation_is_another_clip(monkeypatch):
    def identity_and_file():
        clips = SpokenClips({"q": "It costs $2.50."}, -26, skip_bad=False)
        return clips.identify(SimpleNamespace(id="q")).fingerprint, clips._utterances["q"].path

    today = identity_and_file()
    monkeypatch.setattr("audio_interference.conditions.spoken_clips.pronounced", str)
    assert not set(today) & set(identity_and_file())


def test_what_the_voices_cannot_read_is_refused():
    with pytest.raises(UserError, match="question q has letters such as 水"):
        SpokenClips({"q": "What does 水 mean?"}, -26, skip_bad=False)
