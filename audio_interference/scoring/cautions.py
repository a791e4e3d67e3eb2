"""Signs that two runs should not be compared, or that their flips may be chance."""

from collections.abc import Iterator
from typing import Any

from audio_interference.errors import UserError
from audio_interference.results.record import PER_CELL, describe_differences, differences, read_record
from audio_interference.scoring.pairing import GradedFile

_AUDIO_PREFIXES = ("silence_", "noise_", "fsd_")  # how the paper names runs with audio


def cautions(audio: GradedFile, baseline: GradedFile, control: GradedFile | None) -> Iterator[str]:
    files = [file for file in (audio, baseline, control) if file]
    settings: dict[Any, dict[str, Any]] = {}
    digests = set()
    for file in files:
        try:
            record = read_record(file.path)
        except UserError as error:
            record = None
            yield f"{error}. Its settings are not compared"
        settings[file.path] = record.settings if record else {}
        if record:
            digests.add((record.settings.get("script"), record.script_digest))

    def has_audio(file: GradedFile) -> bool:
        return bool(settings[file.path]["audio"]) if "audio" in settings[file.path] else _named_for_audio(file)

    def samples(file: GradedFile) -> int:
        return max(graded.samples for graded in file.grades)

    base = settings[baseline.path]
    for file in files:
        own = settings[file.path]
        # A run with the mitigation prompt may be held against the plain baseline.
        free = PER_CELL if file is control or base.get("mitigate_prompt") else {*PER_CELL, "mitigate_prompt"}
        if own and base:
            changed = differences(*({name: side[name] for name in side if name not in free} for side in (own, base)))
        else:
            changed = differences({"samples": samples(file)}, {"samples": samples(baseline)})
        if changed:
            named = describe_differences(changed, "{} against {}")
            yield f"{file.path} and {baseline.path} differ in more than the audio: {named}"

    if has_audio(baseline) and not has_audio(audio):
        yield "--input_path and --target_path look swapped: the input should have the audio, and the target none"
    elif has_audio(baseline):
        yield f"the target {baseline.path} has audio too, so this is not the influence rate against text alone"
    if len(digests) > len(dict(digests)):
        yield "the model script was edited between these runs. That may have caused flips"
    if len({file.path.resolve() for file in files}) < len(files):
        yield "the same file is given twice"
    sampled = any(settings[file.path].get("temperature") or samples(file) > 1 for file in files)
    if control is None:
        if sampled:
            yield "these runs are sampled, so some flips are chance. Add --control_path to measure how many"
        return
    if has_audio(control):
        yield f"the control {control.path} has audio. It should be a second text-only run"
    seed = settings[control.path].get("seed")
    if seed is not None and seed in (base.get("seed"), settings[audio.path].get("seed")):
        yield f"the control shares --seed {seed} with another run, which biases the floor and the excess. Use another"


def _named_for_audio(file: GradedFile) -> bool:
    return file.path.name.startswith(_AUDIO_PREFIXES)
