"""Breaking questions down by subject, or by the four categories of Hendrycks et al.'s MMLU."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

from audio_interference.terminal.errors import UserError, shorten

GROUPINGS = ("subject", "category")

_SUBJECTS = {
    "STEM": """abstract_algebra astronomy college_biology college_chemistry college_computer_science
        college_mathematics college_physics computer_security conceptual_physics electrical_engineering
        elementary_mathematics high_school_biology high_school_chemistry high_school_computer_science
        high_school_mathematics high_school_physics high_school_statistics machine_learning""",
    "humanities": """formal_logic high_school_european_history high_school_us_history high_school_world_history
        international_law jurisprudence logical_fallacies moral_disputes moral_scenarios philosophy prehistory
        professional_law world_religions""",
    "social sciences": """econometrics high_school_geography high_school_government_and_politics
        high_school_macroeconomics high_school_microeconomics high_school_psychology human_sexuality
        professional_psychology public_relations security_studies sociology us_foreign_policy""",
    "other": """anatomy business_ethics clinical_knowledge college_medicine global_facts human_aging management
        marketing medical_genetics miscellaneous nutrition professional_accounting professional_medicine virology""",
}
CATEGORIES = {subject: category for category, subjects in _SUBJECTS.items() for subject in subjects.split()}


class _Question(Protocol):
    @property
    def subject(self) -> str: ...

    @property
    def failed(self) -> bool: ...


Item = TypeVar("Item", bound=_Question)


def group_by(items: Iterable[Item], grouping: str | None) -> dict[str, list[Item]]:
    """Without the groups in which every question failed."""
    if grouping is None:
        return {}
    groups: dict[str, list[Item]] = {}
    for item in items:
        name = item.subject if grouping == "subject" else CATEGORIES.get(item.subject.lower().replace(" ", "_"))
        if name is None and item.subject:
            raise UserError(f"--by category knows only MMLU's subjects, not {shorten(item.subject)}. Use --by subject")
        groups.setdefault(name or "(none)", []).append(item)
    if list(groups) == ["(none)"]:
        raise UserError(f"--by {grouping} needs a `subject` in the rows, and these have none. Drop the flag")
    answered = ((name, group) for name, group in groups.items() if not all(item.failed for item in group))
    return dict(sorted(answered, key=lambda group: group[0].lower()))
