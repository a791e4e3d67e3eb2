"""How the makers of two runs differ, and how to say it."""

from dataclasses import replace
from typing import Any

from audio_interference.conditions.condition import Role
from audio_interference.provenance.revisions import agree, is_local, prove_sameness
from audio_interference.provenance.sources import Meanings, conflicting_modules, share_a_version
from audio_interference.requests.mitigations import PROMPT
from audio_interference.results.code import SCRIPT, Code
from audio_interference.results.record import RecordedModel, RunRecord
from audio_interference.tasks.seeds import digest
from audio_interference.terminal.errors import shorten

Differences = dict[str, tuple[Any, Any]]  # each name with its two values

# The rest is how one model is run, which may vary from task to task.
_WHAT_A_MODEL_IS = {
    "script", "model_id", "model_revision", "asr_model_id", "asr_model_revision", "lora",
    "code", "served_model", "deployment", "baseline_words", "template_date", "template_content",
}  # fmt: skip
# A name may change while the content it stands for does not, as when a folder moves.
_CONTENT_OF_NAME = {
    "model_id": "model_revision",
    "asr_model_id": "asr_model_revision",
    "task_id": "questions",
    "task_split": "audio",
}


def with_baseline_words(record: RunRecord, today: RecordedModel) -> RunRecord:
    """An older run that sent a clip with every request already had the words that today's baseline gets."""
    settings, words = record.settings, today.settings.get("baseline_words")
    has_clips = settings.condition.role in (Role.DISTRACTOR, Role.NEEDED)
    if not words or not has_clips or settings.mitigation.name not in ("", PROMPT.name):  # a script may drop clips
        return record
    return replace(record, model=replace(record.model, settings={"baseline_words": words} | record.model.settings))


def between_runs(one: RunRecord, other: RunRecord) -> Differences:
    settings = (record.settings.to_record(record.questions_digest) for record in (one, other))
    changed = between_models(one.model, other.model) | between_values(*settings)
    if one.settings.mitigation.name == other.settings.mitigation.name:
        changed |= _between_code("mitigation_code", one.mitigation_code, other.mitigation_code)
    return changed


def between_models(one: RecordedModel, other: RecordedModel) -> Differences:
    if one == other:  # as among most of a folder's runs
        return {}
    changed = between_values(one.by_name, other.by_name)
    if "script" not in changed:
        changed |= _between_code("code", one.code, other.code)
    elif _is_renamed(one.code, other.code):
        del changed["script"]
    if one.served_models and other.served_models and set(one.served_models).isdisjoint(other.served_models):
        changed["served_model"] = one.served_models[-1], other.served_models[-1]
    if one.deployment != other.deployment:
        changed["deployment"] = one.deployment, other.deployment
    return changed


def what_makes_another_model(one: RecordedModel, other: RecordedModel) -> Differences:
    return {name: values for name, values in between_models(one, other).items() if name in _WHAT_A_MODEL_IS}


def have_one_checkpoint(one: RecordedModel, other: RecordedModel) -> bool:
    """Whether the records show the same weights, whatever code ran them."""
    revisions = one.settings.get("model_revision"), other.settings.get("model_revision")
    is_shown = agree(*revisions) and prove_sameness(*revisions)
    return is_shown and not what_makes_another_model(one, other).keys() - {"script", "code"}


def go_by_one_name(one: RecordedModel, other: RecordedModel) -> bool:
    """For models whose weights we cannot see. A name may have got new weights, so this alone shows nothing."""
    if set(one.servers) & set(other.servers) and set(one.served_models) & set(other.served_models):
        return True
    return one.servers == other.servers and not what_makes_another_model(one, other)


def mark_of(model: RecordedModel) -> str:
    """Equal for one model in two of today's commands, as far as is known before it loads."""
    weights = [str(model.settings.get(name)) for name in ("asr_model_revision", "lora")]
    weights.append(str(model.settings.get("model_revision") or model.id))
    script = model.code[SCRIPT]
    return digest([*weights, *Meanings([script]).of([script.digest]), *model.servers])


def between_values(old: dict[str, Any], new: dict[str, Any]) -> Differences:
    changed = {name: (old.get(name), new.get(name)) for name in old | new if not agree(old.get(name), new.get(name))}
    if None in (revisions := changed.get("model_revision", ())) and any(map(is_local, revisions)):
        del changed["model_revision"]  # older records of a user's own backend have none
    for name, content in _CONTENT_OF_NAME.items():
        if name in changed and content in changed:
            del changed[content]
        elif name in changed and prove_sameness(old.get(content), new.get(content)):
            del changed[name]
    if "limit" in changed and old.get("questions") == new.get("questions"):
        del changed["limit"]
    elif changed.keys() & {"limit", "mitigate_prompt", "task_type"}:
        changed.pop("questions", None)
    return changed


def _between_code(name: str, one: Code, other: Code) -> Differences:
    for module in conflicting_modules(one, other):
        return {name: (_version(one, module), _version(other, module))}
    return {}


def _version(code: Code, module: str) -> str:
    return f"{code[module].file or 'the script'} at version {code[module].digest[:6]}"


def _is_renamed(one: Code, other: Code) -> bool:
    is_one_script = SCRIPT in one and SCRIPT in other and share_a_version(one[SCRIPT], other[SCRIPT])
    return bool(is_one_script) and not conflicting_modules(one, other)


def describe_differences(changed: Differences, joiner: str = "was {}, now {}") -> str:
    parts = []
    for name, (old, new) in changed.items():
        if isinstance(old, dict) and isinstance(new, dict):
            inner = {f"{name}.{key}": (old.get(key), new.get(key)) for key in old | new if old.get(key) != new.get(key)}
            parts.append(describe_differences(inner, joiner))
        else:
            values = ("unset" if value is None else shorten(value, 300) for value in (old, new))
            parts.append(f"{name} {joiner.format(*values)}")
    return "; ".join(parts)
