"""A refit clusters everything again, and breaks no chart and no edit."""

import polars as pl
import pytest
from living import cli, copied, kinds, labels_in, whole

import misstep


@pytest.fixture
def folder(example_folder, tmp_path):
    return copied(example_folder, tmp_path)


def test_another_seed_keeps_the_ids_and_most_labels(folder):
    before, labels = whole(folder), labels_in(folder)
    assert "Version 2" in cli("refit", folder, "--seed", 5)
    after = whole(folder)
    assert after.taxonomy_id == before.taxonomy_id
    assert labels_in(folder)["category"].eq_missing(labels["category"]).mean() > 0.85
    looks = {c.id: (c.name, c.colour) for c in before.categories}
    assert all(looks[c.id] == (c.name, c.colour) for c in after.categories if c.id in looks)
    relabelled = misstep.label(labels.select("explanation"), folder).labels
    assert relabelled["pattern"].equals(labels_in(folder)["pattern"])


def test_categories_that_go_have_successors_and_come_back_with_undo(folder):
    before, labels = whole(folder), labels_in(folder)
    misstep.refit(folder, categories=3)
    after = whole(folder)
    assert len(after.categories) == 3
    assert {c.id for c in before.categories} <= {c.id for c in after.every_category}
    assert all(retired.successor for retired in after.retired)
    misstep.edit(folder).undo()
    assert (whole(folder).families, whole(folder).made) == (before.families, before.made)
    assert labels_in(folder).equals(labels)


def test_edits_survive(folder, tmp_path):
    editor, (one, two, three) = misstep.edit(folder), whole(folder).categories[:3]
    editor.merge(one.id, two.id, name="Both")
    elsewhere = {"inference": "grounding", "grounding": "inference"}[
        whole(folder).family_of(three.id)
    ]
    editor.move(three.id, elsewhere)
    editor.split(one.id, name="Part")
    editor.add("Misread view", kinds().filter(kind="wrong_argument_reading")["explanation"][:4])
    editor.sample(tmp_path / "sheet.csv")
    corrected = pl.read_csv(tmp_path / "sheet.csv").filter(category_id=one.id).head(1)
    corrected.with_columns(right_category=pl.lit(three.id)).write_csv(tmp_path / "sheet.csv")
    editor.correct(tmp_path / "sheet.csv")
    old = labels_in(folder)["category"]

    misstep.refit(folder, seed=5)
    after, new = whole(folder), labels_in(folder)
    names = {category.id: category.name for category in after.categories}
    assert [names[id_] for id_ in (one.id, "part", "misread_view")] == [
        "Both",
        "Part",
        "Misread view",
    ]
    assert two.id not in names
    assert after.family_of(three.id) == elsewhere
    for id_ in (one.id, three.id, "part"):
        assert (new["category"].filter(old == id_) == id_).mean() > 0.5
    assert new.filter(explanation=corrected["explanation"][0])["category"][0] == three.id
