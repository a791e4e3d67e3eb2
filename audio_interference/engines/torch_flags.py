"""The flags that the PyTorch backends share."""

from argparse import _ActionsContainer


def add_device_flag(parser: _ActionsContainer) -> None:
    parser.add_argument("--device", default="auto", help="cuda, cuda:1, mps or cpu (default: a GPU if there is one)")


def add_loading_flags(parser: _ActionsContainer, dtype: str) -> None:
    parser.add_argument(
        "--dtype",
        choices=["auto", "float32", "bfloat16", "float16"],
        default=dtype,
        help="auto is the checkpoint's own (default: %(default)s)",
    )
    parser.add_argument("--trust_remote_code", action="store_true", help="run code that comes with the checkpoint")
