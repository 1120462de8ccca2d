"""Each edit makes a version, moves the right rows, outlives later batches and can be undone."""

import json

import polars as pl
import pytest
from living import cli, copied, kinds, labels_in, whole
from llm_server import Status, llm_server
from naming_script import DEFINITION, NAMING, asked, namer_script

import misstep
from misstep import MisstepError

OURS = ["family", "category", "pattern", "unassigned_reason"]


@pytest.fixture
def folder(example_folder, tmp_path):
    return copied(example_folder, tmp_path)


def category(folder, id_):
    return next(c for c in whole(folder).categories if c.id == id_)


def largest(folder, count):
    return whole(folder).categories[:count]


def divisible(folder):
    return next(c for c in whole(folder).categories if c.sub_flags)


def again(folder, example):
    """The labels of the first batch's texts, sent as a later batch."""
    batch = misstep.ingest(example.with_columns(round=2), folder).batch
    return labels_in(folder).filter(batch=batch)


def misreadings():
    return kinds().filter(kind="wrong_argument_reading")["explanation"].to_list()


def test_rename_and_redefine_move_no_row(folder):
    (first,), before = largest(folder, 1), labels_in(folder)
    assert "Version 2" in cli("edit", folder, "rename", first.id, "Made <b>up</b>")
    cli("edit", folder, "redefine", "made <b>UP</b>", "It is invented.", "--question", "Is it?")
    now = category(folder, first.id)
    assert (now.name, now.definition) == ("Made <b>up</b>", "It is invented.")
    assert (now.annotator_question, now.named_by) == ("Is it?", "person")
    assert labels_in(folder).equals(before)
    page = (folder / "report.html").read_text("utf-8")
    assert "Made &lt;b&gt;up" in page
    assert "Made <b>up" not in page


def test_a_merged_id_points_to_its_successor_through_later_merges(folder, example):
    one, two, three = largest(folder, 3)
    cli("edit", folder, "merge", two.id, three.id)
    edited = misstep.edit(folder).merge(one.id, two.id, name="Everything")
    assert category(folder, one.id).count == one.count + two.count + three.count
    assert edited.change.rows_moved == two.count + three.count
    successors = {retired.category.id: retired.successor for retired in whole(folder).retired}
    assert successors == {two.id: one.id, three.id: one.id}
    assert labels_in(folder).filter(taxonomy_version=3).height == two.count + three.count
    with pytest.raises(MisstepError, match=f"rows went to '{one.id}'"):
        misstep.edit(folder).rename(three.id, "Back")
    assert again(folder, example)[OURS].equals(labels_in(folder)[OURS].head(len(example)))


@pytest.mark.parametrize("chosen", [True, False])
def test_split_divides_the_rows_by_pattern_or_by_clustering(coarse, example, chosen):
    folder, old = coarse, divisible(coarse)
    leaving = [old.sub_flags[-1].id] * chosen
    cli("edit", folder, "split", old.id, *leaving, "--name", "Narrow case")
    rest, new = category(folder, old.id), category(folder, "narrow_case")
    assert rest.count + new.count == old.count
    assert min(rest.count, new.count) > 0
    assert not chosen or [pattern.id for pattern in new.sub_flags] == leaving
    assert not set(rest.examples) & set(new.examples)
    own = labels_in(folder).filter(category=new.id)
    assert own["intended_kind"].value_counts()["count"].max() > 0.7 * new.count
    later = again(folder, example).filter(category=new.id)
    assert len(set(later["id"]) ^ set(own["id"])) <= (0 if chosen else 0.25 * new.count)


def test_move_takes_the_rows_along_even_if_the_input_named_their_family(tmp_path):
    grounding = pl.col("kind").is_in(["contradiction", "confusion"])
    track = pl.when(grounding).then(pl.lit("grounding")).otherwise(pl.lit("inference"))
    rows = kinds().with_columns(track=track).gather_every(2)
    found = misstep.discover(rows, tmp_path).taxonomy
    moved = found.family("grounding").categories[0]
    cli("edit", tmp_path, "move", moved.id, "Inference")
    assert whole(tmp_path).family_of(moved.id) == "inference"
    later = again(tmp_path, rows).filter(category=moved.id)
    assert later["family"].to_list() == ["inference"] * moved.count

    # Its halves too take only the rows of the track that it was found in.
    halves = misstep.edit(tmp_path).split(moved.id).change.categories
    labels = misstep.label(rows, tmp_path).labels.filter(pl.col("category").is_in(halves))
    assert set(labels["category"]) == set(halves)
    assert set(labels.select("track", "family").rows()) == {("grounding", "inference")}


def test_a_category_added_from_examples_takes_rows_like_them(folder, tmp_path):
    texts = misreadings()
    misstep.edit(folder).add("Misread view", texts[:10], definition="Misreads a claim.")
    misstep.ingest(pl.DataFrame({"explanation": texts[:22]}), folder)
    later = labels_in(folder)["category"].tail(22) == "misread_view"
    assert later[:10].all()
    assert later[10:].sum() >= 6
    assert category(folder, "misread_view").count - later.sum() <= 15

    own = labels_in(folder).filter(category=largest(folder, 1)[0].id).head(3)
    own.select("explanation").write_csv(tmp_path / "examples.csv")
    cli("edit", folder, "add", "Mine", tmp_path / "examples.csv", "--family", "inference")
    assert set(own["explanation"]) <= set(labels_in(folder).filter(category="mine")["explanation"])
    assert whole(folder).family_of("mine") == "inference"


def test_undo_takes_back_each_edit_in_turn_and_keeps_later_batches(folder, example):
    start, labels, editor = whole(folder), labels_in(folder), misstep.edit(folder)
    editor.split(start.categories[0].id, name="Part")
    editor.merge(*(c.id for c in largest(folder, 2)))
    editor.add("Misread view", misreadings()[:5])
    editor.rename("part", "Piece")
    again(folder, example)
    assert [editor.undo().change.undoes for _ in range(4)] == [5, 4, 3, 2]
    end = whole(folder)
    assert [(c.id, c.name, c.count) for c in end.categories] == [
        (c.id, c.name, 2 * c.count) for c in start.categories
    ]
    assert labels_in(folder)[OURS].equals(pl.concat([labels[OURS]] * 2))
    with pytest.raises(MisstepError, match="no change to undo"):
        editor.undo()
    assert editor.split(start.categories[0].id, name="Part").change.categories[1] == "part_2"


def test_the_history_keeps_the_labels_first_given_and_diff_compares_them(folder):
    (one, two), first = largest(folder, 2), labels_in(folder)
    misstep.edit(folder).merge(one.id, two.id, name="Both")
    batch = misstep.ingest(kinds().head(3), folder).batch
    assert misstep.load(folder, 1).labels.equals(first)
    found = json.loads(cli("diff", folder, "--json"))
    assert (found["old_version"], found["new_version"], found["added"]) == (1, 2, [])
    assert [(entry["id"], entry["successor"]) for entry in found["removed"]] == [(two.id, one.id)]
    renamed, *reworded = found["changed"]
    assert renamed == {"id": one.id, "field": "name", "old": one.name, "new": "Both"}
    assert [entry["field"] for entry in reworded] == ["definition", "annotator_question"]
    assert found["moves"] == [{"old": two.id, "new": one.id, "rows": two.count}]
    assert (found["rows_compared"], found["batches_added"]) == (len(first), [batch])
    assert f"+ {two.id}" in cli("diff", folder, 2, 1)
    assert f"into {'Both'!r}" in cli("history", folder)
    with pytest.raises(MisstepError, match=r"no version 7\. The latest is 2"):
        misstep.diff(folder, 7)


def test_an_llm_renames_all_but_what_people_wrote(folder):
    named, defined = largest(folder, 2)
    misstep.edit(folder).rename(named.id, "Mine")
    before = misstep.edit(folder).redefine(defined.id, "My words.").taxonomy
    with llm_server(namer_script()) as server:
        cli("edit", folder, "rename", "--llm", server.spec())
    after = whole(folder)
    assert [c.id for c in after.categories] == [c.id for c in before.categories]
    assert [len(f.categories) for f in after.families] == [
        len(f.categories) for f in before.families
    ]
    assert after.categories[0].name == "Mine"
    assert all(c.name.startswith("Slip ") for c in after.categories[1:])
    assert [c.definition for c in after.categories[1:3]] == ["My words.", DEFINITION]
    evidence = " ".join(
        " ".join(pl.read_parquet(folder / "labels.parquet")["evidence"].drop_nulls()).split()
    )
    for facts in asked(server, NAMING):
        assert all(text.rstrip("…") in evidence for text in facts["explanations"])


def test_a_refused_edit_changes_nothing(coarse, tmp_path):
    folder = coarse
    (one, two), editor = largest(folder, 2), misstep.edit(folder)
    many, content = divisible(folder), (folder / "taxonomy.json").read_bytes()
    with llm_server([Status(401)]) as server:
        for attempt, message in (
            (lambda: editor.rename("nothing", "A"), f"The ids are: {one.id}"),
            (lambda: editor.rename(one.id, " "), "empty"),
            (lambda: editor.rename(one.id, "\x1b[2J"), "cannot be shown"),
            (lambda: editor.rename(one.id, two.name.upper()), "already named"),
            (lambda: editor.rename_all(), "Name an LLM"),
            (lambda: editor.rename_all(server.spec()), "did not name"),
            (lambda: editor.redefine(one.id), "Give a definition"),
            (lambda: editor.merge(one.id, one.id), "two or more"),
            (lambda: editor.split(many.id, "nothing"), "has no pattern"),
            (lambda: editor.move(one.id, "logic"), "inference or grounding"),
            (lambda: editor.move(one.id, whole(folder).family_of(one.id)), "already"),
            (lambda: editor.add("New", ["Same.", "Same.", "Other."]), "at least 3"),
            (lambda: editor.approve(), "No category waits"),
            (lambda: misstep.edit(tmp_path / "typo").undo(), "Cannot read"),
        ):
            with pytest.raises(MisstepError, match=message):
                attempt()
    assert (folder / "taxonomy.json").read_bytes() == content
    assert not (tmp_path / "typo").exists()
