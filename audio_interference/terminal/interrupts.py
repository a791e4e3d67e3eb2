"""Making Ctrl-C and SIGTERM wait for a short step."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Either signal takes effect at the end of the block.

    Every use of soundfile needs this. It calls back into Python, where the signal's exception would be dropped, and
    the clip would come back cut.
    """
    received: list[int] = []
    try:
        with ExitStack() as handlers:
            if threading.current_thread() is threading.main_thread():  # no other thread is ever interrupted
                for number in signal.SIGINT, signal.SIGTERM:
                    if callable(handler := signal.getsignal(number)):
                        handlers.callback(signal.signal, number, handler)
                        signal.signal(number, lambda number, _: received.append(number))
            yield
    finally:
        for each in received:
            signal.raise_signal(each)
