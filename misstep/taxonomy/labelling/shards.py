"""Embedding and labelling any number of rows, shard by shard."""

import logging
from collections import Counter

import numpy as np
import polars as pl

from misstep.embeddings.encoder import Encoder
from misstep.embeddings.ready import ReadySpace
from misstep.runner import Runner
from misstep.schema.arrays import Floats
from misstep.schema.rows import LABELS, Corpus, Labelled
from misstep.schema.taxonomy import Taxonomy
from misstep.taxonomy.labelling.classifier import Classifier
from misstep.taxonomy.labelling.texts import known_embeddings, label_shard
from misstep.taxonomy.points import KEY, spread

log = logging.getLogger(__name__)

EMBED_SHARD = 1_250
LABEL_SHARD = 5_000


def embed_shard(texts: pl.Series, encoder: Encoder) -> Floats:
    return encoder.embed(texts.to_list())


def embed_texts(texts: pl.Series, encoder: Encoder, runner: Runner) -> Floats:
    log.info(
        "Embedding %s explanations with %s on %s", f"{len(texts):,}", encoder.model, encoder.device
    )
    shards = [texts.slice(start, EMBED_SHARD) for start in range(0, len(texts), EMBED_SHARD)]
    return np.concatenate(runner.map(embed_shard, shards, encoder))


def label_distinct(rows: pl.DataFrame, classifier: Classifier, runner: Runner) -> pl.DataFrame:
    """LABELS and `embedding` for distinct rows. One that they bring is not computed again."""
    if len(rows):
        log.info("Labelling %s distinct explanations", f"{len(rows):,}")
    shards = list(rows.select(*KEY, embedding=known_embeddings(rows)).iter_slices(LABEL_SHARD))
    nothing = pl.DataFrame(schema={**LABELS, "embedding": pl.Binary})
    labels = pl.concat([nothing, *runner.map(label_shard, shards, classifier)])
    if isinstance(classifier.space, ReadySpace):  # one embedding cannot tell two faults apart
        return labels.with_columns(second_category=pl.lit(None, pl.String))
    return labels


def labelled_batch(
    corpus: Corpus, rows: pl.DataFrame, labels: pl.DataFrame, version: int
) -> Labelled:
    """Every input row, given the labels of the corpus's distinct `rows`."""
    every = spread(corpus.fields, rows, labels.select(LABELS.names()))
    stamped = every.with_columns(batch=pl.lit(corpus.batch), taxonomy_version=pl.lit(version))
    return Labelled(corpus.table, corpus.fields, stamped)


def counted(taxonomy: Taxonomy, labels: pl.DataFrame, *, onward: bool = False) -> Taxonomy:
    """The taxonomy with these labels' counts, and the largest categories and patterns first.

    `onward` adds them to the counts so far, so that no earlier batch need be read.
    """
    taxonomy, sizes = taxonomy.model_copy(deep=True), dict(labels["cluster"].value_counts().rows())
    for family in taxonomy.families:
        for category in family.categories:
            for pattern in category.sub_flags:
                pattern.count = sizes.get(pattern.id, 0) + (pattern.count if onward else 0)
            own = sum(sizes.get(cluster, 0) for cluster in category.clusters)
            category.count = own + (category.count if onward else 0)
            category.sub_flags.sort(key=lambda pattern: (-pattern.count, pattern.id))
        family.categories.sort(key=lambda category: (-category.count, category.id))
    taxonomy.rows = len(labels) + (taxonomy.rows if onward else 0)
    reasons = Counter(taxonomy.unassigned if onward else {})
    reasons.update(dict(labels["unassigned_reason"].drop_nulls().value_counts().rows()))
    taxonomy.unassigned = dict(sorted(reasons.items()))
    return taxonomy
