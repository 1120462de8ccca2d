"""A name says what its rows say."""

import polars as pl
import pytest
from conftest import ROOT

import misstep
from misstep.taxonomy.naming.catalogue import catalogue

CRITIQUES = ROOT / "benchmarks/quality/critiques"


def test_the_catalogue_is_well_formed():
    kinds = catalogue()
    assert len({kind.name.casefold() for kind in kinds.values()}) == len(kinds)
    for id_, kind in kinds.items():
        assert kind.definition.endswith("."), id_
        assert kind.question.endswith("?"), id_
        assert ":" not in kind.name, id_  # a colon sets a phrase of the rows apart
        assert not kind.within or not kinds[kind.within].within, id_


def test_each_category_has_the_name_of_its_rows_kind(example, example_result):
    labels = example_result.labels.drop_nulls("category")
    usual = labels.group_by("category").agg(pl.col("intended_kind").mode().first())
    assert usual["category"].equals(usual["intended_kind"])


@pytest.fixture(scope="module")
def with_a_strange_kind(example):
    things = ["kiln", "batch", "mug", "vase", "tile", "bowl"]
    frames = [
        "The glaze on the {} is crazed.",
        "Crazed glaze covers the {}.",
        "The {} shows a crazed glaze near the rim.",
        "Its glaze came out crazed, unlike the last {}.",
        "A crazed glaze spoils this {}.",
    ]
    strange = [frame.format(thing) for frame in frames for thing in things]
    return misstep.discover(pl.DataFrame({"explanation": [*strange, *example["explanation"]]}))


def test_rows_of_no_known_kind_are_named_by_one_of_them(with_a_strange_kind):
    labels = with_a_strange_kind.labels.head(30)
    (id_,) = labels["category"].drop_nulls().unique()
    category = next(c for c in with_a_strange_kind.taxonomy.categories if c.id == id_)
    assert (category.named_by, category.catalogue_kind) == ("phrases", None)
    assert f"{category.name.strip('“”')}." in labels["explanation"]
    assert category.from_rows == ["id", "name", "definition", "annotator_question"]


def test_a_kind_that_the_encoder_was_never_taught_gets_its_name():
    rows = pl.read_ndjson([CRITIQUES / "grace_kinds.jsonl"]).select("explanation", "gold_category")
    unknown = pl.read_ndjson(CRITIQUES / "unknown_kinds.jsonl").select(rows.columns)
    labels = misstep.discover(pl.concat([rows, unknown])).labels
    home = labels.filter(gold_category="sycophancy")["category"].mode()[0]
    assert "sycophancy" in (home, catalogue()[home].within)


def test_patterns_are_other_faults_than_their_category(example):
    found = misstep.discover(example, categories=4)
    patterns = [(c, p) for c in found.taxonomy.categories for p in c.sub_flags]
    assert len(patterns) >= 3
    ids = {kind.name: id_ for id_, kind in catalogue().items()}
    for category, pattern in patterns:
        assert pattern.name != category.name
        usual = found.labels.filter(pattern=pattern.id)["intended_kind"].mode()[0]
        assert usual in (ids[pattern.name], catalogue()[ids[pattern.name]].within)
