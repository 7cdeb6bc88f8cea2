import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy.stats import binomtest

import lmkbook
from lmkbook import Dataset, Sample
from lmkbook.evaluation import errors
from lmkbook.evaluation.report import score
from lmkbook.evaluation.results import Table, load_results
from lmkbook.faces.frames import similarity, transform

NAMES = ("right_pupil", "left_pupil", "nose_tip")
TRUTH = np.array([[0.0, 0], [100, 0], [50, 50]])


def labelled(shapes, name="set"):
    return Dataset([Sample(f"{i}.png", str(i), "", s, NAMES) for i, s in enumerate(shapes)], name)


def test_known_errors_with_a_miss_and_a_hidden_point():
    truths = np.array([TRUTH] * 4)
    predicted = truths + [[[3, 4]], [[0, 12]], [[np.nan, np.nan]], [[0, 2]]]
    truths[3, 2] = np.nan
    report = score(labelled(truths), predicted)
    assert report.errors == pytest.approx([0.05, 0.12, np.inf, 0.02])
    assert (report.under(0.1), report.missed) == (0.5, ["2.png"])
    assert report.median_error == pytest.approx(0.085)
    assert report.per_point()["nose_tip"]["under_10"] == pytest.approx(1 / 3)
    assert report.plot(Figure().subplots()).lines[0].get_ydata()[-1] == 0.75


@given(st.integers(0, 99))
def test_a_labelling_offset_is_removed_at_any_size_and_tilt(seed):
    rng = np.random.default_rng(seed)
    poses = [similarity(rng.uniform(0.5, 3), rng.uniform(-90, 90)) for _ in range(5)]
    truths = np.array([transform(pose, TRUTH) for pose in poses])
    predicted = np.array([transform(pose, TRUTH + [[0, 0], [0, 0], [9, 12]]) for pose in poses])
    report = score(labelled(truths), predicted)
    assert report.errors == pytest.approx(np.full(5, 0.05))
    assert report.corrected_errors == pytest.approx(np.zeros(5), abs=1e-12)


@given(st.integers(0, 50))
def test_wilson_s_interval_equals_scipy_s(successes):
    expected = binomtest(successes, 50).proportion_ci(method="wilson")
    assert errors.wilson_interval(successes, 50) == pytest.approx(tuple(expected), abs=1e-4)


def test_repeating_each_subject_does_not_narrow_the_interval(rng):
    values = rng.normal(size=100)
    low, high = errors.resampled_interval(values.repeat(9), np.mean, np.arange(100).repeat(9))
    assert high - low == pytest.approx(2 * 1.96 * values.std() / 10, rel=0.15)


def test_evaluate_scores_shared_points_and_counts_misses(model, held_out):
    blank = held_out[:1].map(lambda sample: sample.edited(np.zeros_like))
    summary = lmkbook.evaluate(model, (held_out[:3] + blank).select("me17")).summary()
    assert (summary["images"], summary["missed"], summary["under_10"]) == (4, 1, 0.75)
    assert summary["points"] == list(lmkbook.SUBSETS["me17"])


def test_evaluate_finds_the_labelled_face_in_a_group(model, sample):
    small = sample.transformed(scale=0.6)
    pair = Sample("pair", "a", np.hstack([small.image, sample.image]), small.shape)
    assert lmkbook.evaluate(model, Dataset([pair])).median_error < 0.05


def test_every_face_missed_and_names_stay_text():
    report = score(labelled([TRUTH] * 3, "<b>"), np.full((3, 3, 2), np.nan))
    assert report.summary()["corrected_median_error"] == np.inf
    assert "<b>" not in report._repr_html_()


def test_tables_read_back_and_summarise(tmp_path):
    Table({"model": m, "value": v} for m, v in [("a", 1.0), ("b", 5.5), ("a", 2.0)]).write(
        tmp_path / "t.csv"
    )
    spread = load_results("t", tmp_path).spread("value", "model").where(model="a")
    assert spread.rows == [{"model": "a", "value": 1.5, "low": 1, "high": 2}]
