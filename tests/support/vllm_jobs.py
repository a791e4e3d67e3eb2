"""Running the paper's vLLM scripts on tiny checkpoints, and reading their tokens."""

import os
from unittest.mock import patch

from tests.support import tiny
from tests.support.cpu_vllm import engine_flags


def job(model, out, *flags):
    return [
        f"inference_{model}.py", "--model_id", tiny.checkpoint(model), "--output_path", out,
        "--max_model_len", 2048, "--max_tokens", 12, *engine_flags(model), *flags,
    ]  # fmt: skip


@patch.dict(os.environ)  # which the import of OpenCV changes
def decoder(model):
    if model == "voxtral":
        from mistral_common.tokens.tokenizers.base import SpecialTokenPolicy
        from mistral_common.tokens.tokenizers.tekken import Tekkenizer

        tokenizer = Tekkenizer.from_file(tiny.checkpoint(model) / "tekken.json")
        return lambda tokens: tokenizer.decode(tokens, SpecialTokenPolicy.KEEP)
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(tiny.checkpoint(model) / "tokenizer.json"))
    return lambda tokens: tokenizer.decode(tokens, skip_special_tokens=False)
