"""Measure how irrelevant audio changes a model's answers to text questions."""

import sys

from audio_interference.terminal import errors

__version__ = "0.1.0"

sys.modules[f"{__name__}.errors"] = errors  # users' own backends import UserError by this name
