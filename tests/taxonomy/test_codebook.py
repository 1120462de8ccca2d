"""The user's own categories."""

import json

import polars as pl
import pytest
from conftest import EXAMPLE
from living import cli, copied, kinds, labels_in, whole

import misstep
from misstep.taxonomy.codebooks import seeding
from misstep.taxonomy.codebooks.reading import read_codebook

OURS = [
    {"id": "SUMS", "name": "Bad sums", "definition": "The arithmetic is wrong."},
    {"name": "Made up", "family": "evidence", "examples": ["The source never mentions this."]},
    {"name": "Rude tone", "definition": "The reply insults the customer."},
]
NAMES = {"SUMS": "Bad sums", "made_up": "Made up", "rude_tone": "Rude tone"}


def names(taxonomy):
    return {category.id: category.name for category in taxonomy.categories}


def share(labels, example, kind, category):
    own = labels["category"].filter(example["intended_kind"] == kind)
    return own.eq_missing(category).mean()


@pytest.fixture(scope="module")
def closed(tmp_path_factory):
    place = tmp_path_factory.mktemp("closed")
    (file := place / "ours.json").write_text(json.dumps(OURS))
    cli("discover", EXAMPLE, "--codebook", file, "--closed", "--out", place / "out")
    return place / "out"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '[{"id": 7, "name": "Sums", "family": "logic", "examples": ["x, y", "z"]}]'),
        ("a.yaml", "- {id: 7, name: Sums, family: Inference, examples: ['x, y', z]}"),
        ("a.csv", 'ID,Name,Family,Examples,Owner\n7,Sums,logic,"x, y\nz",Ann\n'),
        ("a.tsv", "id\tname\ttrack\tExample 1\tExample 2\n7\tSums\tlogic\tx, y\tz\n"),
        (
            "taxonomy_logic.json",
            '{"categories": [{"id": "7", "name": "Sums", "examples": ["x, y", "z"]}]}',
        ),
    ],
)
def test_every_format_gives_the_same_entry(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    (entry,) = read_codebook(tmp_path / name)
    assert (entry.id, entry.name, entry.family) == ("7", "Sums", "inference")
    assert entry.examples == ["x, y", "z"]


def test_a_workbook_and_a_taxonomy_are_read(tmp_path, closed):
    table = pl.DataFrame({"Name": ["Sums", "Tone"], "Description": ["Bad\nsums.", None]})
    table.write_excel(tmp_path / "a.xlsx")
    entries = read_codebook([tmp_path / "a.xlsx", "Made up"])
    assert [(e.id, e.definition) for e in entries] == [
        ("sums", "Bad sums."),
        ("tone", ""),
        ("made_up", ""),
    ]
    assert {e.id: e.name for e in read_codebook(closed / "taxonomy.json")} == NAMES
    assert [e.id for e in read_codebook("retraceqa")] == [
        "misinterpretation",
        "hallucination",
        "reasoning",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"codebook": []}, "not 0"),
        ({"codebook": "grce"}, "neither grace nor retraceqa"),
        ({"codebook": "missing.yaml"}, "missing.yaml: it cannot be read"),
        ({"codebook": ["Sums", {"definition": "x"}]}, "category 2: its `name`"),
        ({"codebook": ["Sums", "sums"]}, "two categories with the name 'sums'"),
        ({"codebook": [{"name": "Sums", "id": "1.a"}]}, "only letters, digits"),
        ({"codebook": [{"name": "Tone", "family": "style"}]}, "inference or grounding.*'style'"),
        ({"codebook": "grace", "categories": 3}, "neither --categories"),
        ({"closed": True}, "--closed needs"),
    ],
)
def test_refusals_name_the_cause(options, message):
    with pytest.raises(misstep.MisstepError, match=message):
        misstep.discover(EXAMPLE, **options)


def test_grace_by_its_short_name():
    rows = kinds()
    found = misstep.discover(rows.select("explanation"), codebook="grace", closed=True)
    assert set(names(found.taxonomy)) == set(rows["kind"])
    assert found.labels["category"].eq_missing(rows["kind"]).mean() > 0.85


def test_a_row_keeps_to_its_track():
    rows = kinds().select("explanation", track=pl.Series(["logic", "evidence"] * 160))
    entry = {"name": "Reversed reasoning", "family": "inference"}
    labels = misstep.discover(rows, codebook=[entry], closed=True).labels
    assert set(labels["category"][1::2]) == {None}
    assert "reversed_reasoning" in labels["category"][::2]


def test_rows_that_fit_none_form_categories_and_refit_keeps_ours(tmp_path, example):
    found = misstep.discover(EXAMPLE, tmp_path / "out", codebook=OURS)
    refitted = misstep.refit(tmp_path / "out").taxonomy
    for taxonomy, labels in ((found.taxonomy, found.labels), (refitted, labels_in(found.folder))):
        assert NAMES.items() < names(taxonomy).items()
        assert taxonomy.family_of("made_up") == "grounding"
        assert share(labels, example, "arithmetic_slip", "SUMS") > 0.8
        assert share(labels, example, "groundedness_violation", "made_up") > 0.8
        assert sum(share(labels, example, "reversed_reasoning", id_) for id_ in NAMES) < 0.2
    whole(found.folder)


def test_a_closed_taxonomy_never_grows_and_keeps_its_edits(closed, tmp_path, example):
    folder = copied(closed, tmp_path)
    assert names(whole(folder)) == NAMES
    misstep.edit(folder).rename("SUMS", "Slips")
    assert not misstep.ingest(kinds().select("explanation"), folder).new_categories
    misstep.refit(folder)
    assert names(whole(folder)) == NAMES | {"SUMS": "Slips"}
    assert share(labels_in(folder)[: len(example)], example, "arithmetic_slip", "SUMS") > 0.8


def test_a_category_with_no_rows_waits_for_them():
    rows = kinds().filter(kind="reversed_reasoning").select("explanation")
    found = misstep.discover(rows, codebook=["Reversed reasoning", "Calculation error"])
    assert "No row fits these of the codebook's categories: 'Calculation error'." in found.notes
    later = misstep.label(["It adds 17 and 25 and gets 43, but the sum is 42."], found)
    assert later.labels["category"].to_list() == ["calculation_error"]


def test_the_flow_takes_a_codebook():
    from misstep.flows import discover_flow

    for codebook in ("grace", ["a.json", "b.json"], OURS):
        given = discover_flow.validate_parameters({"source": "x.csv", "codebook": codebook})
        assert given["codebook"]


def test_a_closed_codebook_leaves_out_a_kind_that_it_lacks(example):
    labels = misstep.discover(example, codebook="grace", closed=True).labels
    arithmetic = labels.filter(intended_kind="arithmetic_slip")["category"]
    assert arithmetic.is_null().mean() > 0.8


def test_a_closed_codebook_learns_from_rows_that_are_far_from_its_wording(monkeypatch):
    def directions(least_cosine):
        monkeypatch.setattr(seeding, "LEAST_COSINE", least_cosine)
        found = misstep.discover(kinds()["explanation"], codebook="grace", closed=True).classifier
        by_cluster = zip(found.centroids.ids, found.centroids.coarse, strict=True)
        return {found.owners[id_].category: row.tolist() for id_, row in by_cluster}

    assert directions(2) == directions(-2)  # whether no cluster is near enough, or all are
