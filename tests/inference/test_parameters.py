"""A script's parameters, and the settings of a fix on the scoreboard."""

from typing import Literal

import pytest

from audio_interference.analysis.fix_verdicts import FixVerdict
from audio_interference.analysis.folder_analysis import analyse_folder
from audio_interference.inference.parameters import check_arguments
from audio_interference.terminal.calls import read_arguments, spell_call
from audio_interference.terminal.errors import UserError
from tests.support.planted import sums, tones
from tests.support.reports import compile_latex
from tests.support.scripts import ROOT, read_record, refusal, run

LISTENER = ROOT / "tests/support/inference_listener.py"
GATE = """from dataclasses import replace
from audio_interference.inference import Mitigation

def mitigation(shortest: float = 0.1):
    def apply(request):
        is_short = request.audio is not None and len(request.audio) < 16000 * shortest
        return replace(request, audio=None) if is_short else request
    return Mitigation(apply=apply)
"""


def function(n: int, x: float = 1, on: bool = True, mode: Literal["a", "b"] = "a", cap: int | None = 3, words="w"):
    pass


@pytest.mark.parametrize(
    ("typed", "spelt"),
    [
        ("x=.30, n=2", "n=2,x=0.3"),
        ("n=2,x=1e3,on=False,", "n=2,x=1000,on=false"),
        ("n=-1,cap=None,mode=b", "n=-1,mode=b,cap=none"),
        ("words=yes, or no,n=0", "n=0,words=yes, or no"),
    ],
)
def test_equal_values_get_one_name(typed, spelt):
    assert spell_call("f", check_arguments(function, read_arguments(typed))) == f"f:{spelt}"


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("x=1", "needs n"),
        ("n=1.5", "whole number"),
        ("n=1,x=nan", "takes a number"),
        ("n=1,x=0,5", "takes a number"),
        ("n=1,on=maybe", "true or false"),
        ("n=1,mode=c", "a or b"),
        ("n=1,mod=a", "mode"),
        ("n=1,n=2", "once"),
        ("3", "name=value"),
    ],
)
def test_a_value_that_does_not_fit_is_refused(typed, cause):
    with pytest.raises(UserError, match=cause):
        check_arguments(function, read_arguments(typed))


@pytest.mark.parametrize(
    "given", ["speech_gate:treshold=0.3", "speech_gate:threshold=2", "drop_audio:x=1", "prompt:x=1"]
)
def test_a_bundled_fix_checks_its_parameters(given, out):
    line = refusal(LISTENER, "--task_id", "sample_arc", "--mitigation", given, "--output_path", out)
    assert ("threshold" if "gate" in given else "no parameters") in line


@pytest.mark.slow
@pytest.mark.figures
def test_the_settings_of_a_fix_are_rows_and_form_a_curve(tmp_path):
    (tmp_path / "gate.py").write_text(GATE)
    grid = ["--tasks", sums(tmp_path / "sums.jsonl", 100), "--listening", tones(tmp_path / "tones.jsonl", 60)]
    grid += ["--conditions", "noise:duration=0.25", "--mitigations", "none"]
    run("sweep.py", "--models", LISTENER, *grid, *(f"./gate.py:shortest={n}" for n in (".10", 0.3, 0.5)), cwd=tmp_path)
    (board,) = analyse_folder(out := tmp_path / "outputs").boards
    assert [line.name for line in board.lines] == [f"gate:shortest={n}" for n in (0.1, 0.3, 0.5)]
    assert [line.effect.value for line in board.lines] == pytest.approx([0, 0.3, 0.3])
    assert [line.least_retained.value for line in board.lines] == pytest.approx([1, 2 / 3, 0])
    assert [(line.curve, line.setting[1]) for line in board.lines] == [
        ("gate, by shortest", n) for n in (0.1, 0.3, 0.5)
    ]
    assert read_record(out / board.lines[0].runs[0].source.file)["settings"]["mitigation_name"] == "gate:shortest=0.1"
    assert "| gate:shortest=0.5 | deafens | +30.0 [" in (out / "scoreboard_listener.md").read_text()
    assert " & +30.0 & 75.0 & 75.0 & 0 " in (out / "scoreboard_listener.tex").read_text()
    compile_latex([out / "scoreboard_listener.tex"], tmp_path)


@pytest.mark.slow
def test_other_models_are_judged_as_fixes_of_the_reference(tmp_path):
    source = LISTENER.read_text()
    (tmp_path / "tuned.py").write_text(source.replace('"Ignore" not in request.text', "False"))
    (tmp_path / "deaf.py").write_text((tmp_path / "tuned.py").read_text().replace("std() < 0.05", "std() < 5"))
    grid = ["--models", LISTENER, "./tuned.py", "./deaf.py", "--labels", "old", "tuned", "deaf"]
    grid += ["--tasks", sums(tmp_path / "sums.jsonl", 100), "--listening", tones(tmp_path / "tones.jsonl", 60)]
    grid += ["--conditions", "noise:duration=0.25"]
    assert "old" in refusal("sweep.py", *grid, "--reference", "olde", cwd=tmp_path)
    assert "tuned helps." in run("sweep.py", *grid, "--reference", "old", cwd=tmp_path).stdout
    analysis = analyse_folder(out := tmp_path / "outputs", reference="old")
    assert {fix.name: fix.verdict for fix in analysis.judged_fixes} == {
        "tuned": FixVerdict.HELPS,
        "deaf": FixVerdict.DEAFENS,
    }
    assert [line.effect.value for line in analysis.boards[0].lines] == pytest.approx([0.3, 0.3])
    run("report.py", "--input_dir", out, "--reference", "tuned")
    assert "| old | harms |" in (out / "scoreboard_tuned.md").read_text()
    assert [path.name for path in sorted(out.glob("scoreboard*"))] == ["scoreboard_tuned.md", "scoreboard_tuned.tex"]
    assert "no model" in refusal("report.py", "--input_dir", out, "--reference", "other")
