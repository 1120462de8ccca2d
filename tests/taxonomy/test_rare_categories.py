"""Kinds that the sample misses."""

import polars as pl
import pytest
from conftest import ROOT

from misstep.embeddings.class_words import class_scores
from misstep.embeddings.encoder import BASE_MODELS, choose_encoder
from misstep.embeddings.terms import stems
from misstep.runner import DIRECT
from misstep.schema.taxonomy import Settings
from misstep.taxonomy import discovery, sample

GRACE = pl.read_ndjson(ROOT / "benchmarks/quality/critiques/grace_kinds.jsonl")


def found_in(sampled, others, monkeypatch):
    rows = pl.concat([sampled, others]).select(
        "explanation", "dataset", family=pl.lit(None, pl.String), step=pl.lit(None, pl.String)
    )
    monkeypatch.setattr(sample, "SAMPLE_ROWS", len(sampled))
    return discovery.find_taxonomy(rows.with_columns(copies=1), Settings(), DIRECT)


def test_a_kind_with_no_row_in_the_sample_is_found(monkeypatch):
    rare = pl.col("gold_category") == "rule_violation"
    common = GRACE.filter(~rare).sample(fraction=1, shuffle=True, seed=0)
    others = pl.concat([common[200:], GRACE.filter(rare)])
    labels = found_in(common[:200], others, monkeypatch).labels["category"]
    assert (labels.tail(40) == "rule_violation").sum() >= 30
    assert (labels.head(280) == "rule_violation").sum() < 5


@pytest.mark.parametrize("seed", range(2))
def test_more_rows_of_the_same_kinds_add_no_category(seed, monkeypatch):
    rows = GRACE.sample(fraction=1, shuffle=True, seed=seed)
    found = found_in(rows[:200], rows[200:], monkeypatch)
    assert found.classifier.centroids.handicaps.max() == 0


@pytest.mark.parametrize("name", BASE_MODELS)
def test_each_of_an_encoders_classes_has_words(name):
    classes = list(choose_encoder(name).classes)
    texts = pl.Series(["The argument is circular.", "A redundant step that repeats the last."])
    best = class_scores(stems(texts), 2, classes).argmax(axis=1)
    assert [classes[at] for at in best] == ["circular_reasoning", "redundancy"]
