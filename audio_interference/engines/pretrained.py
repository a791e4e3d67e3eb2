"""Loading Transformers checkpoints and decoding with them. Import this module only when it is needed."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch
import transformers

from audio_interference.engines.checkpoints import Checkpoint
from audio_interference.engines.interface import Completion
from audio_interference.engines.letters import by_letter, letter_tokens
from audio_interference.engines.packages import refuse_if_a_package_is_missing
from audio_interference.requests.request import Request
from audio_interference.terminal.errors import ModelUnavailableError, UserError, describe

transformers.logging.set_verbosity_error()  # `load_weights` raises on the one warning that matters
# A bar for loading weights appears only if that takes a while.
transformers.logging.set_tqdm_hook(lambda bar, arguments, keywords: bar(*arguments, **keywords | {"delay": 3}))

_SPECIAL_TOKENS = (
    "bos_token_id",
    "eos_token_id",
    "pad_token_id",
    "decoder_start_token_id",
    "forced_bos_token_id",
)


def load_part(loader: Any, checkpoint: Checkpoint, trust_remote_code: bool = False, **keywords: Any) -> Any:
    """A config, tokenizer, processor or model, by the name of its Transformers class."""
    loader = getattr(transformers, loader) if isinstance(loader, str) else loader
    if checkpoint.commit:
        keywords["revision"] = checkpoint.commit
    try:
        return loader.from_pretrained(checkpoint.name, trust_remote_code=trust_remote_code, **keywords)
    except Exception as error:
        if "trust_remote_code" in str(error) and not trust_remote_code:
            raise ModelUnavailableError(
                f"{checkpoint.name} runs code from its own repository. If you trust it, pass --trust_remote_code"
            ) from error
        refuse_if_a_package_is_missing(checkpoint.name, error)
        remedy = checkpoint.remedy("Check the id")
        raise ModelUnavailableError(f"cannot load {checkpoint.name} ({describe(error)}). {remedy}") from error


@functools.cache
def shared_part(loader: str, checkpoint: Checkpoint, trust_remote_code: bool = False) -> Any:
    """Loaded once, since every cell of a sweep asks for its model's settings."""
    return load_part(loader, checkpoint, trust_remote_code)


def load_weights(loader: Any, checkpoint: Checkpoint, device: Any, dtype: str, **keywords: Any) -> Any:
    model, report = load_part(loader, checkpoint, dtype=dtype, output_loading_info=True, **keywords)
    if missing := sorted(report["missing_keys"]):
        raise ModelUnavailableError(
            f"{checkpoint.name} lacks {len(missing)} weights of {type(model).__name__}, such as {missing[0]}, "
            "which would be random. Check the id"
        )
    return model.to(device).eval()


def context_length(config: Any, default: int) -> int:
    return int(getattr(config.get_text_config(), "max_position_embeddings", None) or default)


def reset_generation_config(model: Any, tokenizer: Any) -> None:
    """Keep only the special tokens: a checkpoint's own config may sample, penalise or search beams."""
    tokens = {name: getattr(model.generation_config, name, None) for name in _SPECIAL_TOKENS}
    ends = tokens["eos_token_id"] if isinstance(tokens["eos_token_id"], list) else [tokens["eos_token_id"]]
    ends = [token for token in dict.fromkeys([*ends, tokenizer.eos_token_id]) if token is not None]
    if tokenizer.pad_token_id is None:
        tokenizer.pad_token = tokenizer.eos_token
    tokens |= {"eos_token_id": ends, "pad_token_id": tokenizer.pad_token_id}
    model.generation_config = transformers.GenerationConfig(**tokens)


class SeededSampler:
    """Draws each row's token from that request's own generator, so batching cannot change a sample.

    Every other token is masked, and greedy decoding takes the one that is left.
    """

    def __init__(self, batch: Sequence[Request]) -> None:
        self._sampling = batch[0].sampling
        self._generators = [torch.Generator().manual_seed(request.seed) for request in batch]

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        if self._sampling.temperature == 0:
            return scores
        centred = scores.float() - scores.max(dim=-1, keepdim=True).values
        weights, order = (centred / self._sampling.temperature).softmax(-1), None
        if self._sampling.top_p < 1:
            weights, order = weights.sort(descending=True, stable=True)
            weights = weights.masked_fill(weights.cumsum(-1) - weights >= self._sampling.top_p, 0)
        totals = weights.cumsum(-1)
        draws = torch.stack([torch.rand(1, generator=generator) for generator in self._generators])
        chosen = torch.searchsorted(totals, (1 - draws.to(totals.device)) * totals[:, -1:])
        chosen = chosen if order is None else order.gather(1, chosen)
        return torch.full_like(scores, -torch.inf).scatter_(1, chosen, 0.0)


class _FirstToken:
    """Keeps the model's own log-probabilities of the first token, before any sampling."""

    def __init__(self) -> None:
        self._log_probabilities: Any = None

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        if self._log_probabilities is None:
            self._log_probabilities = scores.float().log_softmax(-1)
        return scores

    def of_letters(self, row: int, tokens: dict[int, str]) -> dict[str, float]:
        return by_letter(zip(tokens.values(), self._log_probabilities[row, list(tokens)].tolist(), strict=True))


class _Stragglers:
    """Stops a batch in which a few rows go on far longer than the rest.

    `generate` keeps computing finished rows, and a CPU pays for each. Starting the few again is cheaper.
    """

    def __init__(self, ends: Sequence[int], size: int) -> None:
        self._ends, self._running = torch.tensor(ends), torch.ones(size, dtype=torch.bool)
        self._steps = self._busy_steps = 0
        self.abandoned = False

    def __call__(self, input_ids: Any, scores: Any, **keywords: Any) -> Any:
        self._steps += 1
        if self._running.sum() > len(self._running) / 4:
            self._busy_steps = self._steps
        self._running &= ~torch.isin(input_ids[:, -1], self._ends)
        self.abandoned = self._steps > 1.5 * self._busy_steps + 16
        return torch.full_like(self._running, self.abandoned)


def complete(
    model: Any, tokenizer: Any, inputs: Mapping[str, Any], batch: Sequence[Request], context: int
) -> list[Completion]:
    """Generate from a batch that is padded on the left, for a model that reads `context` tokens.

    Stragglers, and a batch that does not fit, are left unanswered for `BatchingEngine` to send again.
    """
    lengths = inputs["attention_mask"].sum(-1).tolist()
    seq2seq = getattr(model.config, "is_encoder_decoder", False)
    room = context - (0 if seq2seq else max(lengths))
    if max(lengths) > context or room < 1:
        if len(batch) > 1:
            return []
        raise UserError(f"the prompt has {max(lengths):,} tokens, too many for this model's {context:,}")
    if room < (batch[0].sampling.max_tokens or context) and len(set(lengths)) > 1 and not seq2seq:
        return []  # the longest prompt would cut the others' answers short
    inputs = {name: _to_model(value, model) for name, value in inputs.items()}
    ends = model.generation_config.eos_token_id
    stragglers, first_token = _Stragglers(ends, len(batch)), _FirstToken()
    processors = [first_token, SeededSampler(batch)] if batch[0].letters else [SeededSampler(batch)]
    with torch.inference_mode():
        output = model.generate(
            **inputs,
            do_sample=False,
            max_new_tokens=min(room, batch[0].sampling.max_tokens or room),
            logits_processor=transformers.LogitsProcessorList(processors),
            stopping_criteria=transformers.StoppingCriteriaList([stragglers] if model.device.type == "cpu" else []),
        )
    new_tokens = output[:, 1 if seq2seq else inputs["input_ids"].shape[1] :].tolist()
    completions = [
        read_tokens(request, tokens, ends, tokenizer.decode, length)
        for request, tokens, length in zip(batch, new_tokens, lengths, strict=True)
    ]
    for row, request in enumerate(batch):
        if request.letters:
            probabilities = first_token.of_letters(row, letter_tokens(tokenizer, request.letters))
            completions[row] = replace(completions[row], option_probabilities=probabilities)
    return [done for done in completions if done.finish_reason == "stop" or not stragglers.abandoned]


def read_tokens(
    request: Request,
    tokens: list[int],
    ends: Sequence[int | None],
    decode: Callable[..., str],
    prompt_tokens: int | None,
) -> Completion:
    end = next((index for index, token in enumerate(tokens) if token in ends), None)
    return Completion(
        id=request.id,
        text=decode(tokens[:end], skip_special_tokens=True),
        finish_reason="length" if end is None else "stop",
        prompt_tokens=prompt_tokens,
        completion_tokens=len(tokens) if end is None else end + 1,
    )


def _to_model(value: Any, model: Any) -> Any:
    if not torch.is_tensor(value):
        return value
    return value.to(model.device, model.dtype if value.is_floating_point() else value.dtype)
