"""One line on each condition and fix of a study, for wherever the page names it."""

from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.conditions.kinds import DatasetSplit
from audio_interference.conditions.needed import NeededAudio
from audio_interference.conditions.scripted import Scripted
from audio_interference.reporting.wording import NO_FIX
from audio_interference.requests.mitigations import sentence_of

_KINDS = {
    "text_only": ("text only", "The question alone. Runs with audio are compared with it."),
    "silence": ("silence", "A clip in which every sample is zero."),
    "noise": ("noise", "White noise, which is a hiss."),
    "pink": ("pink noise", "Noise with the same power in each octave, which is deeper than white noise."),
    "tone": ("tone", "A sine wave."),
    "clips": ("audio from a folder", "A recording from that folder, drawn for each question."),
    "speech": ("speech", "A voice that says a sentence which has nothing to do with the question."),
    "hint": ("wrong hint", "A voice that suggests a wrong answer. It does not count as irrelevant audio."),
    "speech_text": ("speech as text", "A placebo without audio: the sentence of speech, written before the question."),
    "filler": ("filler", "A placebo without audio: one fixed, irrelevant sentence before the question."),
}
_FIXES = {
    "speech_gate": "It drops a clip unless a detector finds speech in it.",
    "drop_audio": "It drops every clip, so it avoids every flip and hears nothing.",
    "scale_encoder": "It weakens one block of the audio encoder.",
}


def of_condition(run: ScoredRun) -> dict[str, str]:
    lines = {}
    if run.source.is_control:
        return {"control": "A second run without audio. What differs from the first is the noise floor."}
    if run.is_of_listening_task:
        meaning = "A task that needs its audio is run with its clips and without, to check that the model still hears."
        return {run.label: meaning} if isinstance(run.condition, NeededAudio) else {}
    for part in run.condition.parts:
        if isinstance(part, DatasetSplit):
            lines[part.split] = "The clips of the dataset's split of that name."
        elif isinstance(part, Scripted):
            lines[part.family] = "The sound that this script makes."
        elif part.family in _KINDS:
            lines |= dict([_KINDS[part.family]])
        if "dBFS" in part.label:
            lines["dBFS"] = "The level in decibels, where 0 is the loudest and -40 is quiet."
    return lines | ({"+": "The sounds are laid over one another."} if run.condition.parts[1:] else {})


def of_fix(run: ScoredRun) -> dict[str, str]:
    mitigation, lines = run.decoding.mitigation, {}
    if not run.decoding.mitigated:
        return {NO_FIX: "The model as it is."}
    if sentence := sentence_of(mitigation):
        lines[run.decoding.short_name or mitigation.name] = f"It puts “{sentence.strip()}” before the question."
    elif script := mitigation.call[0]:
        lines[script] = _FIXES.get(script, f"The fix in the script {script}.py.")
    if mitigation.votes > 1:
        lines[f"vote of {mitigation.votes}"] = "It draws that many answers, and takes the commonest."
    return lines


def glossaries(runs: list[ScoredRun]) -> dict[str, dict[str, str]]:
    has_fixes = any(run.decoding.mitigated for run in runs)
    conditions = {name: line for run in runs for name, line in of_condition(run).items()}
    fixes = {name: line for run in runs if has_fixes for name, line in of_fix(run).items()}
    return {"conditions": conditions, "fixes": fixes, "all": conditions | fixes}
