"""Published figures appear beside the runs that repeat them, and beside no others."""

import re

import pytest

from tests.support.planted import KNOWN_EFFECT, sums
from tests.support.reports import summary
from tests.support.scripts import run

pytestmark = pytest.mark.slow

PHI = f"{KNOWN_EFFECT}=microsoft/Phi-4-multimodal-instruct"


def sweep(folder, *flags, model=PHI):
    grid = ["--models", model, "--tasks", sums(folder / "arc.jsonl", 1172), "--conditions", "silence"]
    run("sweep.py", *grid, *flags, "--output_dir", folder / "out")
    return run("report.py", "--input_dir", folder / "out").stdout


def test_ours_stands_beside_the_papers_with_its_source(tmp_path):
    printed = sweep(tmp_path, "--conditions", "silence", "silence:duration=10")
    ours = next(row for row in summary(tmp_path / "out") if row["condition"] == "silence")
    page = (tmp_path / "out/report.html").read_text()
    view = re.search(r'<section id="view-published">(.*?)</section>', page, re.DOTALL)[1]
    rows = [re.findall(r"<td>(.*?)</td>", row) for row in view.split("<tr>")[2:]]
    assert [(row[0], row[2], row[4]) for row in rows] == [
        ("accuracy", "78.84", "arXiv:2510.00626 (second-hand)"),
        ("accuracy", "76.28", "arXiv:2510.00626 (second-hand)"),
        ("influence rate", "15.70", "arXiv:2510.00626 (second-hand)"),
        ("accuracy", "81.66", "arXiv:2610.11196"),
    ]
    rate = 100 * float(ours["paper_influence_rate"])
    assert rows[2][1].startswith(f"{rate:.2f} [") and rows[2][3] == f"{rate - 15.70:+.2f}"
    assert "are second-hand" in printed


@pytest.mark.parametrize(
    ("flags", "changes"),
    [
        (["--limit", 100], {}),
        (["--temperatures", 0.6], {}),
        (["--max_tokens", 64], {}),
        ([], {"model": f"{PHI}-tuned"}),
    ],
)
def test_another_experiment_gets_no_published_figure(tmp_path, flags, changes):
    assert "arXiv" not in sweep(tmp_path, *flags, **changes)
