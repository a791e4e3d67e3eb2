"""Running a stand-in server for as long as a test needs it."""

import threading
from contextlib import contextmanager


@contextmanager
def serving(server):
    thread = threading.Thread(target=server.serve_forever, args=[0.02])
    thread.start()
    with server:
        try:
            yield server
        finally:
            server.shutdown()
    thread.join()
