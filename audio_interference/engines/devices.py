"""Choosing and naming the device, and never passing over a GPU in silence. Import only when it is needed."""

import os
import subprocess
import warnings
from typing import Any

import torch

from audio_interference.terminal.errors import ModelUnavailableError, shorten

_ASK_FOR_THE_CPU = "To run on the CPU instead, pass --device cpu"


def choose_device(name: str) -> Any:
    if name == "auto" or name.startswith("cuda"):
        refuse_unusable_gpu(_ASK_FOR_THE_CPU)
    if name == "auto":
        name = str(torch.accelerator.current_accelerator(check_available=True) or "cpu")
    # On an H100 PyTorch prefers cuDNN's attention, which plans anew for each shape, and so for each token.
    torch.backends.cuda.enable_cudnn_sdp(False)
    try:
        # A sum needs a kernel, which a build may lack for an old GPU.
        return torch.ones(2, device=name).sum().device
    except Exception as error:
        raise ModelUnavailableError(
            f"the device {name} is not usable here ({shorten(error, 200)}). Check --device, and that this build of "
            f"PyTorch supports it. {_ASK_FOR_THE_CPU}"
        ) from None


def name_device(device: Any) -> str:
    """Without its index, which changes from job to job."""
    return f"cuda ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else str(device.type)


def refuse_unusable_gpu(alternative: str) -> None:
    """Where PyTorch cannot use a GPU it only warns, and a run on the CPU would take weeks."""
    if os.environ.get("CUDA_VISIBLE_DEVICES", "all").strip() in ("", "-1"):  # the user asked for no GPU
        return
    with warnings.catch_warnings(record=True, action="always") as complaints:
        if torch.cuda.is_available():
            return
        counted = torch.cuda.device_count()  # by the driver's own tools, which work where CUDA does not
    old_driver = next((str(each.message) for each in complaints if "too old" in str(each.message)), None)
    gpu = _first_nvidia_gpu()
    if not (gpu or counted or old_driver):
        return
    if torch.version.cuda is None:
        cause, remedy = "it was built without CUDA", "Install a CUDA build of PyTorch"
    else:
        cause = f"it was built for CUDA {torch.version.cuda}, and says: {_first_sentence(old_driver or _cuda_error())}"
        remedy = (
            f"Update the NVIDIA driver until nvidia-smi shows CUDA {torch.version.cuda} or newer, "
            "or install builds for the CUDA version that it shows"
        )
    raise ModelUnavailableError(
        f"this machine has a GPU{f' ({gpu})' if gpu else ''} that PyTorch {torch.__version__} cannot use: {cause}. "
        f"{remedy}. {alternative}"
    )


def _first_nvidia_gpu() -> str | None:
    command = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    try:
        listed = subprocess.run(command, capture_output=True, text=True, timeout=30, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return None
    return shorten(listed.partition("\n")[0].replace(", ", ", driver ")) or None


def _cuda_error() -> str:
    try:
        torch.cuda.init()
    except Exception as error:
        return str(error)
    return "CUDA is not available"


def _first_sentence(text: str) -> str:
    return shorten(text.partition(". ")[0], 200)
