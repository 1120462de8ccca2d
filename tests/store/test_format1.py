"""A folder that commit c619c41 wrote opens whole and goes on working.

fixtures/format1/README.md says how it was made. Stored labels must come back exactly. Labels that
are computed anew need only agree strongly, as the classifier may be migrated.
"""

import json
from pathlib import Path

import polars as pl
import pytest

import misstep

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format1"
WRITTEN = json.loads((FIXTURE / "taxonomy" / "taxonomy.json").read_bytes())
STORED = pl.read_parquet(FIXTURE / "taxonomy" / "labels.parquet")
VERSIONS = pl.read_parquet(FIXTURE / "versions.parquet")
UNSEEN = pl.read_parquet(FIXTURE / "unseen.parquet")
CATEGORIES = {c["id"]: c for family in WRITTEN["families"] for c in family["categories"]}
PENDING = WRITTEN["pending"][0]["category"]["id"]
AGREEMENT = 0.8


@pytest.fixture
def folder(format1):
    return format1


def agreement(labels, expected):
    return labels["category"].eq_missing(expected["category"]).mean()


def assert_stored_labels_stand(folder):
    assert misstep.load(folder).labels.head(len(STORED)).select(STORED.columns).equals(STORED)


def assert_old_versions_stand(folder):
    for version in range(1, WRITTEN["version"] + 1):
        expected = VERSIONS.filter(version=version).drop("version")
        labels = misstep.load(folder, version).labels
        assert labels.head(len(expected)).select(expected.columns).equals(expected)


def assert_corrections_hold(labels):
    """The spot check moved two rows, gave one no category, and confirmed three."""
    checked = pl.read_csv(FIXTURE / "check.csv").select("explanation")
    wanted = dict(STORED.join(checked, "explanation").select("explanation", "category").rows())
    assert len(wanted) == 6
    assert wanted.items() <= dict(labels.select("explanation", "category").rows()).items()


def test_it_opens_whole(folder):
    taxonomy = misstep.load(folder).taxonomy
    assert (taxonomy.taxonomy_id, taxonomy.rows) == (WRITTEN["taxonomy_id"], 360)
    assert [(b.id, b.rows, b.files, str(b.date)) for b in taxonomy.batches] == [
        (b["id"], b["rows"], b["files"], b["date"]) for b in WRITTEN["batches"]
    ]
    kept = ("name", "definition", "annotator_question", "count", "colour", "edited", "examples")
    assert {c.id: [getattr(c, name) for name in kept] for c in taxonomy.categories} == {
        id_: [category[name] for name in kept] for id_, category in CATEGORIES.items()
    }
    assert {"Split off", "Merged pair"} <= {category.name for category in taxonomy.categories}
    assert [(r.category.id, r.successor) for r in taxonomy.retired] == [
        (r["category"]["id"], r["successor"]) for r in WRITTEN["retired"]
    ]
    assert [c.action for c in taxonomy.history[:4]] == ["discover", "split", "merge", "correct"]
    assert [proposal.category.id for proposal in taxonomy.pending] == [PENDING]
    assert_stored_labels_stand(folder)
    assert_old_versions_stand(folder)
    assert [entry.name for entry in misstep.diff(folder, 1, 2).added] == ["Split off"]


def test_it_labels_as_it_did(folder):
    assert (
        agreement(misstep.label(UNSEEN.select("explanation"), folder).labels, UNSEEN) >= AGREEMENT
    )
    again = misstep.label(STORED["explanation", "step"], folder).labels
    assert agreement(again, STORED) >= AGREEMENT
    assert_corrections_hold(again)


def test_it_takes_batches_and_knows_its_own(folder, example):
    assert misstep.ingest(example, folder).status == "duplicate"
    assert misstep.ingest(FIXTURE / "week2.csv", folder).status == "duplicate"
    added = misstep.ingest(UNSEEN.select("explanation"), folder)
    assert (added.status, added.taxonomy.rows) == ("added", 440)
    assert added.drift is not None
    assert PENDING in [proposal.category.id for proposal in added.taxonomy.pending]
    assert agreement(misstep.load(folder).labels.tail(80), UNSEEN) >= AGREEMENT
    assert_stored_labels_stand(folder)
    assert_old_versions_stand(folder)


def test_its_pending_category_can_be_approved(folder):
    assert not misstep.edit(folder).approve().taxonomy.pending
    labels = misstep.load(folder).labels
    own = labels.tail(60).filter(intended_kind="rule_violation")
    assert own["category"].eq_missing(PENDING).mean() >= 0.7
    assert agreement(labels.head(300), STORED.head(300)) >= AGREEMENT
    assert_old_versions_stand(folder)


def test_it_can_be_edited_and_undone_back_to_its_first_version(folder):
    editor, (heir, gone, *_) = misstep.edit(folder), CATEGORIES
    editor.merge(heir, gone, name="Both")
    assert misstep.load(folder).labels["category"].equals(STORED["category"].replace(gone, heir))
    editor.undo()
    assert_stored_labels_stand(folder)
    for version in (3, 2, 1):
        editor.undo()
        labels = misstep.load(folder).labels
        assert labels["explanation"].equals(STORED["explanation"])
        assert labels["category"].head(300).equals(VERSIONS.filter(version=version)["category"])
    assert_old_versions_stand(folder)


def test_a_refit_keeps_its_rows_and_its_edits(folder):
    names = {category.id: category.name for category in misstep.refit(folder).taxonomy.categories}
    assert {(id_, c["name"]) for id_, c in CATEGORIES.items() if c["edited"]} <= names.items()
    assert misstep.load(folder).labels["explanation"].equals(STORED["explanation"])
    assert_old_versions_stand(folder)
    misstep.edit(folder).undo()
    assert_stored_labels_stand(folder)


def test_it_is_reported_and_exported(folder):
    misstep.report(folder)
    assert "Merged pair" in (folder / "report.html").read_text("utf-8")
    assert pl.read_parquet(folder / "labels.parquet").select(STORED.columns).equals(STORED)
    misstep.export(folder)
    assert "Split off" in (folder / "export" / "annotation_guide.md").read_text("utf-8")
    exported = pl.read_ndjson(folder / "export" / "labels.jsonl", infer_schema_length=None)
    assert exported["id", "category"].equals(STORED["id", "category"])


def test_a_category_keeps_one_of_its_patterns(folder):
    category = next(c for c in misstep.load(folder).taxonomy.categories if len(c.sub_flags) > 1)
    with pytest.raises(misstep.MisstepError, match="must keep"):
        misstep.edit(folder).split(category.id, *(pattern.id for pattern in category.sub_flags))
