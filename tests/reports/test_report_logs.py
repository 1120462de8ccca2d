"""The report on an evaluation log: rates, cases, and verdicts that their reasons dispute."""

import re
from dataclasses import replace

import polars as pl
import pytest
from report_inputs import labelled, report_of
from tool_logs import LOGS

from misstep.corpus import read_corpus


def log(passed, cases, kind="case:log:", **columns):
    return labelled(
        [None if fine else "slip" for fine in passed],
        faithful=passed,
        unassigned_reason=pl.Series(
            ["faithful" if fine else None for fine in passed], dtype=pl.String
        ),
        trace=[f"{kind}{case}" for case in cases],
        **columns,
    )


def rates(report):
    table = report.tables["comparisons"].filter(measure="rate", category="(any mistake)")
    return {row["value"]: row for row in table.to_dicts()}


def test_a_log_has_rates_even_where_most_or_all_fail():
    passed, models = [True] * 2 + [False] * 13, ["a"] * 10 + ["b"] * 5
    found = rates(report_of(log(passed, range(15), model=models)))
    assert {model: row["estimate"] for model, row in found.items()} == {"a": 0.8, "b": 1.0}
    assert not rates(report_of(log(passed, range(15), "case:", model=models)))


def test_epochs_of_a_case_add_no_certainty():
    def interval(epochs):
        passed = [case % 2 == 0 for case in range(20)] * epochs
        rows = log(passed, [*range(20)] * epochs, model=["a"] * len(passed))
        row = rates(report := report_of(rows))["a"]
        assert "on 20 cases in all: 50% (95% interval 30% to 70%)" in " ".join(report.findings)
        return row["low"], row["high"]

    assert interval(10) == pytest.approx(interval(1))


def test_a_log_is_compared_by_grader_and_metadata_in_words_of_verdicts():
    corpus = read_corpus(LOGS / "inspect.eval")
    reasons = corpus.fields["left_out"]
    rows = labelled([None if reason else "slip" for reason in reasons], unassigned_reason=reasons)
    report = report_of(
        replace(rows, table=corpus.table, fields=corpus.fields), by=["metadata.region"]
    )
    found = {value: (row["count"], row["of"]) for value, row in rates(report).items()}
    assert (found["model_graded_qa"], found["match"], found["Oceania"]) == ((4, 6), (2, 6), (4, 4))
    assert "style/tone" not in found
    assert "8 of 16 verdicts failed, on 3 cases in all" in " ".join(report.findings)
    page = report.html()
    assert "Rate per verdict" in page and "the answer passed" in page
    assert not re.search("per step|the steps|faithful step|Ask of a step", page)


@pytest.mark.parametrize("texts", [True, False])
def test_a_failing_row_whose_reason_praises_is_flagged(texts):
    rows = labelled(
        ["slip", None, None],
        faithful=[False, False, None],
        unassigned_reason=[None, "no_error", "no_error"],
        explanation=["Bad sum.", "A <b>flawless</b> answer.", "Fine."],
    )
    report = report_of(rows, texts=texts)
    assert report.tables["disputed"]["row"].to_list() == [2]
    assert "1 failing row has a reason that finds no fault." in " ".join(report.findings)
    assert ("A &lt;b&gt;flawless" in report.html()) == texts
