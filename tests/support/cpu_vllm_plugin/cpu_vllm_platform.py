"""The model runner that vLLM uses on Arm and macOS, which needs no Triton, on x86."""

import os
from unittest.mock import patch

import torch
from vllm.platforms.cpu import CpuPlatform


class TritonFreeCpuPlatform(CpuPlatform):
    @classmethod
    def import_kernels(cls):
        torch.ops.load_library(os.environ["CPU_VLLM_KERNELS"])

    @classmethod
    def uses_standalone_cpu_model_runner(cls):
        return True

    @classmethod
    def check_and_update_config(cls, vllm_config):
        executor = vllm_config.parallel_config.distributed_executor_backend
        with patch("vllm.triton_utils.HAS_TRITON", True):  # demanded on x86, though this runner never uses it
            super().check_and_update_config(vllm_config)
        # On one GPU the worker is in the core's process. For a CPU, vLLM would start a third, only to set its threads.
        vllm_config.parallel_config.distributed_executor_backend = executor
