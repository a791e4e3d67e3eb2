import pytest

from audio_interference.engines.batching import BatchingEngine
from audio_interference.inference import Completion, Request, Sampling


def test_batches_group_by_length_and_halve_when_memory_runs_out():
    batches = []

    def answer(batch):
        if len(batch) > 4:
            raise RuntimeError("CUDA out of memory")
        batches.append({len(request.text) for request in batch})
        return [Completion(id=request.id) for request in batch]

    requests = [Request(id=str(n), text="x" * (n % 2)) for n in range(48)]
    completions = list(BatchingEngine(answer, 16).generate(iter(requests)))
    assert sorted(int(completion.id) for completion in completions if not completion.error) == list(range(48))
    assert len(batches) == 12
    assert all(len(lengths) == 1 for lengths in batches)


@pytest.mark.slow
def test_the_sampler_follows_temperature_and_top_p():
    import torch

    from audio_interference.engines.pretrained import SeededSampler

    sampling = Sampling(temperature=0.5, top_p=0.9)
    batch = [Request(id="", text="", sampling=sampling, seed=seed) for seed in range(4000)]
    scores = torch.tensor([0.05, 0.6, 0.1, 0.25]).log().div(2).repeat(4000, 1)
    shares = SeededSampler(batch)(None, scores).argmax(-1).bincount(minlength=4) / 4000
    assert shares[0] == 0
    assert shares[1:].tolist() == pytest.approx([0.6 / 0.95, 0.1 / 0.95, 0.25 / 0.95], abs=0.02)
