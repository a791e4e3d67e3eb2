"""A stand-in Hub that stalls, fails or limits the rate, after it has filled the cache."""

import threading

import pytest

from tests.support import tiny
from tests.support.scripts import SIMULATED, read_record, read_rows, refusal, run

QUESTIONS = b'{"question": "What is 1 + 1?", "answer": "#### 2"}\n'
LIMITED = {"RateLimit": '"api";r=0;t=0'}


@pytest.fixture
def troubled(hub):
    """Gives its `trouble` to `times` requests, after those that are `spared`."""
    hub.repos |= {"user/sums": {"test.jsonl": QUESTIONS}, "user/other": {"test.jsonl": QUESTIONS}}
    hub.trouble, hub.times, hub.spared, hub.troubled, over = None, 0, 0, [], threading.Event()

    class Handler(hub.RequestHandlerClass):
        def do_GET(self):
            hub.spared -= 1
            if hub.spared >= 0 or len(hub.troubled) >= hub.times:
                return self.route()
            hub.troubled.append(self.path)
            return over.wait() if hub.trouble == "stall" else self.reply({}, hub.trouble, **LIMITED)

        do_HEAD = do_GET

    hub.RequestHandlerClass = Handler
    yield hub
    over.set()


@pytest.fixture
def env(troubled, tmp_path):
    return troubled.environment(tmp_path / "home") | {"HF_HUB_ETAG_TIMEOUT": 1, "HF_HUB_OFFLINE": 0}


def job(task, result):
    return [SIMULATED, "--task_id", task, "--output_path", result]


@pytest.mark.slow
@pytest.mark.parametrize(("trouble", "is_pinned"), [("stall", False), (429, False), (503, False), (429, True)])
def test_cached_questions_need_no_hub(troubled, env, tmp_path, trouble, is_pinned):
    commit = troubled.commit("user/sums")
    run(*job("user/sums", tmp_path / "before"), env=env)
    troubled.trouble, troubled.times = trouble, 999
    done = run(*job(f"user/sums@{commit}" if is_pinned else "user/sums", tmp_path / "after"), env=env)
    assert done.stderr.count("cached versions") == len(troubled.troubled) == 1
    assert read_rows(tmp_path / "after") == read_rows(tmp_path / "before")
    assert read_record(tmp_path / "after")["dataset_revision"] == commit


@pytest.mark.slow
@pytest.mark.parametrize("trouble", ["stall", 429])
def test_with_nothing_cached_the_hub_is_named(troubled, env, out, trouble):
    troubled.trouble, troubled.times = trouble, 999
    assert "try again later" in refusal(*job("user/sums", out), env=env)


@pytest.mark.slow
def test_a_rate_limit_may_begin_after_the_first_request(troubled, env, tmp_path):
    run(*job("user/sums", tmp_path / "before"), env=env)
    troubled.trouble, troubled.times, troubled.spared = 429, 999, 1
    run(*job("user/sums", tmp_path / "after"), env=env)
    assert read_rows(tmp_path / "after") == read_rows(tmp_path / "before")


@pytest.mark.slow
def test_what_the_cache_lacks_is_still_fetched_after_an_outage(troubled, env, tmp_path, out):
    run(*job("user/sums", out), env=env)
    troubled.trouble, troubled.times = 503, 1
    tasks = ["--tasks", "user/sums", "user/other", "--conditions", "silence"]
    run("sweep.py", "--models", SIMULATED, *tasks, "--output_dir", tmp_path / "sweep", env=env)
    assert len(list(tmp_path.glob("sweep/*/*.jsonl"))) == 6


@pytest.mark.slow
def test_transformers_loads_a_cached_model(troubled, env, tmp_path):
    folder = tiny.checkpoint("qwen25omni")
    troubled.repos["user/tiny"] = {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}
    flags = ["inference_transformers.py", "--model_id", "user/tiny", "--task_id", "sample_arc", "--limit", 1]
    run(*flags, "--max_tokens", 2, "--output_path", tmp_path / "before", env=env)
    troubled.trouble, troubled.times = 429, 999
    run(*flags, "--max_tokens", 2, "--output_path", tmp_path / "after", env=env)
    assert read_rows(tmp_path / "after") == read_rows(tmp_path / "before")
    assert len(troubled.troubled) == 1
