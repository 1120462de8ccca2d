"""Some of each cluster's stored rows, for an LLM to read."""

from pathlib import Path

import polars as pl

from misstep.schema.taxonomy import Taxonomy
from misstep.store.batches import every_field, every_label
from misstep.taxonomy.categories import SAMPLE_ROWS


def stored_samples(folder: Path, taxonomy: Taxonomy) -> dict[str, list[str]]:
    """Evidence by cluster, drawn at random. Rows from older folders have only explanations."""
    labels = every_label(folder, taxonomy.batches)
    explanations = every_field(folder, taxonomy.batches)["explanation"]
    rows = labels.select("cluster", text=pl.coalesce("evidence", explanations)).drop_nulls()
    drawn = pl.col("text").unique().sort().shuffle(seed=0).head(SAMPLE_ROWS)
    return dict(rows.group_by("cluster").agg(drawn).iter_rows())
