"""The paper's experiments as grids."""

from dataclasses import dataclass, replace

from audio_interference.requests.mitigations import NONE, PROMPT, SELF_CONSISTENCY, Mitigation

FSD = "fsd"  # FSD50K: a split of the authors' datasets, or --fsd_path


@dataclass(frozen=True)
class Grid:
    models: tuple[str, ...] = ()
    tasks: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ("silence", "noise")
    temperatures: tuple[float | None, ...] = (None,)  # None is each model's own
    mitigations: tuple[Mitigation, ...] = (NONE,)


_MAIN = Grid(
    models=(
        "qwen25omni=Qwen/Qwen2.5-Omni-3B",
        "qwen25omni",
        "phi4mm",
        "voxtral",
        "voxtral=mistralai/Voxtral-Small-24B-2507",
        "desta",
    ),
    tasks=("gsm8k", "mmlu", "arc"),
    conditions=("silence", "noise", FSD),
)
_PAPER = {
    "main": _MAIN,
    "duration": replace(
        _MAIN,
        conditions=tuple(f"{kind}:duration={length}" for kind in ("silence", "noise") for length in (1, 5, 10, 30)),
    ),
    "amplitude": replace(_MAIN, conditions=tuple(f"noise:dbfs={level}" for level in (-60, -40, -20))),
    "temperature": replace(_MAIN, conditions=("silence", "noise"), temperatures=(0, 0.2, 0.4, 0.6, 0.8, 1)),
    "mitigation": replace(_MAIN, mitigations=(NONE, PROMPT, SELF_CONSISTENCY)),
}
PRESETS: dict[str, list[Grid]] = {
    **{name: [grid] for name, grid in _PAPER.items()},
    "paper": list(_PAPER.values()),
    "demo": [Grid(models=("cascade",), tasks=("sample_arc",), conditions=("silence", "noise", "filler"))],
}
