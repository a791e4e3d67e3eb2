"""Starting or joining a Ray cluster, and placing workers on it."""

import logging
import os
import site
import socket
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from audio_interference.terminal.errors import ModelUnavailableError, UserError, describe
from audio_interference.terminal.exits import unwind_on_sigterm
from audio_interference.terminal.processes import usable_cores
from audio_interference.workers.worker import Worker

_WORKERS_A_CORE = 2  # on a cluster of our own; engines that wait on a server need less than a core
_MOST_CPUS_A_WORKER = 8
_SECONDS_TO_FREE = 10  # the previous model's workers may still be leaving
_OBJECT_STORE_BYTES = 256 << 20  # it holds only clips in transit


@dataclass(frozen=True)
class Cluster:
    ray: Any
    size: int
    cpus: int  # for each worker
    gpus: int
    variables: dict[str, str]

    def start_worker(self) -> Any:
        worker = self.ray.remote(Worker).options(num_cpus=self.cpus, num_gpus=self.gpus)
        return worker.remote(self.variables, Path.cwd())

    def has_room(self) -> bool:
        """Whether any living node could hold a worker."""
        return bool(_capacity(_living_nodes(self.ray), self.cpus, self.gpus))


@contextmanager
def open_cluster(address: str | None, workers: int | None, gpus_a_worker: int) -> Iterator[Cluster]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if not address or address.startswith(("127.", "localhost:")):
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # on any system, this keeps Ray on loopback
    import ray

    with ExitStack() as stack:
        variables = {}
        stack.enter_context(redirect_stdout(sys.stderr))  # Ray prints its notices there
        if not address:
            # Short, since Ray puts sockets under it.
            folder = stack.enter_context(
                tempfile.TemporaryDirectory(prefix="ray", dir=_short_temp(), ignore_cleanup_errors=True)
            )
        stack.callback(ray.shutdown)
        if address:
            _join(ray, address)
        else:
            variables = _start(ray, folder, workers or 1)
        unwind_on_sigterm()  # Ray puts in a handler of its own
        yield _place(ray, workers, gpus_a_worker, variables)


def _short_temp() -> str:
    usual = tempfile.gettempdir()
    return usual if len(usual) <= 24 or os.name == "nt" else "/tmp"


def _start(ray: Any, folder: str, workers: int) -> dict[str, str]:
    """A cluster on this machine. Return the variables that its workers need."""
    cores = usable_cores()
    home = str(Path.home())
    # Without this file in its home, a Ray head calls cloud metadata addresses, even with usage statistics off.
    Path(folder, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    threads = os.environ.get("OMP_NUM_THREADS", str(max(1, cores // workers)))
    os.environ |= {"HOME": folder, "PYTHONUSERBASE": site.getuserbase(), "OMP_NUM_THREADS": threads}
    try:
        ray.init(
            address="local",
            num_cpus=_WORKERS_A_CORE * cores,
            object_store_memory=_OBJECT_STORE_BYTES,
            include_dashboard=False,
            logging_level=logging.ERROR,
            _node_ip_address="127.0.0.1",
            _temp_dir=folder,
        )
    finally:
        os.environ["HOME"] = home
    return {"HOME": home, "TMPDIR": folder}


def check_address(address: str) -> None:
    """Ray itself would retry a wrong address for many minutes."""
    if address == "auto":
        return
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if not parts.hostname or not parts.port:
            raise ValueError("no host and port")
        socket.create_connection((parts.hostname, parts.port), timeout=10).close()
    except (OSError, ValueError) as error:
        raise UserError(f"no Ray cluster answers at {address} ({describe(error)}). Give its head's HOST:PORT") from None


def _join(ray: Any, address: str) -> None:
    try:
        ray.init(address=address, logging_level=logging.ERROR)
    except Exception as error:
        raise UserError(f"cannot join the Ray cluster at {address} ({describe(error)}). Check --ray_address") from error


def _living_nodes(ray: Any) -> list[dict[str, float]]:
    return [node["Resources"] for node in ray.nodes() if node["Alive"]]


def _capacity(nodes: list[dict[str, float]], cpus: int, gpus: int) -> int:
    """An engine's GPUs are all on one node."""
    return sum(
        int(min(node.get("CPU", 0) // cpus, node.get("GPU", 0) // gpus if gpus else float("inf"))) for node in nodes
    )


def _place(ray: Any, workers: int | None, gpus_a_worker: int, variables: dict[str, str]) -> Cluster:
    nodes = _living_nodes(ray)
    gpus = gpus_a_worker if any(node.get("GPU") for node in nodes) else 0
    most = _capacity(nodes, 1, gpus)
    size = workers or max(1, most if gpus else sum("CPU" in node for node in nodes))
    each = f"{gpus} GPU(s) on one node" if gpus else "a CPU"
    if size > most:
        raise ModelUnavailableError(
            f"the cluster has room for {most} workers with {each} each, not {size}. Lower --workers, or add nodes"
        )
    deadline = time.monotonic() + _SECONDS_TO_FREE
    while (free := _capacity([ray.available_resources()], 1, gpus)) < size:
        if time.monotonic() > deadline:
            raise ModelUnavailableError(
                f"other jobs leave room for {free} of the {size} workers. Wait, or lower --workers"
            )
        time.sleep(0.2)
    unused = [ray.available_resources()]
    fitting = (
        n
        for n in range(_MOST_CPUS_A_WORKER, 1, -1)
        if min(_capacity(nodes, n, gpus), _capacity(unused, n, gpus)) >= size
    )
    return Cluster(ray, size, next(fitting, 1), gpus, variables)
