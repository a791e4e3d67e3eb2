"""Reading what a report writes."""

import csv
import subprocess

from audio_interference.analysis.folder_analysis import analyse_folder
from tests.support.scripts import require


def summary(folder):
    with (folder / "summary.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def verdicts(folder, reference=None):
    return {fix.name: fix.verdict for fix in analyse_folder(folder, reference=reference).judged_fixes}


def compile_latex(tables, folder):
    text = "\n\\clearpage\n".join(path.read_text() for path in tables)
    (folder / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{text}\end{{document}}"
    )
    command = [require("pdflatex"), "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, input=b"")
    assert done.returncode == 0, done.stdout[-1000:]
    assert b"Overfull" not in done.stdout and b"too large" not in done.stdout
