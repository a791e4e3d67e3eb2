"""vLLM's two plugin hooks: the platform to run on, and logs of what goes on in the engine."""

import json
import os
import time
from pathlib import Path


def platform():
    return "cpu_vllm_platform.TritonFreeCpuPlatform"


def log_requests():
    if log := os.environ.get("CPU_VLLM_REQUEST_LOG"):
        _log_inputs(log)
    if log := os.environ.get("CPU_VLLM_CORE_LOG"):
        _log_finishes(log)
    if os.environ.get("CPU_VLLM_STUCK_CACHE"):  # as while a block is on its way to another machine
        from vllm.v1.core.block_pool import BlockPool

        BlockPool.reset_prefix_cache = lambda self: False


def _append(log, entry):
    with Path(log).open("a") as file:
        file.write(json.dumps(entry) + "\n")


def _log_finishes(log):
    """From within the engine core: when each request finished, and how much of its prompt was in the cache."""
    from vllm.v1.core.kv_cache_manager import KVCacheManager
    from vllm.v1.core.sched.scheduler import Scheduler

    look_up, free, cached = KVCacheManager.get_computed_blocks, Scheduler._free_request, {}

    def noting_the_hit(self, request, *arguments, **options):
        found = look_up(self, request, *arguments, **options)
        cached[request.request_id] = found[1]
        return found

    def noting_the_end(self, request, *arguments, **options):
        question = request.request_id.partition("#")[0]
        _append(log, {"question": question, "time": time.time(), "cached_tokens": cached.get(request.request_id)})
        return free(self, request, *arguments, **options)

    KVCacheManager.get_computed_blocks, Scheduler._free_request = noting_the_hit, noting_the_end


def _log_inputs(log):
    from vllm.v1.engine.input_processor import InputProcessor

    process_inputs = InputProcessor.process_inputs

    def logged(self, request_id, *arguments, **options):
        request = process_inputs(self, request_id, *arguments, **options)
        entry = {
            "id": request_id,
            "tokens": request.prompt_token_ids,
            "lora": request.lora_request and request.lora_request.lora_path,
            "usage_stats_off": os.environ.get("VLLM_NO_USAGE_STATS"),
            **{name: getattr(request.sampling_params, name) for name in ("temperature", "top_p", "max_tokens", "seed")},
        }
        _append(log, entry)
        return request

    InputProcessor.process_inputs = logged
