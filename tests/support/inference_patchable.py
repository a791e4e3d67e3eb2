"""A stand-in model that is a real torch module. It replies with what its layers make of the number 1."""

import os

from audio_interference.engines.batching import BatchingEngine
from audio_interference.engines.patching import ModelAccess, local_access
from audio_interference.inference import Backend, Completion, Model, main


class Patchable(Backend):
    def takes_patches(self, options):
        return True

    def load(self, options):
        import torch

        with open(os.environ["SIM_LOG"], "a") as file:  # noqa: PTH123
            file.write("load\n")
        model = torch.nn.ModuleDict({name: torch.nn.Linear(1, 1, bias=False) for name in ("ear", "brain", "spare")})
        for layer in model.values():
            torch.nn.init.ones_(layer.weight)
        is_compiled = "SIM_COMPILED" in os.environ

        def answer(request):
            with torch.inference_mode():
                value = torch.ones(1) if request.audio is None else model.ear(torch.ones(1))
                value = model.brain.forward(value) if is_compiled else model.brain(value)  # which skips its hooks
            return Completion(id=request.id, text=f"{value.item():g}", finish_reason="stop")

        access = ModelAccess(local_access(lambda: model).call, is_compiled=is_compiled)
        return BatchingEngine(lambda batch: list(map(answer, batch)), 4, access=access)


MODEL = Model(model_id="patchable", backend=Patchable())

if __name__ == "__main__":
    main(MODEL)
