"""The clustering function, on points whose clusters are known."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

import misstep
from misstep.schema.arrays import unit
from misstep.taxonomy.clustering.clusters import cluster
from misstep.taxonomy.clustering.layout import lay_out
from misstep.taxonomy.clustering.stability import stabilities
from misstep.taxonomy.naming import catalogue, matching
from misstep.taxonomy.points import Points


def blobs(kinds, rows=30, seed=0, phrasings=1):
    """Unit vectors around one direction for each kind, and a weaker one for each phrasing."""
    rng, truth = np.random.default_rng(seed), np.repeat(np.arange(kinds), rows)
    styles = truth * phrasings + rng.integers(phrasings, size=len(truth))
    directions = unit(rng.normal(size=(kinds * (1 + phrasings), 256)))
    noise = unit(rng.normal(size=(len(truth), 256)))
    vectors = unit(directions[truth] + 0.6 * directions[kinds + styles] + noise)
    table = pl.DataFrame({"copies": [1] * len(truth), "family": pl.Series([None] * len(truth))})
    return Points(table.cast({"family": pl.String}), vectors, vectors, True), truth


def clusters_of(points, **options):
    return cluster(points, lay_out(points.features, 0), **options)


@pytest.mark.parametrize("kinds", [1, 3, 8, 20])
def test_as_many_clusters_as_there_are_kinds(kinds):
    points, truth = blobs(kinds)
    found = clusters_of(points)
    assert found.max() + 1 == kinds
    assert adjusted_rand_score(truth, found) > 0.98


@pytest.mark.parametrize("seed", range(3))
def test_phrasings_of_one_kind_are_merged(seed):
    points, truth = blobs(5, rows=60, seed=seed, phrasings=3)
    assert adjusted_rand_score(truth, clusters_of(points)) > 0.98


def test_related_kinds_stay_apart_where_there_is_a_gap_between_them():
    points, truth = blobs(24)
    fields = unit(np.random.default_rng(1).normal(size=(3, 256)))[truth % 3]
    vectors = unit(points.features + 0.6 * fields)
    related = Points(points.rows, vectors, vectors, True)
    assert adjusted_rand_score(truth, clusters_of(related)) > 0.98


def test_fewer_clusters_are_unions_of_kinds():
    points, truth = blobs(8)
    for found in (clusters_of(points, wanted=3), clusters_of(points, most=3)):
        assert found.max() + 1 == 3
        assert len(set(zip(truth, found, strict=True))) == 8


def test_real_clusters_are_stable_and_arbitrary_ones_are_not():
    points, truth = blobs(4)
    assert stabilities(points, truth, 0).min() > 0.95
    assert stabilities(points, np.arange(len(truth)) % 4, 0).max() < 0.3


def test_the_catalogue_has_no_say_in_who_is_grouped_with_whom(example, example_result, monkeypatch):
    nothing = np.zeros((1, len(catalogue.catalogue())), np.float32)
    monkeypatch.setattr(matching.Matcher, "match", lambda *_: matching.Match(nothing, nothing, {}))
    found = misstep.discover(example)
    assert {category.named_by for category in found.taxonomy.categories} == {"phrases"}
    one, other = (result.labels["category"].fill_null("") for result in (found, example_result))
    assert adjusted_rand_score(one, other) == 1


@pytest.mark.parametrize(("other_kinds", "expected"), [(0, 2), (6, 7)])
def test_alike_embeddings_join_two_phrasings_unless_nothing_else_is_left(other_kinds, expected):
    points, truth = blobs(2 + other_kinds, rows=100)
    embeddings = points.embeddings.copy()
    embeddings[truth < 2] = unit(embeddings[truth < 2] + 1.7 * unit(np.ones(256, np.float32)))
    found = clusters_of(Points(points.rows, embeddings, points.features, True))
    assert found.max() + 1 == expected
