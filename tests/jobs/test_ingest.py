"""Batches arrive: none is lost or counted twice, and the taxonomy grows only when it must."""

import datetime
import json

import polars as pl
import pytest
from living import cli, copied, kinds, labels_in, whole
from llm_server import llm_server
from naming_script import namer_script

import misstep
from misstep import MisstepError
from misstep.curation import changes

NEW_KIND = "rule_violation"


@pytest.fixture
def folder(example_folder, tmp_path):
    return copied(example_folder, tmp_path)


def of_kind(kind):
    return kinds().filter(kind=kind)


def familiar(start, count):
    """Other rows, on other subjects, of kinds that the example has."""
    old = ["groundedness_violation", "overreaching_claim", "reversed_reasoning", "confusion"]
    rows = kinds().filter(pl.col("kind").is_in(old)).sample(fraction=1, shuffle=True, seed=0)
    return rows.slice(start, count)


def test_the_same_rows_under_any_name_add_nothing(folder, tmp_path):
    rows, version = familiar(0, 20), whole(folder).version
    rows.write_csv(tmp_path / "week1.csv")
    rows.reverse().write_ndjson(tmp_path / "copy.jsonl")
    assert "Added batch" in cli(
        "ingest", tmp_path / "week1.csv", "--into", folder, "--date", "2026-03-02"
    )
    content = (folder / "taxonomy.json").read_bytes()
    assert "Nothing was added" in cli("ingest", tmp_path / "copy.jsonl", "--into", folder)
    assert (folder / "taxonomy.json").read_bytes() == content
    taxonomy = whole(folder)
    batch = taxonomy.batches[1]
    assert (batch.date, batch.files) == (datetime.date(2026, 3, 2), ["week1.csv"])
    assert taxonomy.version == version


def test_batches_that_number_their_rows_alike_lose_none_and_are_labelled_alike(folder, example):
    for start in (0, 10):
        misstep.ingest(familiar(start, 10).with_row_index("id", 1), folder)
    whole(folder)
    labels = labels_in(folder)
    assert labels["id"].to_list() == [*example["id"], *map(str, [*range(1, 11)] * 2)]
    assert (
        labels["pattern"].tail(20).equals(misstep.label(familiar(0, 20), folder).labels["pattern"])
    )


def test_a_corrected_file_takes_the_place_of_the_earlier_one(folder, example, tmp_path):
    familiar(0, 10).write_csv(tmp_path / "week1.csv")
    old = misstep.ingest(tmp_path / "week1.csv", folder, date=datetime.date(2026, 1, 5)).batch
    later = misstep.ingest(familiar(10, 5), folder).batch
    new = misstep.ingest(familiar(0, 8), folder, replaces="week1.csv").batch
    taxonomy = whole(folder)
    assert [batch.id for batch in taxonomy.batches[1:]] == [new, later]
    assert (taxonomy.batches[1].date.day, taxonomy.replaced) == (5, {old: new})
    assert taxonomy.rows == len(example) + 13
    assert misstep.ingest(familiar(0, 8), folder, replaces="week1.csv").status == "duplicate"
    assert misstep.ingest(tmp_path / "week1.csv", folder).status == "duplicate"
    with pytest.raises(MisstepError, match=f"names no batches.*{later}"):
        misstep.ingest(familiar(0, 7), folder, replaces="week9.csv")
    with pytest.raises(MisstepError, match="replace no other"):
        misstep.ingest(familiar(10, 5), folder, replaces=new)
    misstep.ingest(tmp_path / "week1.csv", folder, replaces=new[:6])
    assert whole(folder).replaced == {new: old}


def test_a_new_kind_is_pooled_across_batches_and_its_earlier_rows_move(folder):
    before, new = whole(folder), of_kind(NEW_KIND)
    first = misstep.ingest(pl.concat([new.head(10), familiar(0, 40)]), folder)
    assert not first.new_categories
    given = labels_in(folder)
    second = misstep.ingest(pl.concat([new.tail(30), familiar(40, 40)]), folder)
    (category,), after = second.new_categories, whole(folder)
    assert {c.id for c in after.categories} == {category.id, *(c.id for c in before.categories)}
    assert (after.history[-1].action, after.history[-1].batch) == ("grow", second.batch)

    labels = labels_in(folder).with_columns(moved=pl.col("category").eq_missing(category.id))
    own = labels.filter(kind=NEW_KIND)["moved"]
    assert own.mean() >= 0.7
    assert own.head(10).sum() >= 6
    assert labels["moved"].sum() - own.sum() <= 8
    earlier = labels.head(len(given))
    assert (earlier["moved"] | earlier["pattern"].eq_missing(given["pattern"])).all()
    assert misstep.load(folder, 1).labels.head(len(given))["pattern"].equals(given["pattern"])

    misstep.edit(folder).undo()
    assert not misstep.ingest(new.select(pl.col("explanation") + " Really."), folder).new_categories
    assert len(whole(folder).categories) == len(before.categories)


def test_old_mistakes_on_new_subjects_add_no_category(folder):
    for start in (0, 80):
        assert not misstep.ingest(familiar(start, 80), folder).new_categories
    assert whole(folder).version == 1


def test_new_categories_can_wait_for_approval(folder, tmp_path):
    of_kind(NEW_KIND).write_csv(tmp_path / "new.csv")
    said = cli("ingest", tmp_path / "new.csv", "--into", folder, "--approval")
    (wanted,) = (proposal.category for proposal in whole(folder).pending)
    assert f"Waiting for approval: {wanted.id}" in said
    others = of_kind("wrong_argument_reading")
    more = of_kind(NEW_KIND).select(pl.col("explanation") + " Really.")
    (unwanted,) = misstep.ingest([more, others], folder).pending
    assert whole(folder).version == 1

    cli("edit", folder, "reject", unwanted.id)
    cli("edit", folder, "approve")
    taxonomy = whole(folder)
    assert (labels_in(folder)["category"] == wanted.id).sum() >= 56
    assert not taxonomy.pending
    assert not misstep.ingest(others.select(pl.col("explanation") + " So."), folder).pending
    misstep.refit(folder)
    assert unwanted.name not in [category.name for category in whole(folder).categories]


def test_a_remembered_llm_is_used_only_where_it_was_named(folder, tmp_path, monkeypatch):
    with llm_server(namer_script(lambda _: "Broken rule")) as server:
        misstep.ingest(familiar(0, 3), folder, llm=server.spec())
        theirs = copied(folder, tmp_path / "theirs")
        (mine,) = misstep.ingest(of_kind(NEW_KIND), folder).new_categories
        assert (mine.id, mine.name, mine.named_by) == ("broken_rule", "Broken rule", "llm")

        server.requests.clear()
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "someone else"))
        ingested = misstep.ingest(of_kind(NEW_KIND), theirs)
        assert ingested.new_categories[0].named_by != "llm"
        assert "no text is sent" in ingested.notes[-1]
        assert "no text is sent" in misstep.refit(theirs).notes[0]
        with pytest.raises(MisstepError, match="no text is sent"):
            misstep.edit(theirs).rename_all()
        assert not server.requests
    assert misstep.ingest(familiar(3, 3), folder, llm="none").taxonomy.made.settings.llm is None


def test_a_category_that_rises_is_drift_and_a_changed_mix_is_not(folder, example):
    maths = misstep.ingest(example.filter(dataset="maths").drop("id"), folder).drift
    assert (maths.alarm, maths.mix_changed) == (False, True)
    target = whole(folder).categories[1].id
    rising = labels_in(folder).head(len(example)).filter(category=target)
    drift = misstep.ingest(rising.select("explanation", "dataset"), folder).drift
    assert drift.categories.filter(change="rose")["category"].to_list() == [target]


def test_small_batches_wait_and_then_found_a_taxonomy_together(tmp_path, example):
    folder, rows = tmp_path / "new", example.rename({"explanation": "why"})
    columns = misstep.Columns(explanation="why")
    assert misstep.ingest(rows[:4], folder, columns=columns, seed=3).status == "waiting"
    assert misstep.ingest(rows[:4], folder).status == "duplicate"
    assert misstep.ingest(rows[4:9], folder).status == "waiting"
    assert not (folder / "taxonomy.json").exists()
    with pytest.raises(MisstepError, match="too few rows"):
        misstep.diff(folder)
    with pytest.raises(MisstepError, match=r"waiting\.json exists"):
        misstep.discover(example, folder)
    assert misstep.ingest(rows[9:80], folder).status == "added"
    taxonomy = whole(folder)
    assert ([batch.rows for batch in taxonomy.batches], taxonomy.made.settings.seed) == (
        [4, 5, 71],
        3,
    )
    assert labels_in(folder)["why"].equals(rows["why"][:80])
    assert not (folder / "waiting.json").exists()


def test_a_batch_with_nothing_to_label_is_kept(folder):
    rows = pl.DataFrame({"explanation": ["N/A", None], "faithful": [False, True]})
    assert misstep.ingest(rows, folder).status == "added"
    assert labels_in(folder)["unassigned_reason"].tail(2).to_list() == ["placeholder", "faithful"]
    whole(folder)


def test_only_the_outputs_read_earlier_tables_and_labels(folder, monkeypatch):
    before = misstep.ingest(familiar(0, 10), folder).taxonomy
    for batch in before.batches:
        for name in (batch.table, batch.labels):
            (folder / "store" / name).unlink()
    monkeypatch.setattr("misstep.curation.ingestion.save", lambda *_: None)
    assert misstep.ingest(familiar(10, 10), folder).taxonomy.rows == before.rows + 10
    with pytest.raises(MisstepError, match="missing or damaged"):
        changes.save(folder, before)


def test_totals_of_earlier_rows_are_not_used_for_more(folder):
    totals = misstep.ReportOptions(
        totals=[{"group": {"dataset": "maths"}, "steps": 900}], texts=False
    )
    misstep.ingest(familiar(0, 3), folder, report=totals)
    assert "totals" in misstep.ingest(familiar(3, 3), folder).notes[-1]
    remembered = json.loads((folder / "taxonomy.json").read_bytes())["made"]["settings"]["report"]
    assert (remembered["totals"], remembered["texts"]) == ([], False)


def test_labels_are_not_written_where_batches_wait(example_result, example, tmp_path):
    assert misstep.ingest(example[:3], tmp_path).status == "waiting"
    with pytest.raises(MisstepError, match="batches that wait"):
        misstep.label(example[3:6], example_result, tmp_path, overwrite=True)


def test_a_folder_of_other_labels_is_not_overwritten(tmp_path, example):
    (tmp_path / "labels.parquet").write_bytes(b"theirs")
    with pytest.raises(MisstepError, match="belongs to no taxonomy"):
        misstep.ingest(example, tmp_path)
