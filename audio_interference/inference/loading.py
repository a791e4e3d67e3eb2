"""Loading a script's model, once, when there is work for it."""

import functools
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from audio_interference.errors import ModelUnavailableError
from audio_interference.inference.interface import Engine
from audio_interference.inference.scripts import Script
from audio_interference.results.record import RunRecord, as_recorded, describe_differences, differences
from audio_interference.terminal import say


@contextmanager
def engine_on_demand(script: Script, options: Namespace, record: RunRecord) -> Iterator[Callable[[], Engine]]:
    @functools.cache
    def load() -> Engine:
        say(f"Loading {options.model_id} ...")
        return load_here(script, options, record)

    yield load


def load_here(script: Script, options: Namespace, record: RunRecord) -> Engine:
    """The run may have been planned hours ago or on another machine, so the model is checked against its record."""
    script.model.backend.check(options)
    found = as_recorded(script.model.backend.settings(options))
    if changed := differences({name: record.settings.get(name) for name in found}, found):
        raise ModelUnavailableError(
            f"the model is not the one that was planned: {describe_differences(changed)}. "
            "Keep one version of it on every machine, and repeat the command"
        )
    return script.model.backend.load(options)
