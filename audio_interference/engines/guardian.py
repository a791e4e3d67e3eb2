"""Ends this process's children when it dies.

vLLM's engine process does not watch its parent. After `kill -9` it would keep the GPU's memory, and the
command that should resume the run could not start.
"""

import functools
import os
import select
import subprocess
import sys
from contextlib import suppress
from typing import Any

_POLL_SECONDS = 0.5
_GRACE_SECONDS = 5


@functools.cache  # which also keeps the pipe open for the life of the process
def watch_children() -> subprocess.Popen[bytes]:
    command = [sys.executable, "-P", __file__, str(os.getpid())]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True)


def _guard(parent_id: int) -> None:
    import psutil

    children: set[Any] = set()
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_id)
        while not select.select([sys.stdin], [], [], _POLL_SECONDS)[0]:  # readable once the parent is gone
            children.update(child for child in parent.children(recursive=True) if child.pid != os.getpid())
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for child in children:
            with suppress(psutil.Error):
                end(child)  # psutil checks that the id still belongs to the same process
        children = set(psutil.wait_procs(children, _GRACE_SECONDS)[1])


if __name__ == "__main__":
    _guard(int(sys.argv[1]))
