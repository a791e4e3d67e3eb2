"""Ending the processes that a test started."""

from contextlib import suppress

import psutil


def descendants():
    return set(psutil.Process().children(recursive=True))


def kill_trees(pids):
    """All are listed before any is killed, since an orphan can no longer be found."""
    doomed = []
    for pid in pids:
        with suppress(psutil.NoSuchProcess):
            doomed += [process := psutil.Process(pid), *process.children(recursive=True)]
    for process in doomed:
        with suppress(psutil.NoSuchProcess):
            process.kill()
