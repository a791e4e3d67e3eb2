import os
import signal

from tests.support.scripts import refusal, start


def test_a_reader_that_has_left_ends_a_script_in_silence():
    reader, writer = os.pipe()
    os.close(reader)
    script = start("sweep.py", "--help", stdout=writer)
    os.close(writer)
    assert (script.communicate()[1], script.returncode) == ("", 128 + signal.SIGPIPE)


def test_any_other_broken_pipe_is_an_error(tmp_path):
    job = "from audio_interference.terminal.exits import run_script\ndef job(): raise BrokenPipeError\nrun_script(job)"
    (script := tmp_path / "job.py").write_text(job)
    assert "BrokenPipeError" in refusal(script)
