"""Keeping vLLM's scheduler full, and handing on each answer as it finishes. Import only when it is needed."""

import pickle
from collections.abc import Iterator
from typing import Any

from vllm.sampling_params import RequestOutputKind, SamplingParams
from vllm.v1.engine.exceptions import EngineDeadError

from audio_interference.engines.interface import Completion
from audio_interference.engines.letters import by_letter, letter_tokens
from audio_interference.engines.patching import ModelAccess
from audio_interference.engines.vllm.inputs import Inputs
from audio_interference.requests.request import Request
from audio_interference.terminal.errors import ModelUnavailableError, describe


class StreamingEngine:
    def __init__(self, llm: Any, inputs: Inputs, lora: Any, device_name: str) -> None:
        self.llm, self.inputs, self.device_name = llm, inputs, device_name
        self._engine, self._tokenizer, self._lora = llm.llm_engine, llm.get_tokenizer(), lora
        # A full batch, and as many again waiting, so that the scheduler never runs dry.
        self._room = 2 * self._engine.vllm_config.scheduler_config.max_num_seqs
        is_compiled = not self._engine.vllm_config.model_config.enforce_eager
        self.access = ModelAccess(self._call_in_workers, self._forget, is_compiled)

    def generate(self, requests: Iterator[Request]) -> Iterator[Completion]:
        self._empty_prefix_cache()  # or a control would find its baseline's prompts, and replay their rounding
        while True:
            while self._core_has_reported():
                yield from self._step()
            has_room = self._engine.get_num_unfinished_requests() < self._room
            if has_room and (request := next(requests, None)):
                if problem := self._submit(request):
                    yield Completion(id=request.id, error=problem)
            elif self._engine.has_unfinished_requests():
                yield from self._step()
            else:
                return

    def _call_in_workers(self, method: str, *arguments: Any) -> list[Any]:
        replies = self.llm.collective_rpc("audio_interference_call", args=(pickle.dumps((method, arguments)),))
        return list(map(pickle.loads, replies))

    def _forget(self) -> None:
        """Both caches hold what the model made of a clip."""
        self._empty_prefix_cache()
        self._engine.reset_encoder_cache()

    def _empty_prefix_cache(self) -> None:
        if not self._engine.reset_prefix_cache(reset_connector=True):  # which may hold a copy outside the GPU
            raise ModelUnavailableError(
                "vLLM could not empty its prefix cache, so one run would shape the answers of the next. "
                "Drop any --engine_arg that offloads or transfers the cache, and repeat the command"
            )

    def _core_has_reported(self) -> bool:
        """An engine core in its own process runs ahead, and queues a message for each of its steps."""
        messages = getattr(self._engine.engine_core, "outputs_queue", None)
        return messages is not None and not messages.empty()

    def _step(self) -> list[Completion]:
        """Take one message from the core, waiting if there is none."""
        return [self._completion(output) for output in self._engine.step() if output.finished]

    def _submit(self, request: Request) -> str | None:
        """Return why this request cannot run, or None."""
        tokens = list(letter_tokens(self._tokenizer, request.letters)) if request.letters else []
        try:
            parameters = SamplingParams(
                temperature=request.sampling.temperature,
                top_p=request.sampling.top_p,
                max_tokens=request.sampling.max_tokens,
                seed=request.seed,
                logprob_token_ids=tokens or None,
                output_kind=RequestOutputKind.FINAL_ONLY,
            )
            self._engine.add_request(request.id, self.inputs.render(request), parameters, lora_request=self._lora)
        except (EngineDeadError, ModelUnavailableError):
            raise
        except Exception as error:
            return describe(error)
        return None

    def _completion(self, output: Any) -> Completion:
        (sample,) = output.outputs
        first = sample.logprobs[0].values() if sample.logprobs else []
        return Completion(
            id=output.request_id,
            text=sample.text,
            finish_reason=sample.finish_reason,
            prompt_tokens=len(output.prompt_token_ids),
            completion_tokens=len(sample.token_ids),
            option_probabilities=by_letter((each.decoded_token, each.logprob) for each in first) or None,
        )
