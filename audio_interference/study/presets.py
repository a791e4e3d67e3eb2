"""The paper's experiments, a first look at a model and the demo, as grids."""

from dataclasses import dataclass, replace

FSD = "fsd"  # FSD50K: a split of the authors' datasets, or --fsd_path


@dataclass(frozen=True)
class Grid:
    models: tuple[str, ...] = ()
    tasks: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ("silence", "noise")
    temperatures: tuple[float | None, ...] = (None,)  # None is each model's own
    mitigations: tuple[str, ...] = ("none",)
    listening: tuple[str, ...] = ()  # tasks whose audio is needed
    direct: bool = False
    limit: int | None = None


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
    "mitigation": replace(_MAIN, mitigations=("none", "prompt", "self_consistency")),
}
_DEMO = Grid(
    models=("cascade",),
    tasks=("sample_arc",),
    conditions=("noise", "speech", "hint"),
    mitigations=("none", "speech_gate", "drop_audio"),
    listening=("spoken:sample_arc",),
)
_QUICK = Grid(tasks=("arc",), conditions=("silence", "noise", "speech"), direct=True, limit=300)
PRESETS: dict[str, list[Grid]] = {
    "quick": [_QUICK],
    **{name: [grid] for name, grid in _PAPER.items()},
    "paper": list(_PAPER.values()),
    "demo": [_DEMO],
}
NEED_SPEECH = {"speech", "hint", "speech_gate", "spoken:sample_arc"}  # the names above that need that extra
