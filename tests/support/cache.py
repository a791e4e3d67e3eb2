"""Slow builds, kept outside the checkout and remade when their recipe or libraries change."""

import hashlib
import os
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

ROOT = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "audio-interference-tests"


def cached(name, build, recipe, libraries):
    key = repr([sys.version_info[:2], Path(recipe).read_text(), *map(version, libraries)])
    folder = ROOT / f"{name}-{hashlib.sha256(key.encode()).hexdigest()[:12]}"
    ROOT.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            scratch = folder.with_suffix(".building")
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            build(scratch)
            scratch.rename(folder)
    return folder
