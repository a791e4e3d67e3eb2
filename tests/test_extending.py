"""The test of the design: what a study varies takes one definition, and nothing is remembered between commands."""

import json
import re
import shutil

import pytest

from audio_interference.conditions.condition import TEXT_ONLY
from audio_interference.conditions.materials import Materials
from tests.support.fixes import fix
from tests.support.reports import summary
from tests.support.scripts import ROOT, SIMULATED, cells_done, read_record, read_rows, run, write_rows

HUM = """

@dataclass(frozen=True)
class Hum(Generated):
    kind = "hum"
    hertz: float = amount(50, 20, 8000, "Hz")

    def make(self, random):
        import numpy as np

        return np.sin(2 * np.pi * self.hertz * np.arange(self.length) / SAMPLING_RATE, dtype=np.float32) / 10
"""


@pytest.mark.slow
def test_a_new_condition_and_a_new_mitigation_reach_the_report(tmp_path):
    package = shutil.copytree(ROOT / "audio_interference", tmp_path / "audio_interference")
    shutil.copy(ROOT / "sweep.py", tmp_path)
    kinds = package / "conditions" / "kinds.py"
    kinds.write_text(kinds.read_text() + HUM)
    plea = fix(tmp_path / "plea.py", "replace(request, text='Please. ' + request.text)")

    out = tmp_path / "out"
    job = [tmp_path / "sweep.py", "--models", ROOT / SIMULATED, "--tasks", "sample_arc", "--output_dir", out]
    job += ["--conditions", "hum:duration=1", "hum:duration=2", "--mitigations", "none", plea]
    assert "hum (2 s, 50 Hz)" in run(*job).stdout
    assert cells_done(run(*job, "--dry_run")) == (8, 8)
    result = out / "simulated" / "plea" / "hum-duration2_sample_arc.jsonl"
    assert read_record(result)["settings"]["task_split"] == "hum:duration=2,hertz=50"
    assert read_rows(result)[0]["query"].startswith("Please. ")
    assert read_rows(result)[0]["response"].startswith("heard 32000 0.0707")
    last = summary(out)[-1]
    assert (last["mitigation"], last["duration"]) == ("plea", "2.0")
    assert last["mitigation_against"] == "simulated/hum-duration2_sample_arc.jsonl"
    assert (out / "figures" / "duration_influence_rate.png").exists()
    assert json.loads(re.search(r'"application/json">(.*?)</script>', (out / "report.html").read_text())[1])["clips"]

    run("report.py", "--input_dir", out)  # a copy that knows neither
    assert summary(out)[-1]["mitigation_flips_avoided"] == last["mitigation_flips_avoided"] != ""


def test_a_changed_file_gives_its_new_questions_within_one_process(tmp_path):
    def asked(question):
        materials = Materials()
        task = materials.task(str(write_rows(tmp_path / "task.jsonl", [{"question": question, "answer": 1}])))
        return materials.stimuli(task, TEXT_ONLY, seed=0, limit=None).questions[0].text

    assert [asked("Old?"), asked("New?")] == ["Old?", "New?"]
