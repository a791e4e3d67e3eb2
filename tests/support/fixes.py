"""Writing the script of a fix."""

SCRIPT = """import os, sys, time
from dataclasses import replace
import numpy as np
from audio_interference.inference import Mitigation, Request, Sampling

def apply(request):
    {first}
    return {result}

MITIGATION = Mitigation(apply=apply)
"""


def fix(path, result, first="pass"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(SCRIPT.format(result=result, first=first))
    return path
