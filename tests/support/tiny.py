"""Tiny checkpoints with random weights, in the on-disk layouts of the real ones. A token is a byte."""

import json
import shutil
from base64 import b64encode
from pathlib import Path

from tests.support.cache import cached

WIDTH, AUDIO_WIDTH, LAYERS = 128, 64, 2
SPREAD = 0.2  # far above the usual initialisation, so that the clip and the prompt visibly steer the output

_CHAT_TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n"
    "{% if message.content is string %}{{ message.content }}{% else %}{% for part in message.content %}"
    "{% if part.type == 'audio' %}CLIP{% else %}{{ part.text }}{% endif %}"
    "{% endfor %}{% endif %}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
_QWEN_CLIP = "<|audio_bos|><|AUDIO|><|audio_eos|>"
_QWEN_AUDIO_TOKENS = {
    "audio_token": "<|AUDIO|>",
    "audio_bos_token": "<|audio_bos|>",
    "audio_eos_token": "<|audio_eos|>",
}
_DECODER = {
    "hidden_size": WIDTH,
    "intermediate_size": WIDTH,
    "num_hidden_layers": LAYERS,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "initializer_range": SPREAD,
}
_ENCODER = {
    "d_model": AUDIO_WIDTH,
    "encoder_layers": 1,
    "encoder_attention_heads": 2,
    "encoder_ffn_dim": AUDIO_WIDTH,
    "initializer_range": SPREAD,
}


def checkpoint(name):
    def build(folder):
        import torch

        torch.manual_seed(0)
        globals()[f"_build_{name}"](folder)

    return cached(f"tiny-{name}", build, __file__, ["transformers", "torch"])


def _write_json(path, **content):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(content))


def _write_random(path, shapes):
    import torch
    from safetensors.torch import save_file

    weights = {
        name: torch.ones(shape) if name.endswith("norm.weight") else torch.randn(shape) * SPREAD
        for name, shape in shapes.items()
    }
    save_file(weights, path)


def _byte_vocabulary():
    from tokenizers.pre_tokenizers import ByteLevel

    return {symbol: index for index, symbol in enumerate(sorted(ByteLevel.alphabet()))}


def _qwen_tokenizer(**special):
    from transformers import Qwen2Tokenizer

    tokenizer = Qwen2Tokenizer(
        vocab=_byte_vocabulary(), merges=[], eos_token="<|im_end|>", model_specific_special_tokens=special
    )
    tokenizer.add_tokens(["<|im_start|>"], special_tokens=True)
    return tokenizer


def _build_qwen25omni(folder):
    import transformers
    from safetensors.torch import save_file

    tokenizer = _qwen_tokenizer(
        **_QWEN_AUDIO_TOKENS, image_token="<|IMAGE|>", video_token="<|VIDEO|>",
        vision_bos_token="<|vision_bos|>", vision_eos_token="<|vision_eos|>",
    )  # fmt: skip
    transformers.Qwen2_5OmniProcessor(
        transformers.Qwen2VLImageProcessor(),
        transformers.Qwen2VLVideoProcessor(),
        transformers.WhisperFeatureExtractor(feature_size=128, chunk_length=300),
        tokenizer,
        chat_template=_CHAT_TEMPLATE.replace("CLIP", _QWEN_CLIP),
    ).save_pretrained(folder)
    markers = {
        "audio_token_index": "<|AUDIO|>", "audio_start_token_id": "<|audio_bos|>",
        "audio_end_token_id": "<|audio_eos|>", "image_token_index": "<|IMAGE|>", "video_token_index": "<|VIDEO|>",
        "vision_start_token_id": "<|vision_bos|>", "vision_end_token_id": "<|vision_eos|>",
    }  # fmt: skip
    rope = {"rope_type": "default", "rope_theta": 1e6, "mrope_section": [8, 12, 12]}
    vision = {"depth": 1, "hidden_size": 64, "intermediate_size": 64, "num_heads": 2, "fullatt_block_indexes": [0]}
    config = transformers.Qwen2_5OmniThinkerConfig(
        # A layer norm follows the last block, so only an earlier one can show that it was scaled.
        audio_config=_ENCODER | {"output_dim": WIDTH, "encoder_layers": 2},
        vision_config=vision | {"out_hidden_size": WIDTH},
        text_config=_DECODER | {"vocab_size": len(tokenizer), "rope_parameters": rope},
        seconds_per_chunk=2,
        initializer_range=SPREAD,
        **{name: tokenizer.convert_tokens_to_ids(token) for name, token in markers.items()},
    )
    weights = {}
    for name, tensor in transformers.Qwen2_5OmniThinkerForConditionalGeneration(config).state_dict().items():
        published = name.removeprefix("model.").replace("language_model.", "model.")
        weights[f"thinker.{published}"] = tensor.clone()
    save_file(weights, folder / "model.safetensors")
    _write_json(
        folder / "config.json",
        architectures=["Qwen2_5OmniModel"], model_type="qwen2_5_omni", thinker_config=config.to_dict(),
    )  # fmt: skip


_MEL = {"num_mel_bins": 128, "hop_length": 160, "window_size": 400}
_TEKKEN_SPECIALS = 64
_TEKKEN_SIZE = _TEKKEN_SPECIALS + 256


def _write_tekken(folder):
    from mistral_common.tokens.tokenizers.tekken import Tekkenizer

    specials = [token["token_str"].value for token in Tekkenizer.DEPRECATED_SPECIAL_TOKENS]
    specials += ["[AUDIO]", "[BEGIN_AUDIO]", "[TRANSCRIBE]"]
    _write_json(
        folder / "tekken.json",
        config={
            "version": "v7", "pattern": r"\s+|\S+", "num_vocab_tokens": 256,
            "default_vocab_size": _TEKKEN_SIZE, "default_num_special_tokens": _TEKKEN_SPECIALS,
        },
        vocab=[{"rank": n, "token_bytes": b64encode(bytes([n])).decode(), "token_str": None} for n in range(256)],
        special_tokens=[{"rank": n, "token_str": text, "is_control": True} for n, text in enumerate(specials)],
        audio={"sampling_rate": 16000, "frame_rate": 12.5, "chunk_length_s": 30.0, "audio_encoding_config": _MEL},
    )  # fmt: skip
    return specials


def _build_voxtral(folder):
    _write_tekken(folder)
    encoder = {
        "dim": AUDIO_WIDTH, "hidden_dim": AUDIO_WIDTH, "n_layers": 1, "n_heads": 2, "head_dim": 32,
        "vocab_size": 51866, "max_source_positions": 1500, "audio_encoding_args": _MEL | {"sampling_rate": 16000},
    }  # fmt: skip
    _write_json(
        folder / "params.json",
        dim=WIDTH, hidden_dim=WIDTH, n_layers=LAYERS, n_heads=2, n_kv_heads=1, head_dim=64, rope_theta=1e8,
        norm_eps=1e-5, vocab_size=_TEKKEN_SIZE, max_position_embeddings=32768,
        multimodal={"whisper_model_args": {"encoder_args": encoder, "downsample_args": {"downsample_factor": 4}}},
    )  # fmt: skip

    attention = ["attention.wq", "attention.wk", "attention.wv", "attention.wo"]
    feed_forward = ["feed_forward.w1", "feed_forward.w2"]
    norms = ["attention_norm", "ffn_norm"]
    heard = {"conv_layers.0": (AUDIO_WIDTH, 128, 3), "conv_layers.1": (AUDIO_WIDTH, AUDIO_WIDTH, 3)}
    heard |= {f"transformer.layers.0.{name}": (AUDIO_WIDTH, AUDIO_WIDTH) for name in attention + feed_forward}
    heard |= {f"transformer.{name}": (AUDIO_WIDTH,) for name in ["norm", *(f"layers.0.{norm}" for norm in norms)]}
    embeddings = {
        **{f"whisper_encoder.{name}.weight": shape for name, shape in heard.items()},
        **{f"whisper_encoder.{name}.bias": (AUDIO_WIDTH,) for name in heard if not name.endswith("wk")},
        "audio_language_projection.0.weight": (WIDTH, 4 * AUDIO_WIDTH),
        "audio_language_projection.2.weight": (WIDTH, WIDTH),
        "tok_embeddings.weight": (_TEKKEN_SIZE, WIDTH),
    }
    layer = dict.fromkeys([*attention, *feed_forward, "feed_forward.w3"], (WIDTH, WIDTH))
    layer |= {"attention.wk": (64, WIDTH), "attention.wv": (64, WIDTH)} | dict.fromkeys(norms, (WIDTH,))
    shapes = {"norm.weight": (WIDTH,), "output.weight": (_TEKKEN_SIZE, WIDTH)}
    shapes |= {f"mm_whisper_embeddings.{name}": shape for name, shape in embeddings.items()}
    shapes |= {f"layers.{n}.{name}.weight": shape for n in range(LAYERS) for name, shape in layer.items()}
    _write_random(folder / "consolidated.safetensors", shapes)


def _build_phi4mm(folder):
    """Only the adapter has weights: load the rest with load_format=dummy."""
    from transformers import GPT2Tokenizer

    # vLLM knows the ids of Phi-4's audio and image tokens, so the vocabulary keeps its real size.
    size, end = 200064, 199999
    specials = {
        end: "<|endoftext|>", 200010: "<|endoftext10|>", 200011: "<|endoftext11|>",
        200019: "<|assistant|>", 200020: "<|end|>", 200021: "<|user|>",
    }  # fmt: skip
    vocabulary = _byte_vocabulary() | {specials.get(index, f"<{index}>"): index for index in range(256, size)}
    tokenizer = GPT2Tokenizer(vocab=vocabulary, merges=[])
    tokenizer.add_tokens(list(specials.values()), special_tokens=True)
    tokenizer.chat_template = "{% for message in messages %}{{ message.content }}{% endfor %}"
    tokenizer.save_pretrained(folder)

    shutil.copy(Path(__file__).with_name("phi4_remote_code.py"), folder / "remote.py")
    remote = {"AutoConfig": "remote.Config", "AutoProcessor": "remote.Processor"}
    _write_json(folder / "processor_config.json", processor_class="Processor", auto_map=remote)
    conformer = {
        "input_size": 80, "num_blocks": 1, "attention_heads": 2, "chunk_size": -1, "left_chunk": 18,
        "time_reduction": 8, "nemo_conv_settings": {"conv_channels": 16},
        "encoder_embedding_config": {"input_size": 80},
        "relative_attention_bias_args": {"type": "t5", "t5_bias_max_distance": 500},
        **dict.fromkeys(
            ["attention_dim", "linear_units", "ext_pw_out_channel", "depthwise_seperable_out_channel"], AUDIO_WIDTH
        ),
    }  # fmt: skip
    projection = {"embedding_cls": "audio", "projection_cls": "mlp", "compression_rate": 8, "downsample_rate": 1}
    _write_json(
        folder / "config.json",
        **_DECODER, architectures=["Phi4MMForCausalLM"], model_type="phi4mm", auto_map=remote, vocab_size=size,
        max_position_embeddings=8192, tie_word_embeddings=True, bos_token_id=end, eos_token_id=end, pad_token_id=end,
        img_processor=None, audio_processor={"name": "cascades", "config": conformer},
        embd_layer={"embedding_cls": "image_audio", "audio_embd_layer": projection},
    )  # fmt: skip

    rank = 320
    widening = {"self_attn.qkv_proj": 2, "self_attn.o_proj": 1, "mlp.gate_up_proj": 2, "mlp.down_proj": 1}
    _write_json(
        folder / "speech-lora" / "adapter_config.json",
        peft_type="LORA", r=rank, lora_alpha=2 * rank, bias="none",
        target_modules=[name.partition(".")[2] for name in widening],
    )  # fmt: skip
    shapes = {}
    for layer in range(LAYERS):
        for name, factor in widening.items():
            module = f"base_model.model.model.layers.{layer}.{name}"
            shapes |= {f"{module}.lora_A.weight": (rank, WIDTH), f"{module}.lora_B.weight": (factor * WIDTH, rank)}
    _write_random(folder / "speech-lora" / "adapter_model.safetensors", shapes)


def _save_transformers(folder, processor, model_class, config):
    import torch

    model = model_class(config)
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            if parameter.ndim > 1 and "position" not in name:
                parameter.normal_(0, SPREAD)
    # A config that would spoil greedy decoding, were it obeyed.
    model.generation_config.update(do_sample=True, temperature=5.0, repetition_penalty=3.0, no_repeat_ngram_size=1)
    model.save_pretrained(folder)
    if processor:
        processor.save_pretrained(folder)


def _build_qwen2audio(folder):
    import transformers

    tokenizer = _qwen_tokenizer(**_QWEN_AUDIO_TOKENS)
    processor = transformers.Qwen2AudioProcessor(
        transformers.WhisperFeatureExtractor(feature_size=128), tokenizer, _CHAT_TEMPLATE.replace("CLIP", _QWEN_CLIP)
    )
    config = transformers.Qwen2AudioConfig(
        audio_config=_ENCODER.copy(),
        text_config=_DECODER | {"vocab_size": len(tokenizer)},
        audio_token_index=tokenizer.audio_token_id,
    )
    _save_transformers(folder, processor, transformers.Qwen2AudioForConditionalGeneration, config)


_FLAT_ENCODER = {
    "hidden_size": AUDIO_WIDTH,
    "intermediate_size": 4 * AUDIO_WIDTH,  # Voxtral stacks four frames into this width
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}


def _build_audioflamingo3(folder):
    import transformers

    tokenizer = _qwen_tokenizer(audio_token="<sound>")
    processor = transformers.AudioFlamingo3Processor(
        transformers.WhisperFeatureExtractor(feature_size=128), tokenizer, _CHAT_TEMPLATE.replace("CLIP", "<sound>")
    )
    config = transformers.AudioFlamingo3Config(
        audio_config=_FLAT_ENCODER.copy(),
        text_config=_DECODER | {"vocab_size": len(tokenizer)},
        audio_token_id=tokenizer.audio_token_id,
    )
    _save_transformers(folder, processor, transformers.AudioFlamingo3ForConditionalGeneration, config)


def _build_voxtral_transformers(folder):
    import transformers

    specials = _write_tekken(folder)
    transformers.WhisperFeatureExtractor(feature_size=128).save_pretrained(folder)
    config = transformers.VoxtralConfig(
        audio_config=_FLAT_ENCODER.copy(),
        text_config=_DECODER | {"vocab_size": _TEKKEN_SIZE, "head_dim": 64},
        audio_token_id=specials.index("[AUDIO]"),
    )
    _save_transformers(folder, None, transformers.VoxtralForConditionalGeneration, config)


def _build_desta(folder):
    """A random connector between two real models. It needs the desta package."""
    from desta import DeSTA25AudioModel
    from safetensors.torch import save_file

    _write_json(
        folder / "config.json",
        model_type="desta25", llm_model_id="HuggingFaceTB/SmolLM2-135M-Instruct", placeholder_token="<empty_output>",
        encoder_model_id="openai/whisper-tiny", qformer_num_hidden_layers=1, prompt_size=8,
    )  # fmt: skip
    DeSTA25AudioModel.config_class.has_no_defaults_at_init = True
    model = DeSTA25AudioModel(DeSTA25AudioModel.config_class.from_pretrained(folder))
    save_file(dict(model.state_dict()), folder / "model.safetensors")
