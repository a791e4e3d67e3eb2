"""Loading a script's model, once, when there is work for it."""

import functools
import os
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from audio_interference.engines.checkpoints import find_checkpoint
from audio_interference.engines.interface import Backend, Engine, device_of
from audio_interference.engines.openai import OpenAI
from audio_interference.engines.patching import with_patches
from audio_interference.engines.watching import WatchedEngine
from audio_interference.inference.scripts import Script
from audio_interference.provenance.differences import between_values, describe_differences
from audio_interference.provenance.edits import CodeGuard
from audio_interference.provenance.own_files import OwnFiles
from audio_interference.results.record import RecordedModel, as_recorded
from audio_interference.terminal.errors import ModelUnavailableError, UserError
from audio_interference.terminal.installation import install_hint
from audio_interference.terminal.messages import say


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
    options: Namespace  # the backend's own flags

    @property
    def guard(self) -> CodeGuard:
        return CodeGuard(self.script.version, self.script.imports, self.ignore_edits)

    @property
    def backend(self) -> Backend:
        return self.script.model.backend

    def describe(self) -> RecordedModel:
        settings, servers = as_recorded(self.backend.settings(self.options)), []
        if isinstance(self.backend, OpenAI):
            servers = [self.backend.server(self.options)]
        elif "model_revision" not in settings and os.path.exists(os.path.expanduser(self.id)):  # noqa: PTH110, PTH111
            settings["model_revision"] = find_checkpoint(self.id).revision  # any text may be the id of a user's model
        flags = [name for name in settings if name in vars(self.options)]
        return RecordedModel(self.script.name, self.id, settings, self.guard.before_running(), flags, servers=servers)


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
    files = OwnFiles(model.script.path, model.script.imports)
    model.backend.check(model.options)
    found = model.describe().settings
    if changed := between_values({name: planned.get(name) for name in found}, found):
        raise ModelUnavailableError(
            f"the model is not the one that was planned: {describe_differences(changed)}. "
            "Keep one version of it on every machine, and repeat the command"
        )
    with files.closely():
        return WatchedEngine(with_patches(model.backend.load(model.options)), files)
