"""Finding out which model stands behind each of a sweep's endpoints, before anything is built on that."""

from pathlib import Path

from audio_interference.inference.loading import engine_on_demand
from audio_interference.inference.rechecking import SavedAnswers, contradiction, repeats_all, warn_of_unchecked_answers
from audio_interference.provenance.differences import between_models
from audio_interference.requests.request import Request
from audio_interference.results.manifest import read_manifest
from audio_interference.results.record import RecordedModel
from audio_interference.study.model_folders import records_of
from audio_interference.study.plan import ModelPlan, Plan
from audio_interference.terminal.errors import ModelUnavailableError, UserError
from audio_interference.terminal.exits import explain
from audio_interference.terminal.secrets import hide


def serves_other_weights(own: ModelPlan, overwrite: bool) -> bool:
    """Than those that gave the answers in its folder. That is refused unless they are to be replaced."""
    if not own.today.servers or not (saved := _answers_to_stay(own)):
        return False
    try:
        with engine_on_demand(own.model, own.today) as load_engine:
            evidence = contradiction(saved, load_engine(), own.model.ignore_edits)
    except ModelUnavailableError as error:
        if own.unfinished:
            own.set_aside(error)
        else:
            warn_of_unchecked_answers(own.model.id, reason := explain(error))
            own.unchecked = f"its endpoint could not be checked: {reason}"
        return False
    if not evidence:
        own.amend(confirmed_servers=own.today.servers)
    elif not overwrite:
        raise UserError(
            f"{own.model.id} is not the model that gave the answers in {own.folder}: {evidence}. "
            "For another model, give --labels a new name, or pass --overwrite to replace them"
        )
    return bool(evidence)


def _answers_to_stay(own: ModelPlan) -> list[SavedAnswers]:
    runs = {run.path: run for run in own.runs}
    return [
        SavedAnswers(path, record, runs.get(path))
        for path, record in own.earlier.items()
        if path in own.kept or (path not in runs and _is_asked_alike(record.model, own.today, but={"server"}))
    ]


def _is_asked_alike(one: RecordedModel, other: RecordedModel, but: set[str]) -> bool:
    return not between_models(one, other).keys() - but


def refuse_one_model_under_two_names(plan: Plan, folder: Path) -> None:
    """Some servers ignore the model that a request names. Their replies name the one that answered."""
    endpoints = [each for each in plan.usable if each.today.servers]
    manifest = read_manifest(folder)
    others = {file.partition("/")[0] for file in manifest.cells} - plan.models.keys() if endpoints else ()
    earlier = {name: [SavedAnswers(*each) for each in records_of(name, manifest, folder)] for name in others}
    for own in endpoints:
        for other in endpoints:
            if _may_be_one(own.today, other.today) and (name := _shared_name(own, _served_names(other))):
                raise _one_model(own, other.today, name)
        for saved in earlier.values() if not own.kept else ():
            if saved and _may_be_one(own.today, theirs := saved[0].record.model):
                name = _shared_name(own, theirs.served_models)
                if name and not _has_other_weights(own, saved):  # the server may have been restarted with them
                    raise _one_model(own, theirs, name)


def _may_be_one(one: RecordedModel, other: RecordedModel) -> bool:
    is_one_server = one.servers[-1] in other.servers and one.settings["server"] == other.settings.get("server")
    return is_one_server and one.id != other.id


def _shared_name(own: ModelPlan, names: list[str]) -> str | None:
    return next((name for name in _served_names(own) if name in names), None) if names else None


def _served_names(own: ModelPlan) -> list[str]:
    """One question is asked where no record has them."""
    if not own.today.served_models and not own.failure:
        run = own.runs[0]
        request = Request(id="name#0", text=run.stimuli.questions[0].query, sampling=run.settings.sampling)
        try:
            with engine_on_demand(own.model, own.today) as load_engine:
                names = [
                    hide(each.served_model) for each in load_engine().generate(iter([request])) if each.served_model
                ]
        except ModelUnavailableError as error:
            if own.unfinished:
                own.set_aside(error)
        else:
            own.amend(served_models=names)
    return own.today.served_models


def _has_other_weights(own: ModelPlan, saved: list[SavedAnswers]) -> bool:
    alike = [each for each in saved if _is_asked_alike(each.record.model, own.today, but={"model_id", "deployment"})]
    with engine_on_demand(own.model, own.today) as load_engine:
        return bool(alike) and not repeats_all(alike, load_engine())


def _one_model(own: ModelPlan, other: RecordedModel, name: str) -> UserError:
    return UserError(
        f"the server {own.today.servers[-1]} answers both {own.model.id} and {other.id} as {name}, so one model would "
        "be compared with itself. Start a server for each, under its own name or port, and give each its own sweep"
    )
