"""Audio as users have it."""

import io
import struct
import warnings

import numpy as np
import pytest
import soundfile
from scipy.io import wavfile

from audio_interference.audio.codec import BadClipError, decode, encode_wav
from audio_interference.audio.folders import usable_clips
from audio_interference.terminal.errors import UserError
from tests.support.scripts import SIMULATED, questions_left, read_rows, refusal, run, write_rows


def tone(rate, seconds=1.0):
    return 0.2 * np.sin(2 * np.pi * 440 * np.arange(round(rate * seconds)) / rate)


@pytest.mark.parametrize(
    ("name", "subtype", "rate", "channels"),
    [
        ("a.wav", "PCM_U8", 8000, 1),
        ("a.wav", "PCM_24", 44100, 2),
        ("a.wav", "DOUBLE", 96000, 6),
        ("a.flac", "PCM_16", 22050, 2),
        ("a.ogg", "VORBIS", 44100, 1),
        ("a.ogg", "OPUS", 48000, 2),
        ("a.mp3", "MPEG_LAYER_III", 44100, 2),
    ],
)
def test_every_format_keeps_its_length_level_and_pitch(tmp_path, name, subtype, rate, channels):
    soundfile.write(tmp_path / name, np.tile(tone(rate)[:, None], channels), rate, subtype)
    samples = decode(tmp_path / name)
    assert samples.shape == (16000,)
    assert samples.std() == pytest.approx(0.2 / 2**0.5, rel=0.05)
    assert np.abs(np.fft.rfft(samples)).argmax() == 440


def test_unusual_wav_files_decode_to_their_duration_or_are_refused(shared_data):
    refused = set()
    for path in (shared_data / "wav_forms").glob("*.wav"):
        try:
            samples = decode(path)
        except BadClipError:
            refused.add(path.stem.rpartition("-")[2])
            continue
        with warnings.catch_warnings(action="ignore"):  # SciPy reads no μ-law, and that file has 9 samples
            rate, expected = (8000, [0] * 9) if "ulaw" in path.name else wavfile.read(path)
        assert len(samples) == pytest.approx(len(expected) * 16000 / rate, abs=1), path.name
    assert refused == {"36bit", "45bit", "53bit", "64bit"}


def test_a_folder_as_users_have_it(tmp_path):
    for name in ("B.WAV", "sub dir/cafe\u0301 1.flac", "a.mp3", "__MACOSX/a.wav", ".cache/a.wav"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        soundfile.write(tmp_path / name, tone(16000), 16000)
    (tmp_path / "._B.WAV").write_bytes(b"\0\5\26\7")
    (tmp_path / "notes.txt").write_text("clips")
    (tmp_path / "sub dir" / "loop").symlink_to(tmp_path)
    assert list(usable_clips(tmp_path, False)) == ["B.WAV", "a.mp3", "sub dir/caf\u00e9 1.flac"]


def a_day_long_header():
    wav = bytearray(encode_wav(np.zeros(86400)))
    struct.pack_into("<II", wav, 24, 1, 2)
    return bytes(wav)


BAD_CLIPS = {
    "is empty": b"",
    "is not readable": b"RIFF but not really",
    "holds no samples": encode_wav(np.zeros(0)),
    "holds NaN": encode_wav(np.array([0, np.nan] * 800), "FLOAT"),
    "over the limit of 300 s": a_day_long_header(),
}


@pytest.mark.parametrize("problem", BAD_CLIPS)
def test_a_bad_clip_is_named(tmp_path, problem):
    (tmp_path / "bad.wav").write_bytes(BAD_CLIPS[problem])
    with pytest.raises(UserError, match=rf"bad\.wav .*{problem}.*--skip_bad_clips"):
        usable_clips(tmp_path, False)


def test_a_bad_clip_stops_a_run_before_the_model_unless_skipped(tmp_path, out):
    (tmp_path / "bad.wav").write_bytes(BAD_CLIPS["holds NaN"])
    soundfile.write(tmp_path / "blip.wav", tone(16000, 0.01), 16000)
    job = [SIMULATED, "--task_id", "sample_arc", "--task_split", f"clips:path={tmp_path}", "--output_path", out]
    assert "bad.wav" in refusal(*job, env={"SIM_LOG": tmp_path / "log"})
    assert not (tmp_path / "log").exists()
    assert "bad.wav" in run(*job, "--skip_bad_clips").stderr
    assert {(row["clip"], row["response"].split()[1]) for row in read_rows(out)} == {("blip.wav", "1600")}


def test_a_datasets_bad_clip_fails_its_question_until_it_is_replaced(tmp_path, out):
    rows = [{"question": f"{name}?", "answer": 1, "audio": f"{name}.wav"} for name in ("good", "bad")]
    soundfile.write(tmp_path / "good.wav", tone(8000), 8000)
    (tmp_path / "bad.wav").touch()
    job = [
        SIMULATED,
        "--task_id",
        write_rows(tmp_path / "rows.jsonl", rows),
        "--task_split",
        "test",
        "--output_path",
        out,
    ]
    assert "bad.wav" in refusal(*job)
    assert "1 of 2 questions failed" in refusal(*job, "--skip_bad_clips")
    assert [row.get("error") for row in read_rows(out)] == [None, "the clip bad.wav is empty"]
    soundfile.write(tmp_path / "bad.wav", tone(8000), 8000)
    assert questions_left(run(*job)) == (1, 2)


def test_a_flac_that_states_no_length_is_read_to_its_end():
    def piped(samples):
        soundfile.write(buffer := io.BytesIO(), samples, 16000, format="FLAC")
        data = bytearray(buffer.getvalue())
        data[21] &= 0xF0  # the header's 36 bits for the number of samples
        data[22:26] = bytes(4)
        return buffer.getvalue(), bytes(data)

    whole, without_length = piped(np.random.default_rng(0).uniform(-0.5, 0.5, (20_000, 2)))
    assert np.array_equal(decode(without_length), decode(whole))
    with pytest.raises(BadClipError, match="longer than the limit of 300 s"):
        decode(piped(np.zeros(301 * 16000, np.int16))[1])
