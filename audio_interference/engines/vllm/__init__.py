"""Models on vLLM, with continuous batching."""

from audio_interference.engines.vllm.backend import Vllm, VllmChat

__all__ = ["Vllm", "VllmChat"]
