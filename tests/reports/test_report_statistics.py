"""The report's numbers, against SciPy, worked cases and simulations with a known truth."""

import numpy as np
import polars as pl
import pytest
from report_inputs import labelled, report_of, taxonomy_of
from scipy import stats

from misstep.reports.comparisons import comparison_table
from misstep.reports.counts import holm
from misstep.reports.drift import FITS_NOTHING, batch_counts, find_drift
from misstep.reports.rates import match_totals
from misstep.reports.study import prepare
from misstep.reports.words import ANY_MISTAKE
from misstep.schema.taxonomy import ReportOptions, Total

KINDS = np.array(["a", "b", "c", "d"])
SHARES = [0.5, 0.3, 0.15, 0.05]
TRIALS = 100
# The most alarms that a true chance of 5% gives, but for one run of trials in a hundred.
MOST_ALARMS = stats.binom.ppf(0.99, TRIALS, 0.05)


def rows_of(*cells, names=("model",), **columns):
    """From (category, number of rows, *group). The category None stands for a faithful step."""
    flat = [(category, *group) for category, size, *group in cells for _ in range(size)]
    categories, *groups = map(list, zip(*flat, strict=True))
    if None in categories:
        columns["faithful"] = [category is None for category in categories]
        columns["unassigned_reason"] = [None if category else "faithful" for category in categories]
    return labelled(categories, **dict(zip(names, groups, strict=True)), **columns)


def compared(report, **wanted):
    table = report.tables["comparisons"].filter(pl.col("dataset").is_null(), **wanted)
    assert len(table) == 1
    return table.row(0, named=True)


def traced_rows(rng, traces=120, shares=SHARES):
    """Three models that are alike. The steps of a trace mostly repeat one mistake."""
    trace = np.repeat(np.arange(traces), rng.integers(1, 9, traces))
    habit, own = rng.choice(KINDS, traces, p=shares)[trace], rng.choice(KINDS, len(trace), p=shares)
    return labelled(
        np.where(rng.random(len(trace)) < 0.8, habit, own).tolist(),
        explanation=rng.random(len(trace)).astype(str),
        trace=trace.astype(str),
        model=rng.choice(["x", "y", "z"], traces)[trace],
        dataset=rng.choice(["law", "maths"], traces)[trace],
    )


def drift_between(before, now):
    earlier, batch = (batch_counts(rows.fields, rows.labels) for rows in (before, now))
    return find_drift(batch, [earlier])


@pytest.mark.parametrize(("hits", "size"), [(1, 2), (3, 40), (250, 1000), (7, 7)])
def test_independent_rows_get_wilsons_interval(hits, size):
    table = report_of(labelled(["a"] * hits + ["b"] * (size - hits))).tables["categories"]
    expected = stats.binomtest(hits, size).proportion_ci(method="wilson")
    assert table.filter(category="a")["low", "high"].row(0) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("column", ["trace", "explanation"])
def test_repeats_within_a_trace_or_of_a_text_add_no_certainty(column):
    once = ["a"] * 12 + ["b"] * 28
    rows = labelled(once * 5, **{column: [str(number) for number in range(40)] * 5})
    row = report_of(rows).tables["categories"].filter(category="a").row(0, named=True)
    expected = stats.binomtest(12, 40).proportion_ci(method="wilson")
    assert (row["low"], row["high"]) == pytest.approx(expected, abs=1e-6)
    assert (row["count"], row["distinct_texts"]) == (60, 12 if column == "explanation" else 60)


def test_holm_on_a_worked_case():
    adjusted = holm(np.array([0.01, 0.04, np.nan, 0.03, 0.005]))
    np.testing.assert_allclose(adjusted, [0.03, 0.06, np.nan, 0.06, 0.02])


def test_two_models_are_compared_as_by_chi_square_with_a_correction():
    report = report_of(rows_of(("a", 70, "x"), ("b", 30, "x"), ("a", 30, "y"), ("b", 70, "y")))
    p = stats.chi2_contingency([[70, 30], [30, 70]], correction=False).pvalue
    row = compared(report, value="x", category="a")
    assert row["p_adjusted"] == pytest.approx(4 * p)  # two models by two categories
    assert (row["difference"], row["mark"]) == (pytest.approx(0.4), "higher")


def test_a_difference_that_only_an_uncorrected_test_would_find_is_not_marked():
    assert stats.chi2_contingency([[58, 42], [43, 57]], correction=False).pvalue < 0.05
    report = report_of(rows_of(("a", 58, "x"), ("b", 42, "x"), ("a", 43, "y"), ("b", 57, "y")))
    assert not report.tables["comparisons"]["mark"].count()
    assert "No difference between the models is beyond chance." in report.findings


def test_models_that_only_met_different_datasets_are_not_marked():
    cells = [
        *(("a", 360, "x", "law"), ("b", 40, "x", "law"), ("a", 36, "y", "law")),
        *(("b", 4, "y", "law"), ("a", 4, "x", "maths"), ("b", 36, "x", "maths")),
        *(("a", 40, "y", "maths"), ("b", 360, "y", "maths")),
    ]
    report = report_of(rows_of(*cells, names=("model", "dataset")))
    row = compared(report, value="x", category="a")
    assert row["estimate"] > 0.8
    assert (row["difference"], row["mark"]) == (pytest.approx(0), None)
    assert compared(report, value="law", category="a")["mark"] == "higher"
    assert set(report.tables["comparisons"].filter(by="model")["dataset"]) == {None, "law", "maths"}


def test_alike_models_are_seldom_marked_although_steps_of_a_trace_go_together():
    rng = np.random.default_rng(0)
    trials = (traced_rows(rng) for _ in range(TRIALS))
    studies = (prepare(taxonomy_of(rows), rows, ReportOptions()) for rows in trials)
    tables = (comparison_table(study, match_totals(study), study.rows.clear()) for study in studies)
    assert sum(table["mark"].count() > 0 for table in tables) <= MOST_ALARMS


def test_shares_never_say_more_often():
    report = report_of(rows_of(("a", 90, "x"), ("b", 10, "x"), ("a", 10, "y"), ("b", 90, "y")))
    assert set(report.tables["comparisons"]["measure"]) == {"share"}
    assert any("larger share" in finding for finding in report.findings)
    assert not any("often" in finding for finding in report.findings)


def test_faithful_steps_give_rates_that_can_point_the_other_way_from_shares():
    errors = [("a", 40, "x"), ("b", 10, "x"), ("a", 150, "y"), ("b", 350, "y")]
    report = report_of(rows_of(*errors, (None, 950, "x"), (None, 500, "y")))
    share, rate = (compared(report, value="x", category="a", measure=m) for m in ("share", "rate"))
    assert (share["estimate"], share["mark"]) == (0.8, "higher")
    assert (rate["estimate"], rate["mark"]) == (0.04, "lower")
    assert compared(report, value="y", category=ANY_MISTAKE)["estimate"] == 0.5
    assert any("more often for model y" in finding for finding in report.findings)


def test_totals_give_the_rates_that_the_faithful_steps_would():
    errors = [("a", 40, "x"), ("b", 10, "x"), ("a", 15, "y"), ("b", 35, "y")]
    totals = [Total(group={"model": "x"}, steps=200), Total(group={"model": "y"}, steps=500)]
    given = report_of(rows_of(*errors), totals=totals)
    known = report_of(rows_of(*errors, (None, 150, "x"), (None, 450, "y")))
    assert given.tables["comparisons"].equals(known.tables["comparisons"])


def rates(report):
    table = report.tables["comparisons"].filter(measure="rate", category=ANY_MISTAKE)
    return dict(table["value", "estimate"].rows())


@pytest.mark.parametrize(
    ("errors", "faithful", "expected"),
    [
        ((150, 150), (30, 3), {}),
        ((150, 150), (30, 30), {}),
        ((150, 150), (150, 150), {}),
        ((150, 150), (300, 30), {}),
        ((150, 180), (50, 20), {"x": 0.75, "y": 0.9}),
        ((10, 20), (90, 60), {"x": 0.1, "y": 0.25}),
    ],
    ids=["samples", "equal samples", "balanced", "one large sample", "one test", "mostly sound"],
)
def test_faithful_rows_give_rates_only_where_they_look_complete(errors, faithful, expected):
    cells = [*zip("aa", errors, "xy", strict=True), *zip([None] * 2, faithful, "xy", strict=True)]
    report = report_of(rows_of(*cells))
    assert rates(report) == expected
    assert any("--totals" in note for note in report.notes) == (not expected)
    assert expected or not any("of its steps" in finding for finding in report.findings)


@pytest.mark.parametrize(("numbers", "expected"), [([1, 2, 3], {"x": 2 / 3}), ([1, 4, 9], {})])
def test_whole_traces_give_rates_and_traces_with_gaps_do_not(numbers, expected):
    steps = [(None, 1, "x"), ("a", 2, "x")] * 10
    rows = rows_of(*steps, trace=np.repeat(range(10), 3).astype(str), step_number=numbers * 10)
    report = report_of(rows)
    assert ("comparisons" in report.tables and rates(report)) == (expected or False)
    assert ("rate" in report.tables["positions"]) == bool(expected)


def test_a_batch_of_errors_alone_does_not_raise_the_rate():
    rows = rows_of(("a", 10, "x"), (None, 90, "x"), ("a", 50, "x"), batch=["1"] * 100 + ["2"] * 50)
    assert rates(report_of(rows)) == {"x": 0.1}


def test_totals_beyond_the_rows_show_that_the_faithful_ones_are_a_sample():
    rows = rows_of(("a", 10, "x", "p"), (None, 90, "x", "p"), names=("model", "judge"))
    report = report_of(rows, by=["judge"], totals=[Total(group={"model": "x"}, steps=1000)])
    assert rates(report) == {"x": 0.01}


def test_faulty_traces_alone_say_nothing_of_all_right_answers():
    traces = {"trace": list("ppqq"), "step_number": [1, 2] * 2, "answer_correct": [True] * 4}
    tables = report_of(rows_of(*[(None, 1, "x"), ("a", 1, "x")] * 2, **traces)).tables
    assert tables["answers"]["measure"].to_list() == ["right_answers_among_faulty"]


def test_errors_of_a_model_with_no_rate_still_have_a_position():
    cells = [(None, 1, "x"), ("a", 1, "x"), ("a", 1, "y")]
    table = report_of(rows_of(*cells, trace=list("ppq"), step_number=[1, 2, 0])).tables["positions"]
    assert table.rows() == [(0, "a", 1), (2, "a", 1)]


@pytest.mark.parametrize("has_totals", [False, True])
def test_grader_errors_are_counted_by_model_and_are_in_no_rate(has_totals):
    kinds = ["a"] * 10 + ["faithful"] * 90 + ["a"] * 8 + ["faithful"] * 72 + ["grader_error"] * 20
    rows = labelled(
        [kind if kind == "a" else None for kind in kinds],
        unassigned_reason=[None if kind == "a" else kind for kind in kinds],
        faithful=[{"a": False, "faithful": True}.get(kind) for kind in kinds],
        model=["x"] * 100 + ["y"] * 100,
    )
    totals = [Total(group={"model": model}, steps=100) for model in "xy" if has_totals]
    report = report_of(rows, totals=totals)
    assert rates(report) == {"x": 0.1, "y": 0.1}
    assert report.tables["grader_errors"].rows() == [("y", 20, 100, 0.2), ("x", 0, 100, 0)]
    assert "The grader failed on 20 rows (y: 20 of 100)." in report.findings[-1]
    assert 'id="grader-errors"' in report.html()


def test_totals_by_model_alone_claim_no_comparison_within_datasets():
    cells = [("a", 40, "x", "law"), ("a", 40, "x", "maths"), ("a", 10, "y", "law")]
    totals = [Total(group={"model": model}, steps=200) for model in "xy"]
    report = report_of(rows_of(*cells, names=("model", "dataset")), totals=totals)
    (finding,) = (finding for finding in report.findings if "more often" in finding)
    assert "same dataset" not in finding


def test_totals_that_do_not_fit_are_noted_and_give_no_rate():
    rows = rows_of(("a", 10, "x"), ("a", 10, "y"), ("a", 10, "z"))
    sizes = {"x": 100, "y": 9, "misspelt": 100}
    report = report_of(rows, totals=[Total(group={"model": m}, steps=n) for m, n in sizes.items()])
    assert set(report.tables["comparisons"].filter(measure="rate")["value"]) == {"x"}
    assert [note.split("'")[1] for note in report.notes] == ["z", "y", "misspelt"]


@pytest.mark.parametrize("sound", [None, "none"])
def test_a_column_that_follows_from_the_verdict_gives_no_rates(sound):
    cells = [("a", 50, "mild"), ("b", 50, "grave"), (None, 200, sound)]
    report = report_of(rows_of(*cells, names=("severity",)), by=["severity"])
    assert set(report.tables["comparisons"]["measure"]) == {"share"}


def test_a_column_of_many_numbers_is_compared_in_quarters():
    report = report_of(labelled(["a", "b"] * 50, length=range(1, 101)), by=["length"])
    sizes = report.tables["comparisons"].filter(category="a")["value", "of"].rows()
    assert sizes == [("up to 25", 25), ("up to 50", 25), ("up to 75", 25), ("over 75", 25)]


def test_traces_on_a_worked_case():
    steps = [None, None, None, None, "a", "b", "b", None, None, "a", None, None]
    rows = rows_of(
        *((step, 1, "x") for step in steps),
        trace=[name for name in "pqrs" for _ in range(3)],
        step_number=[1, 2, 3] * 4,
        answer_correct=[True] * 6 + [False] * 6,
    )
    tables = report_of(rows).tables
    assert tables["positions"]["step_number", "category", "rate"].rows() == [
        *((1, "a", 0.25), (1, "b", 0.25), (2, "a", 0.25), (3, "b", 0.25))
    ]
    assert tables["first_errors"]["category", "count", "of"].rows() == [("a", 2, 3), ("b", 1, 3)]
    assert tables["answers"]["measure", "count", "of"].rows() == [
        ("faulty_among_right_answers", 1, 2),
        ("faulty_among_wrong_answers", 2, 2),
        ("right_answers_among_faulty", 1, 3),
    ]


def test_without_faithful_steps_nothing_is_said_of_all_right_answers():
    rows = labelled(["a", "b"], trace=["p", "q"], step_number=[1, 2], answer_correct=[True, False])
    tables = report_of(rows).tables
    assert tables["answers"]["measure"].to_list() == ["right_answers_among_faulty"]
    assert "rate" not in tables["positions"]


def test_alike_batches_seldom_raise_an_alarm():
    rng = np.random.default_rng(0)
    drifts = [drift_between(traced_rows(rng, 300), traced_rows(rng)) for _ in range(TRIALS)]
    assert sum(drift.alarm or drift.mix_changed for drift in drifts) <= MOST_ALARMS


def test_a_real_shift_raises_an_alarm():
    rng = np.random.default_rng(0)
    drift = drift_between(traced_rows(rng, 300), traced_rows(rng, 300, [0.3, 0.3, 0.15, 0.25]))
    changes = dict(drift.categories["category", "change"].rows())
    assert changes == {"a": "fell", "b": None, "c": None, "d": "rose"}
    assert any(sentence.startswith("Name rose") for sentence in drift.sentences({"d": "Name"}))


def test_a_changed_mix_of_models_is_told_apart_from_drift():
    before = rows_of(("a", 360, "x"), ("b", 40, "x"), ("a", 10, "y"), ("b", 90, "y"))
    now = rows_of(("a", 90, "x"), ("b", 10, "x"), ("a", 40, "y"), ("b", 360, "y"), ("a", 7, "new"))
    drift = drift_between(before, now)
    assert (drift.alarm, drift.mix_changed, drift.rows_not_compared) == (False, True, 7)


def test_a_rise_in_rows_that_fit_nothing_is_drift():
    drift = drift_between(labelled(["a"] * 200), labelled(["a"] * 150 + [None] * 50))
    assert drift.categories.filter(change="rose")["category"].to_list() == [FITS_NOTHING]


@pytest.mark.parametrize("stock_phrases", [0, 300])
def test_no_errors_have_a_narrower_interval_than_one(stock_phrases):
    cells = [(None, 997 - stock_phrases, "x"), ("a", 1, "y"), (None, 996 - stock_phrases, "y")]
    cells += [("b", stock_phrases, model) for model in "xy"]
    own = 1994 - 2 * stock_phrases
    texts = [str(number) for number in range(own)] + ["Wrong."] * (2 * stock_phrases)
    report = report_of(
        rows_of(*cells, trace=(np.arange(1994) // 10).astype(str), explanation=texts)
    )
    none, one = (compared(report, value=model, category="a", measure="rate") for model in "xy")
    assert (none["count"], none["of"], one["count"], one["of"]) == (0, 997, 1, 997)
    expected = stats.binomtest(0, 997 - stock_phrases + bool(stock_phrases))
    assert none["high"] == pytest.approx(expected.proportion_ci(method="wilson").high, abs=1e-6)
    assert none["high"] < one["high"] - one["low"]


def test_copies_add_no_certainty_to_a_share_of_all():
    table = report_of(labelled(["a"] * 50, explanation=["One.", "Two."] * 25)).tables["categories"]
    expected = stats.binomtest(2, 2).proportion_ci(method="wilson")
    assert table["low", "high"].row(0) == pytest.approx(expected, abs=1e-6)


def test_the_overview_tells_of_a_new_category_that_came_with_a_new_dataset():
    cells = [("a", 100, "1", "law"), ("a", 10, "2", "maths"), ("b", 40, "2", "maths")]
    report = report_of(rows_of(*cells, names=("batch", "dataset")))
    said = "In the latest batch: “B” is a new category, with 80% of the batch's errors (40 of 50)."
    assert any(finding.startswith(said) for finding in report.findings)


def test_drift_reads_the_counts_that_folders_store():
    rows = labelled(["a", "b"] * 50)
    stored = batch_counts(rows.fields, rows.labels)
    assert stored.columns == ["dataset", "model", "category", "count", "squares", "products"]
    assert not find_drift(stored, [stored]).alarm
