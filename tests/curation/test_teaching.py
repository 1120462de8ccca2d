"""Corrections train the classifier, reach copies and later batches, and can be undone."""

from unittest.mock import patch

import polars as pl
import pytest
from living import cli, copied, kinds, labels_in, whole

import misstep
from misstep import MisstepError
from misstep.embeddings.encoder import Encoder

KINDS = ["contradiction", "confusion", "wrong_argument_reading"]


@pytest.fixture(scope="module")
def rows():
    return kinds().filter(pl.col("kind").is_in(KINDS))


def named(rows, names, out):
    codebook = [{"id": kind, "name": name} for kind, name in zip("abc", names, strict=True)]
    return misstep.discover(rows, out, codebook=codebook, closed=True).folder


@pytest.fixture(scope="module")
def original(rows, tmp_path_factory):
    """A codebook with two of its names swapped, so that many labels start out wrong."""
    names = ["Contradiction", "Wrong argument reading", "Confusion"]
    return named(rows, names, tmp_path_factory.mktemp("swapped"))


@pytest.fixture
def folder(original, tmp_path):
    return copied(original, tmp_path)


def with_truth(labels):
    return labels.with_columns(truth=pl.col("kind").replace(KINDS, list("abc")))


def wrong(labels):
    return with_truth(labels).filter(pl.col("category").ne_missing(pl.col("truth")))


def spot_check(folder, rows, path, **options):
    """Fill a sheet in with the truth, and read it back."""
    misstep.edit(folder).sample(path, **options)
    sheet = pl.read_csv(path).join(with_truth(rows), "explanation")
    sheet = sheet.with_columns(
        is_right=pl.col("category_id") == pl.col("truth"), right_category="truth"
    )
    sheet.write_csv(path)
    return sheet, misstep.edit(folder).correct(path)


def test_a_spot_check_mends_other_rows_for_good_until_it_is_undone(folder, rows, tmp_path):
    before = labels_in(folder)
    sheet, check = spot_check(folder, rows, tmp_path / "check.csv")
    after, unchecked = labels_in(folder), ~rows["explanation"].is_in(sheet["explanation"].implode())
    assert len(wrong(after.filter(unchecked))) < 0.5 * len(wrong(before.filter(unchecked)))
    moved = before["category"].ne_missing(after["category"])
    assert check.change.rows_followed == (moved & unchecked).sum()
    assert check.change.rows_moved == moved.sum()

    assert misstep.label(rows, folder).labels["category"].equals(after["category"])
    misstep.ingest(rows.with_columns(round=2), folder)
    assert labels_in(folder)["category"].equals(pl.concat([after["category"]] * 2))
    misstep.refit(folder)
    assert len(wrong(labels_in(folder).head(len(rows)))) <= len(wrong(after)) + 3
    assert wrong(labels_in(folder).join(sheet, "explanation", "semi")).is_empty()

    misstep.edit(folder).undo(), misstep.edit(folder).undo()
    assert labels_in(folder)["category"].equals(pl.concat([before["category"]] * 2))
    assert whole(folder).precision is None


def test_only_the_rows_drawn_at_random_give_the_precision(folder, rows, tmp_path):
    sizes = {category.id: category.count for category in whole(folder).categories}
    sheet, check = spot_check(folder, rows, tmp_path / "check.csv", per_category=10)
    taxonomy, estimate = whole(folder), 0
    assert set(sheet["drawn"]) == {"at random", "to teach"}
    for category in (category for category in taxonomy.categories if sizes[category.id]):
        own, found = sheet.filter(category_id=category.id, drawn="at random"), category.precision
        assert (found.checked, found.right, found.version) == (len(own), own["is_right"].sum(), 1)
        estimate += found.estimate * sizes[category.id] / sum(sizes.values())
    assert taxonomy.precision == check.overall
    assert taxonomy.precision.low < taxonomy.precision.estimate < taxonomy.precision.high
    assert taxonomy.precision.estimate == pytest.approx(estimate)
    assert misstep.edit(folder).merge("a", "b", "c").taxonomy.precision is None


def test_a_copy_follows_and_no_stored_row_is_embedded_again(example_folder, tmp_path):
    folder = copied(example_folder, tmp_path)
    (one, two, *_), editor = whole(folder).categories, misstep.edit(folder)
    text = one.examples[0]
    copies = [text.rstrip("."), text.rstrip(".") + "!", text.upper().replace(" ", "  ")]
    misstep.ingest(pl.DataFrame({"explanation": copies}), folder)
    with patch.object(Encoder, "embed", autospec=True, side_effect=Encoder.embed) as embed:
        printed = cli("edit", folder, "assign", two.id, text)
    assert all(part in text for call in embed.call_args_list for part in call.args[1])
    assert labels_in(folder)["category"].tail(3).to_list() == [two.id] * 3
    followed = whole(folder).history[-1].rows_followed
    assert f"moved {followed} other rows" in printed
    assert 3 <= followed <= 10  # one correction does not upset a sound category
    assert text not in next(c for c in whole(folder).categories if c.id == one.id).examples
    with pytest.raises(MisstepError, match="already"):
        editor.assign([text], two.id)
    editor.assign(copies[:1], None)
    assert labels_in(folder).filter(explanation=text)["category"].to_list() == [None]


def test_picked_rows_draw_their_like_whatever_their_order(rows, tmp_path):
    original = named(rows, "XYZ", tmp_path / "blind")  # these names say nothing
    before, outcomes = wrong(labels_in(original)), []
    picked = before.gather_every(3).partition_by("truth")
    for order in (picked, picked[::-1]):
        folder = copied(original, tmp_path / str(len(outcomes)))
        for part in order:
            misstep.edit(folder).assign(part["explanation"].to_list(), part["truth"][0])
        outcomes.append(labels_in(folder))
    assert outcomes[0]["category"].equals(outcomes[1]["category"])
    assert len(wrong(outcomes[0])) < 0.8 * (len(before) - sum(map(len, picked)))


def test_the_reports_download_can_be_filled_in(folder, tmp_path):
    page = labels_in(folder).with_row_index("row", 1).with_columns(is_right=None)
    filled = (
        wrong(page)
        .head(3)
        .select("row", "explanation", "category", "is_right", right_category="truth")
    )
    filled.with_columns(pl.col("row") + 1).write_csv(path := tmp_path / "misstep-rows.csv")
    with pytest.raises(MisstepError, match=r"row '\d+': this taxonomy has no such row"):
        misstep.edit(folder).correct(path)
    filled.write_csv(path, include_bom=True, quote_style="non_numeric")
    check = misstep.edit(folder).correct(path)
    assert (len(check.precision), check.overall) == (0, None)
    assert labels_in(folder)["category"][filled["row"] - 1].equals(filled["right_category"])


def test_a_codebooks_examples_are_corrections(rows):
    first = with_truth(rows).group_by("truth", maintain_order=True).head(3)
    codebook = [
        {"name": truth, "severity": "High", "examples": part["explanation"].to_list()}
        for (truth,), part in first.group_by("truth", maintain_order=True)
    ]
    codebook[0]["examples"].append(stray := rows["explanation"][-1])
    result = misstep.discover(rows, codebook=codebook, closed=True)
    for labels in (result.labels, misstep.label(rows, result.home).labels):
        assert labels.filter(explanation=stray)["category"].to_list() == [codebook[0]["name"]]
        assert len(wrong(labels)) < 0.25 * len(rows)
    assert {category.severity for category in result.taxonomy.categories} == {"high"}
