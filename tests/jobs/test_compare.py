"""`misstep compare`, from files to the page."""

import json
import logging
from unittest.mock import patch

import polars as pl
import pytest
from living import cli
from pages import MARKUP
from playwright.sync_api import expect
from tool_logs import LOGS, promptfoo_run
from typer.testing import CliRunner

import misstep
from misstep.cli.app import app
from misstep.reports.compare.summary import headline


@pytest.fixture(scope="module")
def planted(example_result):
    """The largest category, and two runs in which it falls from 85 cases to 23."""
    largest = example_result.taxonomy.categories[0].id
    rows = example_result.labels.drop_nulls("category")
    own = rows.filter(category=largest).sample(85, with_replacement=True, seed=0)
    before = pl.concat([own, rows.filter(pl.col("category") != largest)])
    number = pl.int_range(pl.len())
    before = before.select("explanation", id=pl.format("q{}", number), passed=False)
    sound = before[:50].with_columns(id="s" + pl.col("id"), passed=True)
    before = pl.concat([before, sound])
    return largest, before, before.with_columns(passed=pl.col("passed") | (number < 62))


@pytest.fixture(scope="module")
def files(planted, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    planted[1].write_ndjson(folder / "old.jsonl")
    planted[2].write_csv(folder / "new.csv")
    return folder / "old.jsonl", folder / "new.csv"


@pytest.mark.parametrize("only_failures", [False, True])
def test_a_planted_drop_is_found(planted, example_result, only_failures):
    largest, *runs = planted
    if only_failures:
        runs = [run.filter(passed=False).drop("passed") for run in runs]
    comparison = misstep.compare(*runs, taxonomy=example_result)
    assert (comparison.better, comparison.worse, comparison.regressed) == ([largest], [], False)
    shift = comparison.changes.categories[0]
    assert (shift.before, shift.after) == (85, 23)
    assert (shift.fixed, shift.still_failing, shift.newly_failing) == (62, 23, 0)
    assert ("taken to have passed" in comparison.markdown()) == only_failures


def test_the_command_finds_a_taxonomy_and_writes_its_files(files, tmp_path):
    printed = json.loads(cli("compare", *files, "--out", tmp_path, "--json"))
    assert printed == json.loads((tmp_path / "comparison.json").read_bytes())
    assert printed["better"]
    assert (printed["worse"], printed["paired"], printed["overall"]["fixed"]) == ([], True, 62)
    taxonomy = misstep.load(tmp_path / "taxonomy").taxonomy
    assert {c["id"] for c in printed["categories"]} == {c.id for c in taxonomy.categories}
    cases = pl.read_parquet(tmp_path / "cases.parquet").filter(outcome="fixed")
    assert set(cases["case"]) == {f"q{number}" for number in range(62)}
    assert "From old.jsonl to new.csv." in (tmp_path / "comparison.md").read_text("utf-8")
    with pytest.raises(misstep.MisstepError, match="--overwrite"):
        misstep.compare(*files, tmp_path)


def test_only_a_regression_sets_the_exit_code_and_only_if_asked(files, example_folder):
    def code(*arguments):
        words = ["compare", "--taxonomy", example_folder, *arguments]
        with patch.multiple(logging.getLogger("misstep"), handlers=[], propagate=True):
            return CliRunner().invoke(app, list(map(str, words))).exit_code

    assert code(*files, "--fail-on-regression") == 0
    assert code(*files[::-1]) == 0
    assert code(*files[::-1], "--fail-on-regression") == 3


def test_different_cases_are_compared_unpaired_and_it_says_so(planted, example_result):
    largest, before, after = planted
    after = after.with_columns(id="other " + pl.col("id"))
    comparison = misstep.compare(before, after, taxonomy=example_result)
    assert (comparison.better, comparison.changes.method) == ([largest], "rates")
    assert comparison.changes.categories[0].fixed is None
    assert all("unpaired" in text for text in (comparison.markdown(), comparison.html()))


@pytest.mark.parametrize("failures", [0, 8])
def test_too_few_failures_for_categories_are_still_counted(example, failures):
    before = example[:30].select("id", "explanation", passed=True)
    after = before.with_columns(passed=pl.int_range(pl.len()) >= failures)
    comparison = misstep.compare(before, after)
    assert comparison.changes.overall.newly_failing == failures
    assert (comparison.regressed, comparison.worse) == (failures > 0, [])
    assert all("too few" in text for text in (comparison.markdown(), comparison.html()))


def test_what_was_left_out_is_said(planted, example_result):
    _, before, _ = planted
    comparison = misstep.compare(before, before[10:], taxonomy=example_result)
    assert comparison.changes.overall.fixed == 0
    assert "Before: left out 10 rows (10 failing)" in comparison.markdown()


@pytest.mark.parametrize("name", ["promptfoo.json", "inspect.eval", "deepeval.json"])
def test_a_tools_log_is_no_different_from_itself(name, example_result):
    changes = misstep.compare(LOGS / name, LOGS / name, taxonomy=example_result).changes
    assert (changes.method, changes.overall.fixed, changes.overall.newly_failing) == (
        "paired",
        0,
        0,
    )
    assert changes.overall.still_failing > 0


def test_a_log_in_which_all_fail_is_no_list_of_failures(example, example_result, tmp_path):
    reasons = example["explanation"].to_list()
    before = promptfoo_run(tmp_path / "a.json", reasons[:40], passes=10)
    after = promptfoo_run(tmp_path / "b.json", reasons[:10], run="eval-2")
    overall = misstep.compare(before, after, taxonomy=example_result).changes.overall
    assert (overall.fixed, overall.still_failing) == (0, 10)


def test_options_that_would_do_nothing_are_refused(files, example_folder):
    with pytest.raises(misstep.MisstepError, match="--categories is for finding"):
        misstep.compare(*files, taxonomy=example_folder, categories=3)


def test_the_page_leads_with_the_change_and_keeps_text_as_text(
    planted,
    example_result,
    browser,
    tmp_path,
):
    _, before, after = planted
    said = pl.when("passed").then(pl.lit(MARKUP)).otherwise("explanation")
    comparison = misstep.compare(
        before, after.with_columns(explanation=said), taxonomy=example_result
    )
    comparison.changes.categories[0].name = MARKUP
    assert r"\<img src=x onerror=alert(1)\>" in comparison.markdown()
    (path := tmp_path / "page.html").write_text(comparison.html(), "utf-8")
    page, trouble = browser.new_page(offline=True, viewport={"width": 390, "height": 800}), []
    page.on("console", lambda message: trouble.append(message))
    page.on("request", lambda asked: asked.url == path.as_uri() or trouble.append(asked))
    page.goto(path.as_uri())
    expect(page.locator("h1")).to_contain_text(f"“{MARKUP}” got better")
    expect(page.locator("article").first).to_contain_text("85 → 23")
    expect(page.locator("article h2").first).to_have_text(MARKUP)
    expect(page.locator(".example").first.locator("blockquote").last).to_have_text(MARKUP)
    page.locator("tbody a").nth(1).click()
    expect(page.locator(".card").nth(1).locator(".example").first).to_be_in_viewport()
    assert page.locator("img, script").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert trouble == []


@pytest.mark.parametrize(
    ("name", "shown"),
    [("Slip", "“Slip”"), ("“No sum”", "“No sum”"), ("Slip: “No sum”", "“Slip: ‘No sum’”")],
)
def test_a_name_that_quotes_a_row_is_not_quoted_twice(planted, example_result, name, shown):
    _, before, after = planted
    changes = misstep.compare(before, after, taxonomy=example_result).changes
    renamed = [shift.model_copy(update={"name": name}) for shift in changes.categories]
    assert headline(changes.model_copy(update={"categories": renamed})).startswith(f"{shown} got")


def test_the_summary_says_when_fixed_cases_fail_in_another_way(example_result):
    first, second = (c.examples[0] for c in example_result.taxonomy.categories[:2])
    before = pl.DataFrame({"id": [f"case {n}" for n in range(30)]}).with_columns(
        explanation=pl.lit(first), passed=False
    )
    after = before.with_columns(explanation=pl.lit(second), passed=pl.int_range(30) >= 4)
    comparison = misstep.compare(before, after, taxonomy=example_result)
    for text in (comparison.markdown(), comparison.html()):
        assert "Of the 30 cases fixed in" in text and "4 failed in another way" in text


def test_logs_with_no_reasons_are_compared_by_their_number_of_failures():
    log = LOGS / "inspect-no-reasons.eval"
    comparison = misstep.compare(log, log)
    overall = comparison.changes.overall
    assert overall.still_failing == overall.before > 0
    assert any("misstep critique" in note for note in comparison.notes)
