"""What the tests of a changing taxonomy share."""

import shutil
from pathlib import Path

import polars as pl
from commands import run

from misstep.store.folder import open_taxonomy
from misstep.store.outputs import ADDED

KINDS = Path(__file__).parent.parent / "benchmarks" / "quality" / "critiques" / "grace_kinds.jsonl"
# The columns of labels.parquet that depend only on the row and the taxonomy.
LABEL_COLUMNS = [name for name in ADDED if name not in ("batch", "taxonomy_version")]


def kinds():
    """Eight kinds of forty rows each, none of them in the example."""
    return pl.read_ndjson(KINDS).select("explanation", kind="gold_category")


def copied(folder, tmp_path):
    return Path(shutil.copytree(folder, tmp_path / "copy"))


def labels_in(folder):
    return pl.read_parquet(folder / "labels.parquet", glob=False)


def cli(*arguments):
    """The output of a command that must succeed."""
    result = run(*arguments)
    assert result.exit_code == 0, result.output
    return result.stdout


def whole(folder):
    """The taxonomy, once it is found to agree with labels.parquet and with itself."""
    taxonomy, labels = open_taxonomy(folder), labels_in(folder)
    assert set(ADDED) <= set(labels.columns)
    assert len(labels) == taxonomy.rows == sum(batch.rows for batch in taxonomy.batches)
    assert labels["batch"].unique(maintain_order=True).to_list() == [b.id for b in taxonomy.batches]
    assigned = labels.drop_nulls("category")
    assert set(assigned.group_by("family", "category").len().rows()) == {
        (family.id, c.id, c.count)
        for family in taxonomy.families
        for c in family.categories
        if c.count
    }
    assert set(labels.drop_nulls("pattern").group_by("category", "pattern").len().rows()) == {
        (c.id, p.id, p.count) for c in taxonomy.categories for p in c.sub_flags if p.count
    }
    assert labels["categories"].list.first().equals(labels["category"])
    assert sum(taxonomy.unassigned.values()) == labels["category"].null_count()
    living = {category.id for category in taxonomy.categories}
    assert set(labels["runner_up"].drop_nulls()) <= living
    assert set(labels["categories"].explode().drop_nulls()) <= living
    assert {retired.successor for retired in taxonomy.retired} <= {*living, None}
    for name in ("id", "colour"):
        values = [getattr(category, name) for category in taxonomy.every_category]
        assert len(set(values)) == len(values)
    assert [change.version for change in taxonomy.history] == [*range(1, taxonomy.version + 1)]
    return taxonomy
