"""Convert format 1 to the current format on reading, since stored files never change.

In format 1 every cluster was a pattern, and a row's whole explanation was embedded.
"""

import re
from typing import Any

import numpy as np
import polars as pl

from misstep.schema.rows import LABELS
from misstep.schema.taxonomy import FORMAT_VERSION, Category, Taxonomy, Waiting, Wording
from misstep.taxonomy.labelling.corrections import NO_CORRECTIONS, PICKED

FORMAT_1_ARRAYS = {
    "view.boilerplate": "boilerplate.opening",
    "view.lexicon.vocabulary": "lexicon.vocabulary",
    "view.lexicon.weights": "lexicon.weights",
    "view.mean": "mean",
    "sketch.terms.vocabulary": "student.terms.vocabulary",
    "sketch.terms.weights": "student.terms.weights",
    "sketch.axes": "student.axes",
    "sketch.mean": "student.mean",
    "sketch.sure": "student.least_confidence",
    "patterns": "ids",
    "cores": "coarse",
    "centres": "fine",
    "meanings": "embeddings",
}
# Format 1's templates put words of the rows in quotation marks, or in these two sentences.
FORMAT_1_QUOTES = re.compile(r"""["“]|^A kind of |fault a case of """)


def upgrade_model(state: Taxonomy | Waiting) -> None:
    if state.format_version == 1 and isinstance(state, Taxonomy):
        for category in state.every_category:
            category.from_rows = _from_rows(category)
    state.format_version = FORMAT_VERSION


def upgraded_arrays(arrays: dict[str, Any]) -> dict[str, Any]:
    renamed = {FORMAT_1_ARRAYS.get(name, name): array for name, array in arrays.items()}
    if "view.mean" in arrays:
        renamed |= {"embedding_weight": np.array(1.0), "word_weight": np.array(1.0)}
        renamed["boilerplate.sentences"] = np.array([], str)
        # A student that was taught no cluster leaves every unsure row to the encoder, as it did.
        renamed["student.taught"] = np.zeros((0, len(arrays["sketch.mean"])), np.float32)
        renamed["student.least_familiarity"] = renamed["student.rescaling"] = np.array(0.0)
    if "cores" in arrays:
        renamed["handicaps"] = np.zeros(len(arrays["cores"]), np.float32)
    return renamed


def upgraded_labels(labels: pl.DataFrame) -> pl.DataFrame:
    if "cluster" in labels.columns:
        return labels
    added = labels.with_columns(cluster="pattern", second_category=None, evidence=None)
    return added.cast(LABELS).select(*LABELS, "batch", "taxonomy_version")


def upgraded_corrections(corrections: pl.DataFrame) -> pl.DataFrame:
    if "origin" in corrections.columns:
        return corrections
    origin = pl.when(pl.col("pattern").is_not_null()).then(pl.lit(PICKED))
    renamed = corrections.select("explanation", cluster="pattern", origin=origin)
    return pl.concat([NO_CORRECTIONS, renamed], how="diagonal")


def upgraded_pool(pool: pl.DataFrame) -> pl.DataFrame:
    return pool.drop("meaning", strict=False)


def _from_rows(category: Category) -> list[Wording]:
    own_phrase = category.named_by == "catalogue" and ":" in category.name
    quoted: dict[Wording, object] = {
        "id": category.id != category.catalogue_kind,
        "name": category.named_by == "phrases" or own_phrase,
        "definition": FORMAT_1_QUOTES.search(category.definition),
        "annotator_question": FORMAT_1_QUOTES.search(category.annotator_question),
    }
    return [field for field, is_quoted in quoted.items() if is_quoted]
