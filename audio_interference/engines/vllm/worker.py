"""A method that vLLM adds to each of its workers, through which a patch reaches the model."""

import pickle
from typing import Any


class PatchableWorker:
    def audio_interference_call(self: Any, message: bytes) -> bytes:
        """Bytes, since vLLM sends nothing else of ours unless it is told to unpickle all that it receives."""
        from audio_interference.engines.patch_host import PatchHost

        if not hasattr(self, "_audio_interference_host"):
            self._audio_interference_host = PatchHost(self.get_model())
        method, arguments = pickle.loads(message)
        return pickle.dumps(getattr(self._audio_interference_host, method)(*arguments))
