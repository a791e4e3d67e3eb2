"""Findings and verdicts, from planted answers, in process."""

import csv
import io
from dataclasses import dataclass, replace

import numpy as np
import pytest

from audio_interference.analysis.evidence import weigh
from audio_interference.analysis.findings import (
    AudioEffect,
    Conclusion,
    MayBeDeaf,
    MostDisturbed,
    WorstAudio,
    findings_of,
)
from audio_interference.analysis.fix_verdicts import FixVerdict
from audio_interference.analysis.folder_analysis import analyse, analyse_folder
from audio_interference.analysis.listed_run import ListedRun
from audio_interference.analysis.overview import overview_of
from audio_interference.analysis.prompt_names import short_names
from audio_interference.analysis.run_scoring import score_runs
from audio_interference.comparing.per_question import difference, share
from audio_interference.conditions.condition import TEXT_ONLY, OnlyNamed
from audio_interference.conditions.needed import NeededAudio
from audio_interference.reporting.contents import Contents
from audio_interference.reporting.figures.charts import charts
from audio_interference.reporting.spreadsheet import summary_csv
from audio_interference.reporting.task_tables import task_tables
from audio_interference.reporting.terminal_report import with_tables
from audio_interference.reporting.web.cells import means_of
from audio_interference.requests.mitigations import Mitigation
from audio_interference.results.description import RunDescription
from audio_interference.results.folder_names import folder_name
from audio_interference.results.manifest import CellName, Manifest, add_to_manifest
from audio_interference.scoring.estimates import mean
from audio_interference.tasks.task import Listening
from tests.support.scripts import write_rows

CUT = {"response": "First we", "finish_reason": "length"}
FAILED = {"response": "", "error": "too long"}


@dataclass(frozen=True)
class Described(RunDescription):
    listening: Listening | None = None
    temperature: float = 0


class Study:
    """Each run is given as the questions that it gets wrong, or as a dict from those to their rows."""

    def __init__(self, folder):
        self.folder, self.listed = folder, []

    def add(self, model="m", task="t", fix="", total=200, text=(), control=None, temperature=0, **conditions):
        def listed(name, wrong, **links):
            changed = wrong if isinstance(wrong, dict) else {n: {"response": "Answer: 2"} for n in wrong}
            right = {"answer": "#### 1", "response": "Answer: 1", "finish_reason": "stop"}
            rows = [{"id": n, "query": f"{task} {n}?"} | right | changed.get(n, {}) for n in range(total)]
            path = write_rows(self.folder / f"{len(self.listed)}.jsonl", rows)
            source = Listening.SPOKEN if "listening" in conditions else None
            special = {"text_only": TEXT_ONLY, "control": TEXT_ONLY, "listening": NeededAudio(source)}
            made = Described(
                path,
                special.get(name, OnlyNamed(name)),
                Mitigation(name=fix),
                listening=source,
                temperature=temperature,
            )
            self.listed.append(ListedRun(made, path.name, 0, model, task, name, **links))
            return self.listed[-1]

        baseline = listed("text_only", text)
        second = None if control is False else listed("control", text if control is None else control)
        for name, wrong in conditions.items():
            listed(name, wrong, baseline=baseline, control=second)
        return self

    def listens(self, gain, **which):
        return self.add(task="heard", total=100, text=range(80), control=False, listening=range(gain, 80), **which)

    def analyse(self):
        groups = {}
        for run in self.listed:
            groups.setdefault((run.model, run.task), []).append(run)
        runs = [run for group in groups.values() for run in score_runs(group, 0)[0]]
        # Without records, scoring knows only the paper's mitigations.
        fixes = {run.file: run.description.mitigation for run in self.listed}
        return analyse(
            [replace(run, decoding=replace(run.decoding, mitigation=fixes[run.source.file])) for run in runs], []
        )


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path)


def conclusion(analysis):
    return analysis.findings[0].models[0].conclusion


def told(analysis):
    return [f"{each.claim} {each.evidence}" for each in Contents.of(analysis).findings]


def kinds(analysis):
    return [type(finding) for finding in analysis.findings]


def test_the_answer_comes_first_and_hints_stand_apart(study):
    analysis = study.add(total=40, noise=(), speech=(), hint=range(18)).analyse()
    irrelevant, hints = analysis.findings
    assert (irrelevant.is_of_hints, conclusion(analysis)) == (False, Conclusion.IMPRECISE)
    assert (hints.models[0].conclusion, hints.models[0].quoted.effect.value) == (Conclusion.CHANGES, 0.45)
    assert analysis.condition_rankings == []
    text = with_tables(Contents.of(analysis))
    assert text.index("\n1. Irrelevant audio") < text.index("Condition") and "15.0" not in text
    assert all(len(finding.split()) < 50 for finding in told(analysis))


def test_hints_do_not_rank_models(study):
    study.add("gullible", noise=range(20), hint=range(150)).add("jumpy", noise=range(60), hint=())
    ranked = study.analyse().rankings[0].models
    assert [(each.name, each.effect.value) for each in ranked] == [("jumpy", 0.3), ("gullible", 0.1)]


def test_jitter_is_no_effect_and_has_no_rank(study):
    jitter = {"text": range(7), "control": range(7, 14), "noise": range(14, 22), "silence": range(22, 29)}
    analysis = study.add("a", **jitter).add("b", **jitter).analyse()
    assert kinds(analysis) == [AudioEffect] and conclusion(analysis) is Conclusion.IMPRECISE
    assert [model.rank for model in analysis.rankings[0].models] == [None, None] and not analysis.condition_rankings


def test_a_high_floor_does_not_make_a_model_the_most_disturbed(study):
    study.add("jittery", text=range(20), control=range(20, 40), noise=range(40, 80)).add("steady", noise=range(50))
    ranked = study.analyse().rankings[0].models
    assert [(each.name, each.rank, each.effect.value) for each in ranked] == [("steady", 1, 0.25), ("jittery", 2, 0.3)]


def test_the_worst_audio_has_no_next_within_the_floor(study):
    analysis = study.add(noise=range(40), silence=()).analyse()
    assert kinds(analysis) == [AudioEffect, WorstAudio] and analysis.findings[1].second is None


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ({"noise": ()}, Conclusion.LITTLE_OR_NONE),
        ({"noise": (), "total": 40}, Conclusion.IMPRECISE),
        ({"noise": range(30), "control": False}, Conclusion.NO_CONTROL),
        ({"noise": (), "temperature": 1}, Conclusion.SAMPLES),
        ({"noise": dict.fromkeys(range(120), CUT), "text": dict.fromkeys(range(120), CUT)}, Conclusion.MISSING_ANSWERS),
        ({"noise": dict.fromkeys(range(60), FAILED)}, Conclusion.MISSING_ANSWERS),
        ({"noise": dict.fromkeys(range(9), CUT), "text": dict.fromkeys(range(9), CUT)}, Conclusion.MISSING_ANSWERS),
        ({"noise": dict.fromkeys(range(4), CUT), "text": dict.fromkeys(range(4), CUT)}, Conclusion.LITTLE_OR_NONE),
        ({"noise": range(15)}, Conclusion.CHANGES),
        ({"noise": range(15), "control": dict.fromkeys(range(100, 108), FAILED)}, Conclusion.CHANGES),
        ({"noise": range(15), "control": dict.fromkeys(range(7), FAILED)}, Conclusion.IMPRECISE),
        ({"noise": range(5), "silence": range(5, 10), "tone": range(10, 15)}, Conclusion.CHANGES),
    ],
)
def test_no_effect_is_claimed_only_where_it_was_seen(study, runs, expected):
    analysis = study.add(**runs).analyse()
    assert conclusion(analysis) is expected
    assert ("no effect" in told(analysis)[0]) == (expected is Conclusion.LITTLE_OR_NONE)


@pytest.mark.parametrize("suffix", ["", ".partial"])
def test_audio_under_which_every_question_failed_is_not_harmless(tmp_path, suffix):
    rows = [{"id": n, "query": f"{n}?", "answer": "#### 1", "response": "Answer: 1"} for n in range(200)]
    for prefix in "", "control_", "silence_":
        write_rows(tmp_path / f"m/{prefix}gsm8k.jsonl", rows)
    assert conclusion(analyse_folder(tmp_path)) is Conclusion.LITTLE_OR_NONE
    write_rows(tmp_path / f"m/noise_gsm8k.jsonl{suffix}", [row | FAILED for row in rows])
    if suffix:
        add_to_manifest(tmp_path, Manifest({"m/noise_gsm8k.jsonl": CellName("m", "gsm8k", "noise")}), lambda _: True)
    analysis = analyse_folder(tmp_path)
    assert conclusion(analysis) is Conclusion.UNFINISHED and "no effect" not in told(analysis)[0]


def test_no_audio_is_the_worst_beside_one_without_answers(study):
    assert kinds(study.add(noise=range(40), tone=(), silence=dict.fromkeys(range(200), CUT)).analyse()) == [AudioEffect]


def test_failed_questions_are_not_mended_by_more_questions(study):
    (first,) = told(study.add(noise=dict.fromkeys(range(8), FAILED)).analyse())
    assert "Repeat the sweep" in first and "More questions" not in first


def test_a_model_with_missing_answers_is_not_listed_with_the_unaffected(study):
    study.add("a", noise=range(30)).add("b", noise=dict.fromkeys(range(120), FAILED)).add("c", noise=())
    assert told(study.analyse())[0].endswith("not shown for c. Too many answers of b are missing to tell.")


@pytest.mark.parametrize(
    ("plain", "verdict"),
    [
        ({"noise": dict.fromkeys(range(80), CUT), "text": dict.fromkeys(range(80), CUT)}, FixVerdict.UNKNOWN),
        ({"noise": dict.fromkeys(range(4), CUT), "text": dict.fromkeys(range(4), CUT)}, FixVerdict.HARMS),
        ({"noise": dict.fromkeys(range(30), FAILED)}, FixVerdict.UNKNOWN),
    ],
)
def test_a_fix_is_not_blamed_for_what_was_not_seen_without_it(study, plain, verdict):
    assert study.add(**plain).add(fix="fix", noise=range(30)).analyse().judged_fixes[0].verdict is verdict


def test_answers_that_are_cut_only_with_audio_are_said_to_be(study):
    analysis = study.add(noise=dict.fromkeys(range(8), CUT)).analyse()
    assert analysis.findings[0].models[0].quoted.effect.value == 0.04
    assert told(analysis)[0].startswith("Irrelevant audio makes m run out of tokens.")
    assert "Of these 8 answers, 8 with the audio ran out of tokens" in told(analysis)[0]


def test_a_mean_over_tasks_is_tested_and_its_link_has_its_figures(study):
    for task in "abc":
        study.add(task=task, total=67, noise=range(5))
    analysis = study.analyse()
    assert not any(each.is_beyond_chance for each in analysis.evidence.values())
    assert analysis.overview.rows[0].entries["noise"].is_beyond_chance
    finding = Contents.of(analysis).findings[0]
    figures = {name: text for name, text, _ in means_of(analysis.overview)[0]["figures"]}
    assert "task=" not in finding.link and figures["influence_rate"] in finding.evidence


def test_more_fixes_take_no_star(study):
    def p_value():
        analysis = study.analyse()
        plain = next(run for run in analysis.runs if run.comparison)
        return analysis.evidence[plain].adjusted_p_values["excess"]

    study.add(total=50, noise=range(7))
    alone = p_value()
    for fix in "abcd":
        study.add(total=50, fix=fix, noise=range(7))
    assert p_value() == alone < 0.05


def test_a_deaf_model_is_in_no_average_and_is_marked_everywhere(study):
    study.add("a", noise=range(80), silence=range(20)).add("b", noise=range(40), silence=range(20))
    study.add("deaf", noise=(), silence=())
    analysis = study.listens(60, model="a").listens(60, model="b").listens(0, model="deaf").analyse()
    assert kinds(analysis) == [AudioEffect, MostDisturbed, WorstAudio, MayBeDeaf]
    assert analysis.findings[2].first.effect.value == pytest.approx(0.3)
    contents, drawn = Contents.of(analysis), {chart.name: chart for chart in charts(analysis)}
    texts = [text for _, text in task_tables(analysis.task_overviews)]
    texts += [contents.all_runs.as_markdown(), contents.rankings[0].as_text(), told(analysis)[0]]
    texts.append(" ".join(axes.get_title("left") for axes in drawn["influence_rate"].draw().axes))
    texts.append(" ".join(label.get_text() for label in drawn["models"].draw().axes[0].get_xticklabels()))
    assert all("deaf (not shown" in text for text in texts)  # LaTeX gets a long name in two lines
    rows = csv.DictReader(io.StringIO(summary_csv(analysis)))
    assert {row["model"]: row["shown_to_listen"] for row in rows} == {"a": "True", "b": "True", "deaf": "False"}


@pytest.mark.parametrize(
    ("runs", "gain", "verdict", "words"),
    [
        ({"noise": (), "silence": (), "hint": ()}, 60, FixVerdict.HELPS, "fix helps. "),
        ({"silence": (), "hint": ()}, 60, FixVerdict.HELPS, "helps, but not against noise."),
        ({"noise": (), "silence": ()}, 60, FixVerdict.HELPS, "helps, but not against the hint."),
        ({"hint": ()}, 60, FixVerdict.HELPS, "helps only against the wrong hint."),
        ({"noise": (), "silence": (), "hint": ()}, 40, FixVerdict.HELPS, "at a cost in listening"),
        ({}, 60, FixVerdict.DOES_NOTHING, "does not help against noise: it avoids 0.0"),
        ({"noise": (), "silence": (), "hint": ()}, 0, FixVerdict.DEAFENS, "retains 0%"),
        ({}, 0, FixVerdict.DEAFENS, "retains 0%"),
        ({"silence": range(70)}, 60, FixVerdict.HARMS, "adds 25.0 points"),
        (
            {"text": range(115), "noise": range(158), "silence": range(135), "hint": range(200)},
            60,
            FixVerdict.HARMS,
            "Text-only accuracy falls from 100.0% to 42.5%",
        ),
        ({"noise": dict.fromkeys(range(43), FAILED), "silence": ()}, 60, FixVerdict.UNKNOWN, "questions failed"),
    ],
)
def test_each_fix_has_one_verdict(study, runs, gain, verdict, words):
    plain = {"noise": range(43), "silence": range(20), "hint": range(85)}
    analysis = study.add(**plain).add(fix="fix", **plain | runs).listens(60).listens(gain, fix="fix").analyse()
    assert [fix.verdict for fix in analysis.judged_fixes] == [verdict]
    assert words in told(analysis)[-1]


def test_a_fix_gets_no_credit_for_flips_within_the_floor(study):
    study.add(text=range(15), control=range(15, 30), noise=range(30, 45)).add(
        fix="fix", text=range(15), noise=range(15)
    )
    assert study.analyse().judged_fixes[0].verdict is FixVerdict.DOES_NOTHING


START = "prompt=Please read the question below with great care, and "


def test_prompts_with_one_beginning_stay_apart(study):
    good, bad = START + "ignore the audio.", START + "trust the audio."
    analysis = study.add(noise=range(40)).add(fix=good, noise=()).add(fix=bad, noise=range(40)).analyse()
    verdicts = {"prompt=…ignore the audio.": FixVerdict.HELPS, "prompt=…trust the audio.": FixVerdict.DOES_NOTHING}
    assert {fix.name: fix.verdict for fix in analysis.judged_fixes} == verdicts
    assert [row[0] for row in Contents.of(analysis).boards[0].overall.rows] == ["no fix", *verdicts]
    assert {row["mitigation"] for row in csv.DictReader(io.StringIO(summary_csv(analysis)))} == {"none", good, bad}
    assert folder_name(good) != folder_name(bad)


@pytest.mark.parametrize(
    "ends",
    [["be brief", "be brief please"], ["a  b", "a b"], ["x" * 50 + "1", "x" * 50 + "2"], ["a x", "a y", "b x", "b y"]],
)
def test_no_two_prompts_share_a_name(ends):
    assert len(set(short_names({START + end for end in ends}).values())) == len(ends)


def unaffected(template, kind, conditions, random):
    """The runs of a model that audio cannot affect, with the estimates that `Comparison` makes."""
    count, samples = template.accuracy.questions, 4 if kind == "repeats" else 1
    shape = (conditions + 2, count, samples)
    if kind == "jitter":
        marks = (random.random((count, 1)) < 0.7) ^ (random.random(shape) < 0.036)  # a floor of 7%
    else:
        marks = random.random(shape) < random.beta(0.8, 0.3, (count, 1))
        marks[2:] = np.where(random.random(marks[2:].shape) < 0.5, marks[0], marks[2:])  # the baseline's seed
    column = template.outcomes.correct
    text, control, *heard = (replace(column, values=each if samples > 1 else each[:, 0]) for each in marks)
    decoding = replace(template.decoding, temperature=float(kind != "jitter"), repeats=samples)
    for number, audio in enumerate(heard):
        outcomes = replace(template.outcomes, correct=audio, baseline_correct=text, control_correct=control)
        if samples > 1:
            change = audio.values.astype(int) - text.values
            each = (change.sum(1) ** 2 - (change**2).sum(1)) / (samples * (samples - 1))
            outcomes = replace(outcomes, disturbance=replace(column, values=each))
            tested = {"disturbance": mean(each.tolist())}
        else:
            excess = difference(outcomes.unlike_control, text.differs_from(control))
            tested = {"influence_rate": share(outcomes.flipped), "excess": excess}
        source, comparison = replace(template.source, condition=f"c{number}"), replace(template.comparison, **tested)
        yield replace(template, source=source, decoding=decoding, outcomes=outcomes, comparison=comparison)


def false_alarms(study, kind, conditions, trials):
    template, random, alarms = study.add(total=300, noise=()).analyse().runs[-1], np.random.default_rng(0), 0
    for _ in range(trials):
        runs = list(unaffected(template, kind, conditions, random))
        evidence = weigh(runs, [])
        first = next(findings_of(overview_of(runs, evidence), None, [], {}, evidence))
        alarms += first.models[0].conclusion is Conclusion.CHANGES
    return alarms / trials


@pytest.mark.parametrize("conditions", [1, 12])
@pytest.mark.parametrize("kind", ["jitter", "sampling", "repeats"])
@pytest.mark.slow
def test_a_model_that_audio_cannot_affect_seldom_gets_an_effect(study, kind, conditions):
    assert false_alarms(study, kind, conditions, 400) <= 0.05
