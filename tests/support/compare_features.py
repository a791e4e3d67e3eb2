"""Print whether our inputs for Qwen2.5-Omni equal those from vLLM's stock settings, for clips of each length."""

import json
import os

import numpy as np
from vllm.multimodal.inputs import nested_tensors_equal

from audio_interference.inference import Request
from audio_interference.inference.flags import build_parser
from inference_qwen25omni import MODEL


def compare(engine, seconds):
    audio = np.random.default_rng(0).normal(0, 1e-4, round(16000 * seconds)).astype("f4")
    audio[-1] = 1  # the loudest window sets the floor of all, and now lies at the edge of the padding
    request = Request(id="", text="Why?", audio=audio)
    ours = engine.inputs.render(request)
    engine.llm.reset_mm_cache()
    (stock,) = engine.llm.renderer.render_cmpl([engine.inputs.stock_prompt(request)])
    heard, expected = (inputs["mm_kwargs"]["audio"][0].get_data() for inputs in (ours, stock))
    # The mask of the padding is as long as the padding, and the model reads only its sum.
    for inputs in (heard, expected):
        inputs["feature_attention_mask"] = inputs["feature_attention_mask"].sum()
    same = heard.keys() == expected.keys() and all(nested_tensors_equal(heard[key], expected[key]) for key in heard)
    return {"seconds": seconds, "tokens": ours["prompt_token_ids"] == stock["prompt_token_ids"], "features": same}


if __name__ == "__main__":
    loaded = MODEL.backend.load(build_parser(MODEL).parse())
    print(json.dumps([compare(loaded, seconds) for seconds in json.loads(os.environ["SECONDS"])]))
