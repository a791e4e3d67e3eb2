"""The analysis of a folder: every value that a report may show."""

from dataclasses import dataclass, replace
from pathlib import Path

from audio_interference.analysis.causes import Causes, causes_among
from audio_interference.analysis.contrasts import Fixed, against_reference, contrasts_among, fixed_runs
from audio_interference.analysis.decoding import Measure
from audio_interference.analysis.evidence import Evidence, weigh
from audio_interference.analysis.findings import Finding, NothingShown, findings_of
from audio_interference.analysis.fix_verdicts import JudgedFix, JudgedLine, judge_fixes
from audio_interference.analysis.folder_scoring import score_folder
from audio_interference.analysis.grouping import grouped
from audio_interference.analysis.inventory import take_inventory
from audio_interference.analysis.listed_run import ListedRun
from audio_interference.analysis.listening import Listener, listeners_among, with_deaf_models_marked
from audio_interference.analysis.overview import Overview, overview_of
from audio_interference.analysis.prompt_names import with_short_prompt_names
from audio_interference.analysis.published import Replication, replications
from audio_interference.analysis.ranking import Ranked, Ranking, rank_conditions, rank_models
from audio_interference.analysis.scoreboard import Board, Line, scoreboards, unheld_fixes
from audio_interference.analysis.scored_run import ScoredRun
from audio_interference.results.journal import journal_path
from audio_interference.results.manifest import read_manifest
from audio_interference.terminal.errors import UserError, suggest


@dataclass(frozen=True, kw_only=True)
class Analysis:
    runs: list[ScoredRun]
    gaps: list[str]  # what is missing, failed or unreadable
    evidence: dict[ScoredRun, Evidence]
    fixed: dict[ScoredRun, Fixed]  # by the run with the mitigation
    unheld_fixes: list[tuple[str, str]]
    overview: Overview
    task_overviews: dict[str, Overview]
    rankings: list[Ranking]  # this and the next have one for reasoned runs and one for direct ones, at most
    condition_rankings: list[list[Ranked]]
    listeners: dict[str, Listener]
    boards: list[Board]
    findings: list[Finding]
    judged_fixes: list[JudgedFix]
    replications: list[Replication]
    causes: list[Causes]

    @property
    def judged_lines(self) -> dict[Line, JudgedLine]:
        return {each.line: each for fix in self.judged_fixes for each in fix.lines}


def analyse_folder(folder: Path, example_bytes: int = 0, reference: str | None = None) -> Analysis:
    manifest = read_manifest(folder)
    inventory = take_inventory(folder, manifest)
    runs, gaps = score_folder(inventory, example_bytes)
    begun = [file for file in manifest.cells if journal_path(folder / file).exists()]
    return analyse(_with_failures_marked(runs, inventory.runs, begun), gaps, reference)


def _with_failures_marked(runs: list[ScoredRun], listed: list[ListedRun], begun: list[str]) -> list[ScoredRun]:
    """The audio under which every question failed is in no table, and may be the worst."""
    scored = {run.source.file for run in runs}
    unfinished = {Path(file).parent for file in begun if file not in scored}  # a sweep has a folder for each decoding
    unusable = {(Path(run.file).parent, run.model) for run in listed if run.baseline and run.file not in scored}

    def marked(run: ListedRun) -> ListedRun:
        place = Path(run.file).parent
        return replace(run, is_beside_failure=place in unfinished or (place, run.model) in unusable)

    return [replace(run, source=marked(run.source)) for run in runs]


def _with_shifts_marked(runs: list[ScoredRun]) -> list[ScoredRun]:
    """A model's conditions are compared with each other, so they go by their shifts only if all have one."""
    compared = (run for run in runs if run.comparison and not run.is_void)
    groups = grouped(compared, lambda run: (run.source.model, run.decoding))
    with_shifts = {key for key, group in groups.items() if all(Measure.SHIFT.key in run.estimates for run in group)}
    return [
        replace(run, decoding=replace(run.decoding, has_shifts=(run.source.model, run.decoding) in with_shifts))
        for run in runs
    ]


def _held_against(reference: str, runs: list[ScoredRun]) -> tuple[list[Fixed], list[str]]:
    """The other models' runs, and in words those that cannot be held against it."""
    models = dict.fromkeys(run.source.model for run in runs)
    if not (names := models.keys() & {reference, f"{reference} (direct)"}):
        raise UserError(f"--reference {reference} is no model with results here. {suggest(reference, models)}")
    fixed = list(against_reference(runs, names))
    unheld = [model for model in models if model not in names | {each.run.source.model for each in fixed}]
    reason = "no run of it shares its questions, its audio and its decoding, such as the token limit"
    return fixed, [f"{model} is not on the scoreboard of {reference}: {reason}." for model in unheld]


def analyse(runs: list[ScoredRun], gaps: list[str], reference: str | None = None) -> Analysis:
    runs = _with_shifts_marked(with_short_prompt_names(with_deaf_models_marked(runs)))
    fixed = list(fixed_runs(runs))
    if reference is not None and runs:
        others, unheld = _held_against(reference, runs)
        fixed, gaps = fixed + others, gaps + unheld
    evidence = weigh(runs, contrasts_among(runs, fixed))
    boards, rankings, condition_rankings = scoreboards(runs, fixed), [], []
    findings: list[Finding] = []
    kinds = grouped(runs, lambda run: run.decoding.direct)
    for kind in [kinds[direct] for direct in sorted(kinds)] or [[]]:
        ranking, conditions = rank_models(kind, evidence), rank_conditions(kind, evidence)
        rankings += [ranking] if ranking else []
        condition_rankings += [conditions] if conditions else []
        findings += findings_of(overview_of(kind, evidence), ranking, conditions, listeners_among(kind), evidence)
    if len(kinds) > 1:  # one kind's lack of findings must not read as the folder's
        findings = [each for each in findings if not isinstance(each, NothingShown)] or findings[:1]
    tasks = grouped((run for run in runs if run.comparison), lambda run: run.source.task)
    return Analysis(
        runs=runs,
        gaps=gaps,
        evidence=evidence,
        fixed={each.run: each for each in fixed},
        unheld_fixes=unheld_fixes(runs, fixed),
        overview=overview_of(runs, evidence),
        task_overviews={task: overview_of(group, evidence) for task, group in tasks.items()},
        rankings=rankings,
        condition_rankings=condition_rankings,
        listeners=listeners_among(runs),
        boards=boards,
        findings=findings,
        judged_fixes=judge_fixes(boards, evidence),
        replications=list(replications(runs)),
        causes=causes_among(runs),
    )
