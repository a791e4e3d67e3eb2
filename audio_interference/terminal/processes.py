"""Child processes that never outlive their parent."""

import multiprocessing
import os
import signal
import threading
from contextlib import suppress


def follow_parent() -> None:
    """Call first in a child. The parent passes Ctrl-C on, and if it is killed, so is the child."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_die_with_parent, daemon=True).start()


class ProcessFamily:
    """A child that leads a process group, with all that it starts, whether or not they stay in the group."""

    def __init__(self, leader: int) -> None:
        import psutil

        self._group, self._members = leader, [psutil.Process(leader)]

    def note_members(self) -> None:
        """Once the leader has ended, those that left its group can no longer be found."""
        import psutil

        with suppress(psutil.Error):
            self._members += self._members[0].children(recursive=True)

    def kill(self) -> None:
        import psutil

        self.note_members()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._group, signal.SIGKILL)
        for member in self._members:
            with suppress(psutil.Error):
                member.kill()


def usable_cores() -> int:
    """Those that a scheduler has given this job."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
