"""What a backend sees of the command line: `model_id`, and the flags that it added itself."""

from argparse import Namespace
from typing import Any

from audio_interference.engines.interface import Backend
from audio_interference.terminal.errors import UserError
from audio_interference.terminal.flags import Parser

_OF_THE_RUN = {
    "task_id", "task_split", "task_type", "output_path", "mitigate_prompt", "limit",
    "temperature", "top_p", "max_tokens", "num_samples", "seed",
}  # fmt: skip


class BackendOptions(Namespace):
    """One engine serves many runs of a sweep, so it cannot be given the flags of one."""

    def __getattr__(self, name: str) -> Any:
        if name in _OF_THE_RUN:  # no AttributeError, which `getattr(options, "seed", 0)` would pass over in silence
            raise UserError(
                f"the backend reads options.{name}, and `options` holds only model_id and the backend's own flags. "
                "Use each request's `sampling` and `seed`, or add a flag of your own"
            )
        raise AttributeError(f"the backend added no flag --{name}")


def own_flags(backend: Backend) -> Parser:
    parser = Parser(None, add_help=False)
    backend.add_flags(parser)
    return parser


def backend_options(backend: Backend, model_id: str, parsed: Namespace) -> BackendOptions:
    names = own_flags(backend).destinations()
    own = {name: value for name, value in vars(parsed).items() if name in names}
    return BackendOptions(**own | {"model_id": model_id})
