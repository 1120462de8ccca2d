"""Embedding and labelling any number of rows, shard by shard."""

import logging

import numpy as np
import polars as pl

from misstep.embeddings.encoder import Encoder
from misstep.embeddings.language import not_english
from misstep.embeddings.user_embeddings import ReadySpace
from misstep.runner import Runner
from misstep.schema.arrays import Floats
from misstep.schema.rows import LABELS, Corpus, Labelled
from misstep.schema.texts import sharing_memory
from misstep.taxonomy.labelling.classifier import Classifier
from misstep.taxonomy.labelling.routing import first_labels
from misstep.taxonomy.labelling.second_categories import second_categories
from misstep.taxonomy.labelling.texts import EVIDENCE, has_evidence, known_embeddings, with_evidence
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


def with_evidence_by_shard(
    rows: pl.DataFrame, classifier: Classifier, runner: Runner
) -> pl.DataFrame:
    """For one or more rows. All their words at once would take 4 KB a row."""
    shards = list(rows.select("explanation").iter_slices(LABEL_SHARD))
    found = runner.map(with_evidence, shards, classifier.space.boilerplate, classifier.encoder)
    return rows.with_columns(pl.concat(found).select(EVIDENCE))


def label_distinct(rows: pl.DataFrame, classifier: Classifier, runner: Runner) -> pl.DataFrame:
    """LABELS and `embedding` for distinct rows. Their own evidence or embedding is kept."""
    if len(rows):
        log.info("Labelling %s distinct explanations", f"{len(rows):,}")
    evidence = EVIDENCE if has_evidence(rows) else ()
    needed = rows.select(*KEY, *evidence, embedding=known_embeddings(rows))
    shards = list(needed.iter_slices(LABEL_SHARD))
    nothing = pl.DataFrame(schema={**LABELS, "embedding": pl.Binary})
    labels = pl.concat([nothing, *runner.map(label_shard, shards, classifier)])
    if isinstance(classifier.space, ReadySpace):  # one embedding cannot tell two faults apart
        return labels.with_columns(second_category=pl.lit(None, pl.String))
    return labels


def label_shard(rows: pl.DataFrame, classifier: Classifier) -> pl.DataFrame:
    """LABELS for some distinct rows, and each `embedding` that they brought or that was needed."""
    rows = with_evidence(rows, classifier.space.boilerplate, classifier.encoder)
    rows = rows.with_row_index("at")
    foreign = pl.repeat(False, len(rows), eager=True)
    if classifier.encoder.english_only:
        foreign = not_english(rows["explanation"])
    labels = first_labels(rows.filter(~foreign), classifier)
    seconds = second_categories(rows.join(labels["at", "category"], "at"), classifier)
    unread = rows.filter(foreign).select("at", unassigned_reason=pl.lit("other_language"))
    both = pl.concat([labels.update(seconds, "at"), unread], how="diagonal")
    both = both.sort("at").drop("at")
    return both.with_columns(sharing_memory(both["evidence"], rows["explanation"]))


def labelled_batch(
    corpus: Corpus, rows: pl.DataFrame, labels: pl.DataFrame, version: int
) -> Labelled:
    """Every input row, given the labels of the corpus's distinct `rows`."""
    every = spread(corpus.fields, rows, labels.select(LABELS.names()))
    stamped = every.with_columns(batch=pl.lit(corpus.batch), taxonomy_version=pl.lit(version))
    return Labelled(corpus.table, corpus.fields, stamped)
