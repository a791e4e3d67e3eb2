"""On PYTHONPATH, copies a folder before each step on the watched files in it: every state that a kill can leave."""

import os
import shutil
import sys
import tempfile
from fnmatch import fnmatch

_copying = False


def _copy_before(event, arguments):
    global _copying
    step = event in ("open", "os.rename", "os.remove")
    if step and not _copying and fnmatch(str(arguments[0]), os.environ["SNAPSHOT_FILES"]):
        _copying = True
        copy = tempfile.mkdtemp(dir=os.environ["SNAPSHOT_TO"])
        shutil.copytree(os.environ["SNAPSHOT_FROM"], copy, dirs_exist_ok=True)
        _copying = False


sys.addaudithook(_copy_before)
