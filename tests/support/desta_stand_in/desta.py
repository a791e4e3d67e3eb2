"""A stand-in for the `desta` package that enforces the contract of its `generate`, and echoes what it got."""

import json
import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import soundfile
import torch
from huggingface_hub import hf_hub_download


class DeSTA25AudioModel:
    training, device = True, None

    @classmethod
    def from_pretrained(cls, folder):
        print("Loading LLM model")
        if (path := Path(folder, "config.json")).exists():
            config = json.loads(path.read_text())
            for name in config["llm_model_id"], config["encoder_model_id"]:
                hf_hub_download(name, "model.safetensors", cache_dir=os.getenv("HF_HOME"))
        return cls()

    def to(self, device):
        self.device = device
        return self

    def eval(self):
        self.training = False
        return self

    def generate(self, messages, temperature=0.7, top_p=0.9, do_sample=True, max_new_tokens=512):
        assert self.device is not None and not self.training
        assert temperature > 0 or not do_sample
        detector, (find_speech, _, _, _, _) = torch.hub.load(repo_or_dir="snakers4/silero-vad", model="silero_vad")
        texts, audios = [], []
        for (turn,) in messages:
            clips = turn.get("audios", [])
            assert turn["role"] == "user" and turn["content"].count("<|AUDIO|>") == len(clips)
            seconds = 0
            for clip in clips:
                assert isinstance(clip["audio"], str) and Path(clip["audio"]).suffix == ".wav"
                samples, rate = soundfile.read(clip["audio"], dtype="float32")
                assert samples.dtype in np.sctypes["float"] and not find_speech(samples, detector)
                seconds = len(samples) / rate
                audios.append((clip["audio"], " "))
            texts.append(f"{len(messages)} {seconds} {do_sample} {max_new_tokens}|{turn['content']}")
        return SimpleNamespace(text=texts, audios=audios, generated_ids=[[5, 6, 7]] * len(texts))
