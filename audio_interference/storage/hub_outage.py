"""Going on from the cache while the Hub stalls, is down or limits our rate.

Transformers and vLLM ask the Hub by themselves, also from child processes, and only HF_HUB_OFFLINE stops them all.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from audio_interference.terminal.messages import warn_once

_NOTICED_BY = "AUDIO_INTERFERENCE_HUB_OUTAGE"  # the id of a process, where HF_HUB_OFFLINE is ours and not the user's


def is_outage(error: Exception) -> bool:
    from huggingface_hub.errors import HfHubHTTPError
    from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

    if isinstance(error, HfHubHTTPError):
        return error.response.status_code in (408, 429) or error.response.status_code >= 500
    return isinstance(error, httpx.TransportError)


def was_noticed_here() -> bool:
    """A child process may start hours later, so it asks the Hub for itself."""
    return os.environ.get(_NOTICED_BY) == str(os.getpid())


def go_offline(cause: str) -> None:
    warn_once(f"the Hub is not available ({cause}), so this command sets HF_HUB_OFFLINE and uses the cached versions")
    _switch(offline=True, noticed_by=str(os.getpid()))


@contextmanager
def asking_again() -> Iterator[None]:
    """Online, unless the user has said otherwise. An outage still holds if the block fails."""
    if not (noticed_by := os.environ.get(_NOTICED_BY)):
        yield
        return
    _switch(offline=False, noticed_by=None)
    try:
        yield
    except Exception:
        _switch(offline=True, noticed_by=noticed_by)
        raise


@contextmanager
def cache_only() -> Iterator[None]:
    from huggingface_hub import constants

    was_offline, constants.HF_HUB_OFFLINE = constants.HF_HUB_OFFLINE, True
    noticed_by = os.environ.pop(_NOTICED_BY, None)
    try:
        yield
    finally:
        constants.HF_HUB_OFFLINE = was_offline
        if noticed_by:
            os.environ[_NOTICED_BY] = noticed_by


def limit_waits() -> None:
    """The library lists and resolves with no timeout at all."""
    from huggingface_hub import get_session

    if _add_timeout not in (hooks := get_session().event_hooks["request"]):
        hooks.append(_add_timeout)


def _add_timeout(request: Any) -> None:
    from huggingface_hub import constants

    if request.method in ("GET", "HEAD"):  # a commit may rightly take long
        limits = request.extensions.get("timeout", {})
        request.extensions["timeout"] = {name: limit or constants.HF_HUB_ETAG_TIMEOUT for name, limit in limits.items()}


def _switch(offline: bool, noticed_by: str | None) -> None:
    from huggingface_hub import constants

    constants.HF_HUB_OFFLINE = offline
    os.environ["HF_HUB_OFFLINE"] = str(int(offline))
    if noticed_by:
        os.environ[_NOTICED_BY] = noticed_by
    else:
        del os.environ[_NOTICED_BY]
