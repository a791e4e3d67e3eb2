"""The study that the first release stored."""

import shutil

from tests.support.scripts import ROOT


def unpacked_study(place):
    study = shutil.copytree(ROOT / "tests" / "data" / "format_1" / "study", place / "study")
    shutil.unpack_archive(study / "outputs.tar.gz", study, filter="data")
    shutil.copy(ROOT / "tests" / "support" / "inference_own.py", study)
    return study
