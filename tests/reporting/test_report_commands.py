"""The command that the report gives for each run repeats that run."""

import json
import re
import shlex

import pytest

from tests.support.planted import sums, tones
from tests.support.scripts import ROOT, read_record, read_rows, run


def cells(folder):
    data = re.search(r'type="application/json">(.*?)</script>', (folder / "report.html").read_text())[1]
    return {cell["file"]: cell for cell in json.loads(data)["cells"]}


@pytest.mark.slow
def test_each_command_gives_the_same_rows_and_added_sentences_are_shown(tmp_path):
    sentence = 'Don\'t listen; $(touch hacked) "now".'
    grid = ["--models", f"{ROOT}/tests/support/inference_checkpoint.py=20", "--tasks", sums(tmp_path / "s.jsonl", 12)]
    grid += ["--conditions", "noise:dbfs=-20", "filler", "--listening", tones(tmp_path / "t.jsonl", 8)]
    grid += ["--mitigations", "none", f"prompt={sentence}", "drop_audio", "self_consistency"]
    run("sweep.py", *grid, "--limit", 6, "--seed", 3, "--early_stop", "--output_dir", tmp_path / "out")
    found = cells(tmp_path / "out")
    prompted = next(cell for cell in found.values() if "Don't" in cell["fix"] and cell["condition"] == "filler")
    assert prompted["added"] == ["The old library on the corner keeps its windows open in the summer.", sentence]
    # Each decoding and each condition once, with the sentence in all.
    chosen = {cell[key]: cell for cell in found.values() for key in ("condition", "decoding")}
    for cell in {cell["file"]: cell for cell in [*chosen.values(), prompted]}.values():
        _, script, *flags = shlex.split(cell["command"])
        run((tmp_path / script).resolve(), *flags, cwd=tmp_path)
        first, second = tmp_path / "out" / cell["file"], tmp_path / "repeated" / cell["file"]
        assert read_rows(first) == read_rows(second)
        assert read_record(first)["settings"] == read_record(second)["settings"]
