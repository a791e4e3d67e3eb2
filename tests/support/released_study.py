"""The sweeps that made tests/data/format_1/study/outputs.tar.gz with the first release. Never change them."""

import hashlib
import json

from tests.support.stand_in_endpoint import reply

SWEEPS = [
    "--models inference_function.py inference_own.py openai=served --tasks dataset --fsd_path clips --conditions hiss "
    "silence:duration=1 noise:duration=1,dbfs=-20 clips:path=clips/more fsd filler "
    "--mitigations none prompt self_consistency --num_samples 3 --steering 2",
    "--models inference_own.py=other --tasks sums.jsonl listed.jsonl sample_gsm8k --conditions silence noise "
    "--temperatures 0 0.7 --seed 3 --limit 6",
]


def served_answer(body):
    digest = hashlib.sha256(json.dumps([body["messages"], body.get("seed"), body["temperature"]]).encode()).digest()
    return reply(f"{digest.hex()[:8]}\nAnswer: {'AB'[digest[0] % 2]}")
