"""Signs that more than one model made some answers, where the records can neither show it nor rule it out."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from audio_interference.provenance.revisions import agree, prove_sameness
from audio_interference.provenance.sources import edited_modules
from audio_interference.results.code import SCRIPT, Code, names_its_files
from audio_interference.results.description import RunDescription
from audio_interference.results.record import RunRecord

_COMPUTING_LIBRARIES = ("torch", "transformers", "vllm")


def mixtures(runs: Sequence[RunDescription]) -> Iterator[str]:
    """Among these runs, or within this one."""
    models, when = [run.record.model for run in runs if run.record], _when(runs)
    for script in dict.fromkeys(model.script for model in models):
        yield from _edits([model.code for model in models if model.script == script], "the model script", when)
    yield from edited_mitigations(runs)
    if any(len(model.code) > 1 for model in models) and not all(names_its_files(model.code) for model in models):
        yield "a record is too old to show that the modules that the script imports stayed the same"
    revisions = dict.fromkeys(str(model.settings.get("model_revision")) for model in models)
    unproven = [agree(one, other) and not prove_sameness(one, other) for one, other in combinations(revisions, 2)]
    if any(unproven) or any(model.unproven_weights for model in models):
        yield "a record is too old to show that the weights stayed the same"
    servers = dict.fromkeys(server for model in models for server in model.servers)
    if len(servers.keys() - {server for model in models for server in model.confirmed_servers}) > 1:
        yield f"the server changed {when} ({', '.join(servers)}), so the model may have too"
    if len(names := dict.fromkeys(name for model in models for name in model.served_models)) > 1:
        yield f"the server named more than one model {when} ({', '.join(names)})"
    yield from _other_rounding([run.record for run in runs if run.record and run.record.devices], when)


def _other_rounding(records: list[RunRecord], when: str) -> Iterator[str]:
    """Of models that ran here. The noise floor need not show it, since a control is made just after its baseline."""
    used = {"the device": [device for record in records for device in record.devices]}
    attempts = [versions for record in records for versions in (*record.earlier_libraries, record.libraries)]
    for library in _COMPUTING_LIBRARIES:
        used[library] = [versions[library] for versions in attempts if library in versions]
    for name, values in used.items():
        if len(distinct := dict.fromkeys(values)) > 1:
            yield f"{name} changed {when} ({', '.join(distinct)}), and other rounding can flip answers too"


def edited_mitigations(runs: Sequence[RunDescription]) -> Iterator[str]:
    for name in dict.fromkeys(run.mitigation.call[0] for run in runs):
        codes = [run.record.mitigation_code for run in runs if run.record and run.mitigation.call[0] == name]
        yield from _edits(codes, f"the fix {name}", _when(runs))


def _edits(codes: list[Code], script: str, when: str) -> Iterator[str]:
    for module, source in edited_modules(codes).items():
        yield f"{script if module == SCRIPT else source.file} was edited {when}, which may have changed answers"


def _when(runs: Sequence[RunDescription]) -> str:
    return "during this run" if len(runs) == 1 else "during or between these runs"
