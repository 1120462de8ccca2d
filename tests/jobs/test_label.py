"""A row's label depends on that row and the taxonomy alone."""

import json
import shutil

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from living import LABEL_COLUMNS
from pages import all_that_is_in

import misstep


def reasons(texts, taxonomy):
    labels = misstep.label(pl.DataFrame({"explanation": texts}), taxonomy).labels
    return labels["unassigned_reason"].to_list()


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 299), min_size=1, max_size=12))
def test_any_rows_get_what_discover_gave_them(example, example_result, rows):
    labels = misstep.label(example[rows], example_result.folder).labels
    assert labels[LABEL_COLUMNS].equals(example_result.labels[rows][LABEL_COLUMNS])


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.none() | st.text(max_size=40), max_size=8))
def test_every_input_row_comes_out_once_and_unchanged(example_result, texts):
    rows = pl.DataFrame({"explanation": ["The sum is wrong.", *texts]}).with_row_index("number")
    labels = misstep.label(rows, example_result).labels
    assert labels.select(rows.columns).equals(rows)
    assert labels["category"].is_null().equals(labels["unassigned_reason"].is_not_null())


def test_rows_that_state_no_mistake_get_no_diagnosis(example_result):
    expected = {
        "This is wrong.": "no_diagnosis",
        "The answer is incorrect": "no_diagnosis",
        "The code is wrong": "no_diagnosis",
        "This step is correct, no problems found.": "no_error",
        "N/A": "placeholder",
        " ": "empty",
        "这一步的计算结果不对，应该是五十六。": "other_language",
    }
    assert reasons(list(expected), example_result) == list(expected.values())


def test_columns_with_our_names_are_kept(example, example_result):
    rows = example.head(2).with_columns(category=pl.lit("a"), input_category=pl.lit("b"))
    labels = misstep.label(rows, example_result).labels
    assert labels["input_input_category", "input_category"].row(0) == ("a", "b")
    assert labels["category"].equals(example_result.labels["category"].head(2))


def test_the_folder_remembers_column_names_but_does_not_insist(example, tmp_path):
    rows = example.head(60).select(why_bad="explanation")
    found = misstep.discover(rows, tmp_path, columns=misstep.Columns(explanation="why_bad"))
    for again in (rows, rows.select(explanation="why_bad")):
        assert (
            misstep.label(again, tmp_path).labels[LABEL_COLUMNS].equals(found.labels[LABEL_COLUMNS])
        )


def test_label_never_writes_into_a_taxonomy(example, example_folder):
    with pytest.raises(misstep.MisstepError, match="holds a taxonomy"):
        misstep.label(example, example_folder, example_folder, overwrite=True)


def test_a_moved_folder_works_and_a_harmed_one_is_refused(example, example_result, tmp_path):
    copy = shutil.copytree(example_result.folder, tmp_path / "côpy [1]")
    assert misstep.label(example, copy).labels.equals(example_result.labels)
    (copy / "store" / example_result.taxonomy.labeller.centres).write_bytes(b"")
    with pytest.raises(misstep.MisstepError, match="missing or damaged"):
        misstep.label(example, copy)
    (copy / "taxonomy.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(misstep.MisstepError, match="format_version 99"):
        misstep.label(example, copy)


def test_a_short_verdict_that_names_its_mistake_is_labelled(example_result):
    rows = pl.DataFrame({"explanation": ["The calculation is wrong.", "This is made up."]})
    found = misstep.label(rows, example_result).labels["category"].to_list()
    assert found == ["arithmetic_slip", "groundedness_violation"]


def test_asking_for_a_comparison_does_not_bring_the_texts_back(example):
    found = misstep.discover(example.head(60), report=misstep.ReportOptions(texts=False))
    again = misstep.label(example, found, report=misstep.ReportOptions(by=["intended_kind"]))
    shown = all_that_is_in(again.report.html())
    shown += "".join(table.write_json() for table in again.report.tables.values())
    plain = example["explanation"].str.extract(r"([A-Za-z ]{40})").drop_nulls()
    assert len(plain) > 100
    assert not [words for words in plain if words in shown]
    assert not again.options.texts


def test_a_tilde_is_the_home_folder_wherever_a_path_is_taken(
    example, example_folder, tmp_path, monkeypatch
):
    home, here = tmp_path / "home", tmp_path / "here"
    shutil.copytree(example_folder, home / "taxonomy")
    here.mkdir()
    monkeypatch.chdir(here)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    misstep.label(example[:5], "~/taxonomy", "~/labelled")
    misstep.ingest(example[:5].drop("id"), "~/taxonomy")
    misstep.report("~/taxonomy", out="~/page.html")
    misstep.export("~/taxonomy", "~/exported")
    misstep.edit("~/taxonomy").sample("~/check.csv")
    assert len(misstep.load("~/taxonomy").labels) == len(example) + 5
    assert {"labelled", "page.html", "exported", "check.csv"} < {p.name for p in home.iterdir()}
    assert not any(here.iterdir())
