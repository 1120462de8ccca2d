"""Categories are added, deleted and rated, patterns move, and nothing stale is left behind."""

import polars as pl
import pytest
from living import cli, copied, kinds, labels_in, whole

import misstep
from misstep import MisstepError

MISREADING = "The step misreads the author's argument, and attributes a claim that it never makes."


@pytest.fixture
def folder(example_folder, tmp_path):
    return copied(example_folder, tmp_path)


def category(folder, id_):
    return next(c for c in whole(folder).categories if c.id == id_)


def check_nothing_is_stale(folder):
    labels = labels_in(folder)
    for one in whole(folder).categories:
        own = labels.filter(category=one.id)
        assert set(one.examples) <= set(own["explanation"])
        assert len(one.examples) == min(5, own["explanation"].n_unique())
        assert 0 < one.stability <= 1
        evidence = " ".join(own["evidence"].drop_nulls()).lower()
        assert one.keywords
        assert all(word in evidence for word in one.keywords)


def test_a_deleted_categorys_rows_go_elsewhere_and_it_does_not_return(folder, example):
    gone, before = whole(folder).categories[-1], labels_in(folder)
    misstep.edit(folder).assign(gone.examples[:1], gone.id)
    confirmed = labels_in(folder)["category"]
    assert "Deleted" in cli("edit", folder, "delete", gone.name)
    after, others = labels_in(folder), confirmed.ne_missing(gone.id)
    assert gone.id not in after["category"]
    assert after.filter(others)["category"].equals(confirmed.filter(others))
    placed = after.with_columns(second=before["runner_up"]).filter(~others).drop_nulls("category")
    assert (placed["category"] == placed["second"]).mean() > 0.8
    assert misstep.label(example, folder).labels["category"].equals(after["category"])
    assert [(r.category.id, r.rejected) for r in whole(folder).retired] == [(gone.id, True)]
    check_nothing_is_stale(folder)
    misstep.refit(folder)
    homes = labels_in(folder).filter(~others)["category"]
    assert set(homes.drop_nulls()) <= set(after["category"])
    misstep.edit(folder).undo(), misstep.edit(folder).undo()
    assert labels_in(folder)["category"].equals(confirmed)


def test_a_pattern_moves_with_its_rows_and_keeps_its_new_name_through_a_refit(coarse, example):
    source = next(c for c in whole(coarse).categories if c.sub_flags and len(c.clusters) > 1)
    target = next(c for c in whole(coarse).categories if c.id != source.id)
    pattern = source.sub_flags[0]
    cli("edit", coarse, "rename-pattern", pattern.id, "Our pattern")
    cli("edit", coarse, "move-pattern", "our pattern", target.id)
    assert category(coarse, target.id).count == target.count + pattern.count
    assert set(labels_in(coarse).filter(pattern=pattern.id)["category"]) == {target.id}
    assert set(misstep.label(example, coarse).labels.filter(pattern=pattern.id)["category"]) == {
        target.id
    }
    check_nothing_is_stale(coarse)
    misstep.refit(coarse)
    assert "Our pattern" in [p.name for p in category(coarse, target.id).sub_flags]


def test_a_category_added_from_a_definition_draws_its_rows(folder):
    misstep.edit(folder).add("Misread view", definition=MISREADING)
    before = labels_in(folder)
    assert len(before.filter(category="misread_view")) <= 15
    misstep.edit(folder).undo()

    later = kinds().filter(kind="wrong_argument_reading").head(14)  # too few to be found unaided
    misstep.ingest(later, folder)
    printed = cli("edit", folder, "add", "Misreading", "--definition", MISREADING)
    drawn = labels_in(folder).filter(category="misreading")
    assert f"{len(drawn)} rows changed category" in printed
    assert drawn["kind"].count() >= 9
    assert drawn["kind"].null_count() <= 15
    assert "misreads the author's" in category(folder, "misreading").annotator_question
    check_nothing_is_stale(folder)


def test_the_wording_follows_a_merge_a_new_definition_and_a_new_name(folder):
    (one, two, *_), editor = whole(folder).categories, misstep.edit(folder)
    editor.triage(one.id, "low", "Check the sums.")
    cli("edit", folder, "triage", two.id, "--severity", "High", "--remedy", "Cite the source.")
    editor.merge(one.id, two.id)
    both = category(folder, one.id)
    assert (both.severity, both.remedy) == ("high", "Check the sums. Cite the source.")
    for part in (one, two):
        assert part.definition in both.definition
        assert part.annotator_question in both.annotator_question
    check_nothing_is_stale(folder)

    editor.redefine(one.id, "A number is wrong.")
    editor.triage(one.id, remedy="")
    now = category(folder, one.id)
    assert now.annotator_question == "Does this describe the fault: A number is wrong?"
    assert (now.severity, now.remedy) == ("high", None)

    editor.add("First name", one.examples)
    editor.rename("first_name", "Second name")
    now = category(folder, "first_name")
    assert now.annotator_question == "Is the fault a case of 'Second name'?"
    assert "Second name" in now.definition


def test_the_halves_of_a_split_are_weighed_against_every_category(coarse):
    old = whole(coarse).categories[0]
    new = misstep.edit(coarse).split(old.id).change.categories[1]
    halves = labels_in(coarse).filter(pl.col("category").is_in([old.id, new]))
    assert len(halves) == old.count
    afresh = misstep.label(halves.select("explanation"), coarse).labels
    same = afresh["category"].eq_missing(halves["category"])
    assert same.mean() > 0.9
    columns = ("runner_up", "confidence")
    assert halves.filter(same).select(columns).equals(afresh.filter(same).select(columns))
    check_nothing_is_stale(coarse)


def test_a_refused_edit_names_its_cause(coarse):
    (one, *others), editor = whole(coarse).categories, misstep.edit(coarse)
    home = next(c for c in (one, *others) if c.sub_flags)
    for attempt, message in (
        (lambda: editor.triage(one.id), "Give a --severity"),
        (lambda: editor.triage(one.id, "dire"), "low, medium, high, critical or none"),
        (lambda: editor.add("New"), "takes a --definition"),
        (lambda: editor.add(one.name, definition="It is wrong."), "already named"),
        (lambda: editor.assign([" "], one.id), "at least one"),
        (lambda: editor.rename_pattern("nothing", "A"), f"no pattern.*{home.sub_flags[0].id}"),
        (lambda: editor.move_pattern(home.sub_flags[0].id, home.id), "already"),
    ):
        with pytest.raises(MisstepError, match=message):
            attempt()
    assert whole(coarse).version == 1
    editor.merge(one.id, *(other.id for other in others))
    with pytest.raises(MisstepError, match="last category"):
        editor.delete(one.id)
