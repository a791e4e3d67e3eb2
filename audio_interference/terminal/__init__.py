"""What every script shares as a program: flags, messages, errors, exits and child processes."""

from audio_interference.terminal.exits import explain, run_script, unwind_on_sigterm
from audio_interference.terminal.flags import (
    Parser,
    fraction,
    non_negative,
    number_flag,
    path_flag,
    positive,
    positive_int,
    seed_number,
)
from audio_interference.terminal.messages import progress, say, warn, warn_once

__all__ = [
    "Parser",
    "explain",
    "fraction",
    "non_negative",
    "number_flag",
    "path_flag",
    "positive",
    "positive_int",
    "progress",
    "run_script",
    "say",
    "seed_number",
    "unwind_on_sigterm",
    "warn",
    "warn_once",
]
