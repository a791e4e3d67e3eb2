import os
import signal
import threading
from contextlib import contextmanager

import pytest
from hypothesis import settings

from tests.support import cpu_vllm
from tests.support.scripts import ROOT
from tests.support.stand_in_endpoint import StandInEndpoint
from tests.support.stand_in_hub import StandInHub

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")
os.environ |= {"HF_HUB_DISABLE_TELEMETRY": "1", "DO_NOT_TRACK": "1", "ORT_DISABLE_TELEMETRY": "1"}
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it, and so would our scripts


@pytest.fixture(scope="session")
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the benchmarks, responses and sounds in ../shared/data are absent")
    return folder


@pytest.fixture(scope="session")
def vllm_environment():
    if reason := cpu_vllm.obstacle():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return cpu_vllm.environment()


@contextmanager
def serving(server):
    thread = threading.Thread(target=server.serve_forever, args=[0.02])
    thread.start()
    with server:
        yield server
        server.shutdown()
    thread.join()


@pytest.fixture
def hub():
    with serving(StandInHub()) as server:
        yield server


@pytest.fixture
def server():
    with serving(StandInEndpoint()) as server:
        yield server


@pytest.fixture
def out(tmp_path):
    return tmp_path / "results" / "out.jsonl"
