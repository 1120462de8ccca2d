"""What a notebook brings, and what it gets back."""

import re
import shutil

import numpy as np
import pandas as pd
import polars as pl
import pytest
from living import kinds
from sklearn.feature_extraction.text import HashingVectorizer

import misstep
from misstep import MisstepError
from misstep.embeddings import user_encoders

ROWS = kinds().filter(pl.col("kind").rank("dense") <= 3)
TEXTS = ROWS["explanation"].to_list()


class Words:
    def __init__(self, width=256):
        self.vectorizer = HashingVectorizer(n_features=width, stop_words="english")

    def encode(self, texts):
        return self.vectorizer.transform(texts).toarray().tolist()


@pytest.fixture(scope="module")
def planted():
    """Two groups that the texts' kinds would not give, after a blank row with no embedding."""
    groups = (ROWS["kind"].rank("dense") == 1).to_numpy() | (np.arange(len(ROWS)) % 4 == 0)
    vectors = np.eye(16)[groups.astype(int)] + np.random.default_rng(0).normal(0, 0.05, (120, 16))
    texts, vectors = ["", *TEXTS], np.vstack([np.full(16, np.nan), vectors])
    return texts, vectors, groups, misstep.discover(texts, embeddings=vectors, categories=2)


def test_ready_embeddings_decide_the_groups_and_label_with_their_like(planted, tmp_path):
    texts, vectors, groups, result = planted
    found = result.labels[1:].with_columns(group=groups).drop_nulls("category")
    assert len(found) > 100
    assert (found["category"].n_unique(), found.n_unique(["category", "group"])) == (2, 2)
    for taxonomy in (result, result.save(tmp_path / "saved")):
        again = misstep.label(texts[:40], taxonomy, embeddings=vectors[:40])
        assert again.labels["category"].equals(result.labels["category"][:40])


def test_what_ready_embeddings_cannot_do_is_refused_until_a_refit(planted, tmp_path):
    texts, vectors, _, result = planted
    folder = result.save(tmp_path / "saved")
    for job in (
        lambda: misstep.label(texts, result),
        lambda: misstep.ingest(TEXTS[:20], folder),
        lambda: misstep.edit(folder).add("Mine", TEXTS[:3]),
        lambda: misstep.edit(folder).split(result.taxonomy.categories[0].id),
    ):
        with pytest.raises(MisstepError, match="found in ready embeddings"):
            job()
    for wrong, cause in (
        (vectors[1:], r"each of the 121 texts.*\(120, 16\)"),
        (vectors[:, :8], "8 columns"),
        (vectors[::-1], "NaN"),
        (texts, "one row of numbers"),
    ):
        with pytest.raises(MisstepError, match=cause):
            misstep.label(texts, folder, embeddings=wrong)
    misstep.edit(folder).rename(result.taxonomy.categories[0].id, "Mine")
    misstep.refit(folder)
    assert misstep.ingest(TEXTS[:20], folder).status == "added"


def test_any_object_that_encodes_is_an_encoder(tmp_path, monkeypatch):
    result = misstep.discover(TEXTS, tmp_path / "out", encoder=Words())
    assert result.taxonomy.made.encoder.startswith("object:Words-")
    assert misstep.label(TEXTS, result.folder).labels.equals(result.labels)

    monkeypatch.setattr(user_encoders, "_given", {})  # as in another process
    with pytest.raises(MisstepError, match="which this process lacks"):
        misstep.label(TEXTS, result.folder)
    with pytest.raises(MisstepError, match="embeds differently"):
        misstep.label(TEXTS, result.folder, encoder=Words(128))
    assert misstep.label(TEXTS, result.folder, encoder=Words()).labels.equals(result.labels)
    with pytest.raises(MisstepError, match="`encode` method, and not a ndarray"):
        misstep.discover(TEXTS, encoder=np.eye(3))


def test_a_result_with_no_folder_is_a_table_and_can_be_edited_and_saved(tmp_path):
    result = misstep.discover(TEXTS)
    largest = result.taxonomy.categories[0]
    assert result.table["count"].sum() == result.labels["category"].count()
    assert len(re.findall("<tr>", result._repr_html_())) == 1 + len(result.taxonomy.categories)

    misstep.edit(result).rename(largest.id, "<b>Mine</b>")
    assert misstep.edit(result).redefine(largest.id, "Ours.").change.version == 3
    saved = misstep.load(result.save(tmp_path / "saved"))
    shutil.rmtree(result.home)
    assert saved.labels["category"].equals(result.labels["category"])
    assert "&lt;b&gt;Mine" in saved._repr_html_()
    assert misstep.edit(saved).undo().change.undoes == 3
    with pytest.raises(MisstepError, match="exists"):
        result.save(tmp_path / "saved")
    with pytest.raises(MisstepError, match="`label` returned"):
        misstep.edit(misstep.label(TEXTS[:20], result))


@pytest.mark.parametrize(
    "holder", [pl.Series, pd.Series, np.array, lambda texts: [{"critique": t} for t in texts]]
)
def test_a_series_an_array_and_dicts_are_read_as_a_list_is(holder, example, example_result):
    texts = example["explanation"].head(12).to_list()
    found, expected = (misstep.label(rows, example_result) for rows in (holder(texts), texts))
    assert found.labels["category"].equals(expected.labels["category"])
