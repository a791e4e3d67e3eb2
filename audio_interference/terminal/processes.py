"""Child processes that never outlive their parent."""

import multiprocessing
import os
import signal
import threading


def follow_parent() -> None:
    """Call first in a child. The parent passes Ctrl-C on, and if it is killed, so is the child."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
