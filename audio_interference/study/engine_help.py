"""The engines' flags, for the sweep's help."""

from argparse import Action, HelpFormatter

from audio_interference.engines.options import own_flags
from audio_interference.inference.scripts import Script


def engine_help(scripts: list[Script]) -> str:
    """Each flag is under the names of the scripts that have it with the same meaning and default."""
    actions: dict[str, Action] = {}
    owners: dict[str, list[str]] = {}
    for script in scripts:
        for action in own_flags(script.model.backend)._actions:
            identity = repr((action.option_strings, action.help, action.default))
            actions[identity] = action
            owners.setdefault(identity, []).append(script.name)
    groups: dict[str, list[Action]] = {}
    for identity, names in owners.items():
        groups.setdefault(", ".join(names), []).append(actions[identity])
    formatter = HelpFormatter("")
    formatter.add_text("Each engine flag goes to the models that have it.")
    for title, group in groups.items():
        formatter.start_section(f"engine flags of {title}")
        formatter.add_arguments(group)
        formatter.end_section()
    return formatter.format_help()
