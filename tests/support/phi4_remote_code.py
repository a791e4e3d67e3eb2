"""Our stand-in for the remote code of Phi-4-multimodal: only as much as vLLM asks of it."""

from types import SimpleNamespace

import torch
from transformers import AutoTokenizer, BatchFeature, Phi3Config, Phi4MultimodalFeatureExtractor, ProcessorMixin


class Config(Phi3Config):
    model_type = "phi4mm"


class Processor(ProcessorMixin):
    def __init__(self, tokenizer):
        self.tokenizer = tokenizer
        self.chat_template = None
        self.audio_processor = Phi4MultimodalFeatureExtractor()
        self.image_processor = SimpleNamespace(dynamic_hd=1)

    @classmethod
    def from_pretrained(cls, folder, **options):
        return cls(AutoTokenizer.from_pretrained(folder, trust_remote_code=True))

    def __call__(self, text=None, audios=None, **options):
        batch = {"input_ids": torch.tensor([self.tokenizer.encode(text or "")]), "image_sizes": torch.tensor([])}
        if audios:
            features = self.audio_processor([clip for clip, _ in audios], sampling_rate=16000, return_tensors="pt")
            batch["input_audio_embeds"] = features["audio_input_features"]
        return BatchFeature(batch)
