"""Loading a script's model, once, when there is work for it."""

import functools
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from audio_interference.engines import own_code
from audio_interference.engines.interface import Backend, Engine, device_of
from audio_interference.engines.openai import OpenAI
from audio_interference.inference.edits import CodeGuard
from audio_interference.inference.scripts import Script
from audio_interference.results.differences import describe_differences, differences
from audio_interference.results.record import RecordedModel, as_recorded
from audio_interference.terminal import say
from audio_interference.terminal.errors import ModelUnavailableError, UserError
from audio_interference.terminal.installation import install_hint


@dataclass(frozen=True)
class Workers:
    count: int | None  # None is as many as the cluster has room for
    ray_address: str | None  # None starts a cluster here


@dataclass(frozen=True, eq=False)
class ChosenModel:
    script: Script
    id: str
    workers: Workers | None
    ignore_edits: bool
    options: Namespace  # the command's flags, which only the backend reads

    @property
    def guard(self) -> CodeGuard:
        return CodeGuard.of(self.script, self.ignore_edits)

    @property
    def backend(self) -> Backend:
        return self.script.model.backend

    def describe(self) -> RecordedModel:
        settings = as_recorded(self.backend.settings(self.options))
        servers = [self.backend.server(self.options)] if isinstance(self.backend, OpenAI) else []
        flags = [name for name in settings if name in vars(self.options)]
        return RecordedModel(self.script.name, self.id, settings, self.guard.after_running({}, []), servers, flags)

    def watch_code(self) -> None:
        if self.script.runs_own_code:
            own_code.watch()


def check_engine(model: ChosenModel) -> None:
    """What can be known before anything starts."""
    if model.workers:
        if not find_spec("ray"):
            raise UserError(f"--workers and --ray_address need Ray. {install_hint('ray')}")
        if ":" in getattr(model.options, "device", ""):
            raise UserError("each worker is given its own GPU. Drop --device, or limit them with CUDA_VISIBLE_DEVICES")
    if model.workers and model.workers.ray_address:
        from audio_interference.workers.cluster import check_address

        check_address(model.workers.ray_address)  # the model's libraries are needed on the nodes, not here
    else:
        model.backend.check(model.options)


@contextmanager
def engine_on_demand(model: ChosenModel, planned: RecordedModel) -> Iterator[Callable[[], Engine]]:
    load_here = functools.partial(_load_here, model, planned.settings)

    @functools.cache
    def load() -> Engine:
        say(f"Loading {model.id} ...")
        engine = start(model.workers) if model.workers else load_here()
        if device := device_of(engine):
            say(f"Device: {device}")
        return engine

    def start(workers: Workers) -> Engine:
        from audio_interference.workers.cluster import open_cluster
        from audio_interference.workers.pool import WorkerPool

        gpus = model.backend.gpus(model.options)
        cluster = stack.enter_context(open_cluster(workers.ray_address, workers.count, gpus))
        say(f"Starting {cluster.size} workers with {cluster.gpus} GPU(s) each ...")
        return WorkerPool(cluster, load_here)

    with ExitStack() as stack:
        yield load


def _load_here(model: ChosenModel, planned: dict[str, Any]) -> Engine:
    """The run may have been planned hours ago or on another machine, so the model is checked against its record."""
    model.watch_code()
    model.backend.check(model.options)
    found = model.describe().settings
    if changed := differences({name: planned.get(name) for name in found}, found):
        raise ModelUnavailableError(
            f"the model is not the one that was planned: {describe_differences(changed)}. "
            "Keep one version of it on every machine, and repeat the command"
        )
    return model.backend.load(model.options)
