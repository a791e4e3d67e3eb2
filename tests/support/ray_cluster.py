"""A real Ray cluster whose nodes are all on loopback."""

import os
import secrets
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

ON_LOOPBACK = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
# Ray reads its token once a process. A driver needs these to join.
CREDENTIALS = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}


@contextmanager
def loopback_cluster(*nodes, env=None):
    """The first node is the head. Each is a dictionary of Ray's options for a node."""
    with tempfile.TemporaryDirectory(prefix="ray", dir="/tmp") as home:
        # Without this file, a head calls cloud metadata addresses.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        variables = (
            ON_LOOPBACK
            | CREDENTIALS
            | {"HOME": home, "RAY_TMPDIR": home}
            | {name: str(value) for name, value in (env or {}).items()}
        )
        with patch.dict(os.environ, variables):
            from ray.cluster_utils import Cluster

            assert not sys.modules["ray._private.ray_constants"].ENABLE_RAY_CLUSTER, "Ray was imported too early"
            common = {"node_ip_address": "127.0.0.1", "object_store_memory": 100 << 20, "include_dashboard": False}
            cluster = Cluster()
            try:
                cluster.add_node(**common, **nodes[0])
                for node in nodes[1:]:
                    cluster.add_node(**common, **node)
            except BaseException:
                cluster.shutdown()
                raise
        try:
            with patch.dict(os.environ, CREDENTIALS):
                yield cluster
        finally:
            cluster.shutdown()
