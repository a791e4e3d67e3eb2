"""From questions and audio to a result file. These names are what a model or mitigation script may rely on."""

from audio_interference.engines.interface import Backend, Completion, Engine, Messages, Model
from audio_interference.inference.command import main
from audio_interference.requests.mitigations import Mitigation
from audio_interference.requests.request import Request, Sampling

__all__ = ["Backend", "Completion", "Engine", "Messages", "Mitigation", "Model", "Request", "Sampling", "main"]
