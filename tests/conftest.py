import inspect
import os
import re
import signal
from unittest.mock import patch

import pytest
from hypothesis import settings

from tests.support import cpu_vllm, shortcuts
from tests.support.processes import descendants, kill_trees
from tests.support.scripts import ROOT, require, require_vllm
from tests.support.serving import serving
from tests.support.stand_in_endpoint import StandInEndpoint
from tests.support.stand_in_hub import StandInHub

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")
os.environ |= {"HF_HUB_DISABLE_TELEMETRY": "1", "DO_NOT_TRACK": "1", "ORT_DISABLE_TELEMETRY": "1"}
os.environ["OMP_NUM_THREADS"] = "1"  # tests run side by side, and threads that wait for a busy core spin
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each script would compile the package again
shortcuts.usual_variables |= os.environ
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it, and so would our scripts

SECONDS_WITH_A_KERNEL_BUILD = 1800


def pytest_collection_modifyitems(items):
    for item in items:
        if "vllm_environment" in item.fixturenames:
            item.add_marker(pytest.mark.timeout(SECONDS_WITH_A_KERNEL_BUILD))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    shortcuts.restore_usual_variables()


@pytest.hookimpl(wrapper=True)
def pytest_timeout_set_timer():
    """A test that runs out of time takes the processes that it started with it."""
    earlier, is_set = descendants(), (yield)
    fail = signal.getsignal(signal.SIGALRM)

    def fail_and_kill(*arguments):
        try:
            fail(*arguments)  # it returns under a debugger
        except BaseException:
            kill_trees(process.pid for process in descendants() - earlier)
            raise

    signal.signal(signal.SIGALRM, fail_and_kill)
    return is_set


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """Only the test's own sweeps may go without figures. A fixture's serve other tests too."""
    is_about_figures = (
        "report" in item.path.name
        or item.get_closest_marker("figures")
        or re.search(r"\.(png|pdf)\b", inspect.getsource(item.function))
    )
    with patch.object(shortcuts, "sweeps_paint", bool(is_about_figures)):
        return (yield)


@pytest.fixture(scope="session")
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the benchmarks, responses and sounds in ../shared/data are absent")
    return folder


@pytest.fixture(scope="session")
def vllm_environment():
    require_vllm()
    return cpu_vllm.environment()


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


BROWSER_FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update", "--disable-quic"]
BROWSER_FLAGS += ["--disable-sync", "--no-first-run", "--host-resolver-rules=MAP * ~NOTFOUND"]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=require("chromium"), args=BROWSER_FLAGS)
