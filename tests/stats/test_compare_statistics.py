"""Matching and testing, on rows that bring their own labels."""

import numpy as np
import polars as pl
import pytest

from benchmarks.compare import DESIGNS, PLANTED, labelled, trial
from misstep import MisstepError
from misstep.reports.compare.changes import case_table, verdicts
from misstep.reports.words import ANY_MISTAKE, NO_CATEGORY
from misstep.stats.matching import match_runs

MARKS = {
    ".": (True, None, "faithful"),
    "!": (None, None, "grader_error"),
    "?": (False, None, "fits_nothing"),
}


def run(marks, prefix="q", **columns):
    """A row for each mark: a letter is a failure's category, and a space is no row."""
    rows = [
        (f"{prefix}{number}", *MARKS.get(mark, (False, mark, None)))
        for number, mark in enumerate(marks)
        if mark != " "
    ]
    schema = {"id": str, "faithful": bool, "category": str, "unassigned_reason": str}
    return pl.DataFrame(rows, schema, orient="row").with_columns(
        pl.lit(value).alias(name) for name, value in columns.items()
    )


def compared(before, after, paired=None):
    sides = (pl.concat(side) if isinstance(side, list) else side for side in (before, after))
    matched = match_runs(*map(labelled, sides), paired)
    cases = case_table(matched)
    return matched.method, cases, verdicts(matched, cases)


def outcomes(cases, category=ANY_MISTAKE):
    return dict(cases.filter(category=category)["case", "outcome"].rows())


def changed(tests):
    return {kind: test["change"] for kind, test in tests.items() if test["change"]}


def test_each_case_has_an_outcome_in_each_category():
    method, cases, _ = compared(run("aaa..?"), run(".abb.."))
    assert method == "paired"
    assert outcomes(cases, "a") == {"q0": "fixed", "q1": "still_failing", "q2": "fixed"}
    assert outcomes(cases, "b") == {"q2": "newly_failing", "q3": "newly_failing"}
    assert outcomes(cases, NO_CATEGORY) == {"q5": "fixed"}
    assert outcomes(cases)["q2"] == "still_failing"


def test_the_paired_test_is_mcnemars_with_holms_correction():
    _, _, tests = compared(run("a" * 10 + ".b" + "." * 5), run("." * 10 + "ab" + "." * 5))
    # Ten fixed and one newly failing: twice the chance of one head or none in eleven tosses.
    assert tests["a"]["p"] == pytest.approx(2 * 12 / 2**11)
    assert tests["a"]["p_adjusted"] == pytest.approx(3 * 2 * 12 / 2**11)
    assert tests["b"] == {"p": 1, "p_adjusted": 1, "change": None}


@pytest.mark.parametrize(
    ("rest", "prefix", "method"),
    [(".", "q", "paired"), (" ", "q", "paired"), (".", "r", "rates"), (" ", "r", "shares")],
)
def test_a_drop_from_85_to_23_is_found_and_nothing_else(rest, prefix, method):
    others = "b" * 60 + "c" * 40 + rest * 300
    before, after = run("a" * 85 + others), run("a" * 23 + rest * 62 + others, prefix)
    for sides, change in (((before, after), "better"), ((after, before), "worse")):
        used, _, tests = compared(*sides)
        assert used == method
        assert changed(tests) | {ANY_MISTAKE: change} == {"a": change, ANY_MISTAKE: change}


@pytest.mark.parametrize("others", ["b" * 500, "b" * 500 + "c" * 500])
def test_a_fall_in_one_category_makes_no_other_worse(others):
    _, _, tests = compared(run("z" * 900 + others), run("z" * 100 + others, "r"))
    assert changed(tests) == {"z": "better"}


def test_a_smaller_file_of_failures_is_no_better():
    numbered = [run("abc" * size, prefix="").drop("faithful") for size in (100, 50)]
    for sides in (numbered, [side.drop("id") for side in numbered]):
        method, _, tests = compared(*sides)
        assert (method, changed(tests)) == ("shares", {})


def test_the_case_is_the_unit_however_many_rows_it_has():
    before, after = (
        [run(marks, epoch=epoch, grader=grader) for epoch in range(10) for grader in "xy"]
        for marks in ("aaa...", "......")
    )
    assert compared(before, after)[2]["a"]["p"] == pytest.approx(2 / 2**3)
    rows = [run("aaa...", "r", epoch=0, grader="x"), run("......", epoch=0, grader="x")]
    expected = compared(*rows)[2]["a"]["p"]
    assert compared(before, after, paired=False)[2]["a"]["p"] == pytest.approx(expected)


def test_failing_less_often_counts():
    before = [run("a" * 12 + ".", epoch=epoch) for epoch in range(2)]
    _, cases, tests = compared(before, [before[0], run("." * 13, epoch=1)])
    assert set(outcomes(cases).values()) == {"still_failing"}
    assert tests["a"]["change"] == "better"


@pytest.mark.parametrize("column", ["epoch", "grader", "model", "prompt_label", "run"])
def test_what_only_one_run_tried_is_no_regression(column):
    first, extra = run("." * 20, **{column: "1"}), run("a" * 20, **{column: "2"})
    assert compared(first, [first, extra])[1].is_empty()


@pytest.mark.parametrize("column", ["model", "prompt_label"])
def test_a_replaced_model_or_prompt_is_paired_with_its_successor(column):
    old, new, kept = (run(m, **{column: n}) for m, n in (("a.", "1"), ("..", "3"), (".b", "2")))
    assert outcomes(compared(old, new)[1]) == {"q0": "fixed"}
    assert outcomes(compared([old, kept], [new, kept])[1]) == {"q0": "fixed", "q1": "still_failing"}


def test_a_lone_category_is_one_test():
    assert compared(run("aaaaaa."), run("......."))[2]["a"]["p_adjusted"] == pytest.approx(2 / 2**6)


@pytest.mark.parametrize("rest", [".", " "])
def test_a_graders_error_is_no_fix_and_no_failure(rest):
    before = [run("aa!" + rest, grader="x"), run(f"b{rest * 2}b", grader="y")]
    after = [run("!aa" + rest, grader="x"), run(f"{rest * 3}b", grader="y")]
    _, cases, _ = compared(before, after)
    assert outcomes(cases, "a") == {"q1": "still_failing"}
    assert outcomes(cases, "b") == {"q0": "fixed", "q3": "still_failing"}


def test_a_case_that_was_not_run_again_is_not_fixed():
    assert outcomes(compared(run("aaa.."), run(" .a.."))[1]) == {
        "q1": "fixed",
        "q2": "still_failing",
    }


def test_ids_may_start_again_in_each_dataset():
    before = [run("a.", dataset="x"), run("..", dataset="y")]
    after = [run("..", dataset="x"), run("a.", dataset="y")]
    assert outcomes(compared(before, after)[1]) == {"x / q0": "fixed", "y / q0": "newly_failing"}
    assert outcomes(compared(before[0], after[1])[1]) == {"q0": "still_failing"}


def test_the_steps_of_a_trace_are_one_case():
    _, cases, _ = compared(run("aa.", trace_id="t"), run("..", "r", trace_id="t"))
    assert outcomes(cases) == {"t": "fixed"}


def test_runs_that_cannot_be_compared_are_refused():
    with pytest.raises(MisstepError, match="no id in common"):
        compared(run("a."), run("a.", "r"), paired=True)
    with pytest.raises(MisstepError, match="No row of the after run was judged"):
        compared(run("a."), run("!!"))


@pytest.mark.parametrize("name", DESIGNS)
def test_two_samples_of_one_run_seldom_raise_an_alarm(name):
    rng = np.random.default_rng(0)
    assert sum(bool(trial(DESIGNS[name], 1, rng)) for _ in range(20)) <= 2


def test_the_simulation_can_find_a_drop():
    found = trial(DESIGNS["The same cases"], PLANTED, np.random.default_rng(0))
    assert found["kind_0"] == "better"
