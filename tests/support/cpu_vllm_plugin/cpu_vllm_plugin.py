"""vLLM's two plugin hooks: the platform to run on, and a log of what reaches the engine."""

import json
import os
from pathlib import Path


def platform():
    return "cpu_vllm_platform.TritonFreeCpuPlatform"


def log_requests():
    if not (log := os.environ.get("CPU_VLLM_REQUEST_LOG")):
        return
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
        with Path(log).open("a") as file:
            file.write(json.dumps(entry) + "\n")
        return request

    InputProcessor.process_inputs = logged
