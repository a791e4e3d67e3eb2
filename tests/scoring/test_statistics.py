from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import t
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from audio_interference.analysis.aggregates import pooled
from audio_interference.analysis.significance import adjusted_p_values
from audio_interference.comparing.comparison import Comparison
from audio_interference.comparing.per_question import PerQuestion, share, trend
from audio_interference.comparing.questions import Paired
from audio_interference.scoring.estimates import Estimate, clustered_mean, paired_difference
from audio_interference.scoring.grading import Grade
from audio_interference.scoring.statistics import (
    detectable_difference,
    holm_adjusted,
    mcnemar_p_value,
    normal_p_value,
    questions_needed,
    student_quantile,
    tango_interval,
    wilson_interval,
)

counts = st.integers(0, 30) | st.integers(0, 8000)
GRADES = {
    right: Grade(0, 1, None, "", "A", "A" if right else "B", None, right, 1, None, False) for right in (True, False)
}


def figures(*runs):
    questions = [Paired(*(GRADES[bool(mark)] for mark in marks)) for marks in zip(*runs, strict=True)]
    return Comparison.of(questions).as_json()


@given(counts, counts)
def test_against_statsmodels(a, b):
    assert wilson_interval(a, a + b + 1) == pytest.approx(proportion_confint(a, a + b + 1, method="wilson"), abs=1e-12)
    assert mcnemar_p_value(a, b) == pytest.approx(mcnemar([[0, a], [b, 0]], exact=True).pvalue, rel=1e-8, abs=1e-200)


def test_the_papers_phi4_cell():
    result = figures([0] * 107 + [1] * 77 + [1] * 817 + [0] * 171, [1] * 107 + [0] * 77 + [1] * 817 + [0] * 171)
    assert (result["baseline_correct"], result["right_to_wrong"], result["wrong_to_right"]) == (924, 107, 77)
    assert result["influence_rate"] == pytest.approx(0.1570, abs=5e-5)
    assert result["influence_rate_ci"] == pytest.approx([0.1373, 0.1789], abs=5e-5)
    assert result["accuracy_change"] == pytest.approx(-0.0256, abs=5e-5)
    assert result["p_value"] == pytest.approx(0.0322, abs=5e-5)


@pytest.mark.parametrize(("total", "gain", "loss"), [(40, 0.02, 0.1), (200, 0.01, 0.03), (1319, 0.05, 0.08)])
@pytest.mark.slow
def test_intervals_cover_about_95_percent(total, gain, loss):
    draws = np.random.default_rng(0).multinomial(total, [gain, loss, 1 - gain - loss], 4000)
    for truth, intervals in [
        (gain - loss, [tango_interval(up, down, total) for up, down, _ in draws]),
        (gain + loss, [wilson_interval(up + down, total) for up, down, _ in draws]),
    ]:
        assert 0.935 <= np.mean([low <= truth <= high for low, high in intervals]) <= 0.985


def simulate(shared, effect, trials=400, total=400):
    generator = np.random.default_rng(0)
    for _ in range(trials):
        skill = generator.beta(0.8, 0.3, total)
        audio, baseline, control = generator.random((3, total)) < skill
        audio = np.where(generator.random(total) < shared, baseline, audio)
        yield figures(audio ^ (generator.random(total) < effect), baseline, control)


@pytest.mark.parametrize("shared", [0, 0.5, 0.9])
@pytest.mark.slow
def test_without_an_effect_the_excess_raises_few_alarms(shared):
    results = list(simulate(shared, effect=0))
    assert np.mean([result["excess"] for result in results]) == pytest.approx(0, abs=0.003)
    assert np.mean([result["excess_p_value"] < 0.05 for result in results]) <= 0.06
    assert np.mean([result["excess_ci"][0] <= 0 <= result["excess_ci"][1] for result in results]) >= 0.93


def test_a_real_effect_is_found():
    assert np.mean([result["excess_p_value"] < 0.05 for result in simulate(0.5, effect=0.15, trials=50)]) > 0.9


def test_with_a_deterministic_control_the_excess_is_the_influence_rate():
    result = figures([1, 0, 1, 1], [1, 1, 0, 1], [1, 1, 0, 1])
    assert (result["noise_floor"], result["excess"], result["influence_rate"]) == (0, 0.5, 0.5)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
@settings(max_examples=25)
def test_holm_against_statsmodels(p_values):
    with patch("gc.collect"):  # statsmodels calls it each time, which takes longer than all else
        expected = multipletests(p_values, method="holm")[1]
    assert holm_adjusted(p_values) == pytest.approx(expected)


@pytest.mark.parametrize(("total", "changed", "tests"), [(1319, 0.1, 1), (1319, 0.1, 50), (300, 0, 1)])
def test_the_detectable_difference_is_found_about_80_percent_of_the_time(total, changed, tests):
    difference = detectable_difference(changed, total, tests)
    changed = max(changed, difference)
    shares = [(changed + difference) / 2, (changed - difference) / 2, 1 - changed]
    draws = np.random.default_rng(0).multinomial(total, shares, 1000)
    assert 0.72 < np.mean([mcnemar_p_value(up, down) < 0.05 / tests for up, down, _ in draws]) < 0.88


def test_the_check_values_of_differences():
    first, second = paired_difference(30, 14, 1000), paired_difference(20, 26, 1000)
    for estimate, expected in [
        (first, (0.016, 0.003133, 0.029985)),
        (second, (-0.006, -0.019971, 0.007577)),
        (paired_difference(0, 0, 189), (0, -0.019920, 0.019920)),
        (pooled([first, second]), (0.005, -0.004497, 0.014745)),
    ]:
        assert (estimate.value, estimate.low, estimate.high) == pytest.approx(expected, abs=1e-6)
    assert questions_needed(0.1, 0.02) == 1963


def test_the_check_values_of_a_trend():
    patterns = {"0001": 6, "0011": 4, "0111": 2, "1000": 2, "1111": 3, "0000": 83}
    flips = np.array([list(map(int, pattern)) for pattern, count in patterns.items() for _ in range(count)], bool)

    def slope(rows):
        questions = np.arange(len(rows), dtype=np.uint64)
        return trend({np.log2(x): PerQuestion(questions, each) for x, each in zip((1, 5, 10, 30), rows.T, strict=True)})

    assert (slope(flips).value, slope(flips).p_value) == pytest.approx((0.020063, normal_p_value(2.628166)), abs=1e-6)
    assert slope(np.ones((50, 4), bool)).p_value == 1


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 39, 40, 5001])
def test_students_quantile_against_scipy(freedom):
    assert student_quantile(freedom) == pytest.approx(t.ppf(0.975, freedom), abs=1e-6)


def test_the_interval_by_clip_covers_the_rate_of_such_sounds():
    random, covered = np.random.default_rng(0), []
    for _ in range(600):
        flips = random.random((40, 50)) < random.beta(3, 17, (40, 1))
        estimate = clustered_mean(flips.tolist())
        covered.append(estimate.low <= 0.15 <= estimate.high)
    assert 0.925 < np.mean(covered) < 0.975


@pytest.mark.parametrize(("count", "truth"), [(300, 0.01), (100, 0.03), (300, 0.99)])
def test_the_interval_by_clip_covers_a_rare_flip(count, truth):
    random, questions, covered = np.random.default_rng(0), np.arange(count, dtype=np.uint64), []
    for _ in range(300):
        clips = PerQuestion(questions, random.integers(120, size=count))
        estimate = share(PerQuestion(questions, random.random(count) < truth, clips=(clips,)))
        covered.append(estimate.low <= truth <= estimate.high)
    assert np.mean(covered) >= 0.95


def test_an_estimate_without_a_p_value_shows_nothing_and_still_counts():
    family = {"untested": Estimate(0.5, 0.4, 0.6), "tested": Estimate(0.1, 0.01, 0.2, p_value=0.03)}
    assert adjusted_p_values(family) == {"untested": 1, "tested": 0.06}
