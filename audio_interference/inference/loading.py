"""Loading a script's model, once, when there is work for it."""

import functools
import pickle
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec

from audio_interference.errors import ModelUnavailableError, UserError
from audio_interference.inference.interface import Engine, device_of
from audio_interference.inference.scripts import Script
from audio_interference.installation import install_hint
from audio_interference.results.record import RunRecord, as_recorded, describe_differences, differences
from audio_interference.terminal import say


def check_engine(script: Script, options: Namespace) -> None:
    """What can be known before anything starts."""
    if options.workers or options.ray_address:
        if not find_spec("ray"):
            raise UserError(f"--workers and --ray_address need Ray. {install_hint('ray')}")
        if ":" in getattr(options, "device", ""):
            raise UserError("each worker is given its own GPU. Drop --device, or limit them with CUDA_VISIBLE_DEVICES")
    if options.ray_address:
        from audio_interference.workers.cluster import check_address

        check_address(options.ray_address)  # the model's libraries are needed on the nodes, not here
    else:
        script.model.backend.check(options)


@contextmanager
def engine_on_demand(script: Script, options: Namespace, record: RunRecord) -> Iterator[Callable[[], Engine]]:
    @functools.cache
    def load() -> Engine:
        say(f"Loading {options.model_id} ...")
        engine = start_workers() if options.workers or options.ray_address else load_here(script, options, record)
        if device := device_of(engine):
            say(f"Device: {device}")
        return engine

    def start_workers() -> Engine:
        from audio_interference.workers.cluster import open_cluster
        from audio_interference.workers.pool import WorkerPool

        cluster = stack.enter_context(open_cluster(options, script.model.backend.gpus(options)))
        say(f"Starting {cluster.size} workers with {cluster.gpus} GPU(s) each ...")
        return WorkerPool(cluster, pickle.dumps((script, options, record)))

    with ExitStack() as stack:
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
