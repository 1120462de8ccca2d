"""The quality benchmark's own arithmetic, and its hold on the code that it measures."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import typer

from benchmarks.quality import corpora, names, systems
from benchmarks.quality.ablation import RULES, summary, without
from benchmarks.quality.caching import caching
from benchmarks.quality.measures import ari
from misstep.embeddings.encoder import choose_encoder


@pytest.mark.parametrize("rule", RULES)
def test_each_ablated_rule_exists(rule):
    with without(rule):
        pass


def test_a_gain_that_one_corpus_brings_fails_when_that_is_left_out():
    mean, helps, hurts, left_out = summary({"a": 0.08, "b": 0.0, "c": -0.02}).values()
    assert (mean, helps, hurts, left_out) == (pytest.approx(0.02), "a", "c", "2 of 3")


def test_a_test_only_corpus_is_refused_unless_offered():
    assert corpora.chosen(["ttcw,parc"], corpora.DEVELOPMENT) == ["parc", "ttcw"]
    with pytest.raises(typer.BadParameter, match="propaganda"):
        corpora.chosen(["propaganda"], corpora.DEVELOPMENT)


def test_cached_embeddings_are_each_encoders_own(tmp_path):
    tuned, texts = choose_encoder("english"), ["The sum is wrong.", "It invents a date."]
    expected = {encoder: encoder.embed(texts) for encoder in (tuned, tuned.untuned)}
    for order in ([1], [0, 1, 0]):
        with caching(tmp_path):
            for encoder, vectors in expected.items():
                found = encoder.embed([texts[at] for at in order])
                np.testing.assert_allclose(found, vectors[order], atol=1e-6)


def test_skipped_stages_move_no_row_and_sheets_are_scored(tmp_path):
    corpus = corpora.read(corpora.OWN, "grace_kinds", 120)
    found = systems.discover(corpus, 0)
    assert ari(found.labels["category"], systems.group(corpus, 0).labels["category"]) == 1

    names.write_sheet(tmp_path, "own", found, 0)
    key = json.loads((tmp_path / "own.key").read_text())
    answers = {number: [] for number in key} | {"1": list(range(1, key["1"]["shown"] + 1))}
    (tmp_path / "own.json").write_text(json.dumps(answers))
    line, first = names.scored(tmp_path / "own.key"), found.taxonomy.categories[0]
    assert f"CATEGORY 1: {first.name}" in (tmp_path / "own.txt").read_text("utf-8")
    assert line["Unweighted"] == pytest.approx(1 / len(key))
    assigned = found.labels["category"].count()
    assert line["Weighted by size"] == pytest.approx(first.count / assigned)


def test_no_padding_is_training_text():
    files = sorted((Path(__file__).parent.parent / "training").glob("*/*.jsonl"))
    training = pl.concat(pl.read_ndjson(file)["text"] for file in files)
    padding = pl.read_ndjson(corpora.OWN / "padding.jsonl")["text"].to_list()
    assert not training.str.contains_any(padding).any()
