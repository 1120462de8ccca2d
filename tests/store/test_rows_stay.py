"""Nothing stored is deleted unless the user names it, and `undo` takes a replacement back."""

import datetime
import json
import shutil

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from living import cli, copied, kinds, labels_in, whole

import misstep
from misstep import MisstepError
from misstep.corpus import read_corpus
from misstep.store.batches import keep_delivery
from misstep.store.repeats import find_repeats


@pytest.fixture
def folder(example_folder, tmp_path):
    return copied(example_folder, tmp_path)


@pytest.fixture(params=["with a copy of the latest state", "from before that copy"])
def two_batches(folder, request):
    """The folder, and its taxonomy.json from before the second batch."""
    older = (folder / "taxonomy.json").read_bytes()
    misstep.ingest(numbered(0, 10), folder)
    if request.param == "from before that copy":
        (folder / "store" / "latest.json").unlink()
    return folder, older


def numbered(start, stop):
    return kinds().sample(fraction=1, shuffle=True, seed=0).with_row_index("id", 1000)[start:stop]


def contents(folder):
    return {p: p.read_bytes() for p in folder.rglob("*") if p.is_file() and p.name != ".lock"}


def test_a_rolling_export_counts_each_row_once(folder, tmp_path):
    numbered(0, 70).write_csv(tmp_path / "monday.csv")
    numbered(20, 90).write_ndjson(tmp_path / "tuesday.jsonl")
    misstep.ingest(tmp_path / "monday.csv", folder)
    second = misstep.ingest(tmp_path / "tuesday.jsonl", folder)
    assert (second.rows, whole(folder).rows) == (20, 390)
    assert second.notes[0].startswith("50 row(s) are stored already")
    assert labels_in(folder)["explanation"].tail(90).equals(numbered(0, 90)["explanation"])
    for again in (tmp_path / "tuesday.jsonl", numbered(60, 80)):
        assert misstep.ingest(again, folder).status == "duplicate"


def test_rows_that_may_be_repeats_or_corrections_are_kept_with_a_note(folder):
    misstep.ingest(numbered(0, 70).drop("id"), folder)
    second = misstep.ingest(numbered(20, 90).drop("id"), folder)
    assert (second.rows, second.notes[0][:24]) == (70, "50 row(s) may be repeats")

    misstep.ingest(rows := numbered(100, 110), folder)
    rows[3, "explanation"] = "On second thoughts, the sum is wrong."
    corrected = misstep.ingest(rows, folder)
    assert (corrected.rows, corrected.notes[1][:23]) == (1, "1 row(s) may be repeats")

    together = misstep.ingest([numbered(120, 130), numbered(125, 135)], folder)
    assert (together.rows, len(together.notes)) == (15, 1)


def test_the_same_ids_and_words_about_another_model_are_no_repeats(folder):
    for model in ("a", "b"):
        assert misstep.ingest(numbered(0, 9).with_columns(model=pl.lit(model)), folder).rows == 9


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.integers(1, 15), min_size=1, max_size=5), st.booleans())
def test_windows_over_one_log_add_up_to_it(tmp_path_factory, strides, ids_restart):
    """Two rows in three are blank. Files that each number other rows from 0 share no row."""
    home, batches, windows, start = tmp_path_factory.mktemp("log"), [], [], 0
    for stride in (0, *strides):
        start += stride
        file, first = (len(batches), 0) if ids_restart else (0, start)
        texts = [None if n % 3 else f"Fault {n} in {file}." for n in range(first, first + 20)]
        rows = pl.DataFrame({"explanation": texts}).with_row_index("id", first)
        windows.append(rows)
        new = ~find_repeats(home, batches, read_corpus(rows), []).certain
        corpus = read_corpus(rows.filter(new).cast({"explanation": pl.String}))
        batches.append(keep_delivery(home, corpus, datetime.date.min))
    assert sum(batch.rows for batch in batches) == (
        20 * len(batches) if ids_restart else start + 20
    )
    assert len(read_corpus(windows).table) == sum(batch.rows for batch in batches)


def test_undo_takes_a_replacement_back(folder):
    old = misstep.ingest(numbered(0, 10), folder).batch
    before = labels_in(folder)
    misstep.ingest(other := numbered(10, 13), folder, replaces=old)
    later = misstep.ingest(numbered(20, 24), folder).batch
    assert (whole(folder).rows, misstep.diff(folder).batches_removed) == (307, [old])
    assert misstep.load(folder, 1).labels.equals(before)

    assert "Undid version 2: Replaced batch" in cli("edit", folder, "undo")
    taxonomy = whole(folder)
    assert ([b.id for b in taxonomy.batches[1:]], taxonomy.replaced) == ([old, later], {})
    assert labels_in(folder).head(310).equals(before)
    assert misstep.ingest(other, folder).rows == 3  # it was meant as a batch of its own


def test_a_batch_takes_back_its_repeats_once_their_holder_is_replaced(folder):
    first, second = (misstep.ingest(numbered(n, n + 10), folder).batch for n in (0, 5))
    misstep.ingest(numbered(0, 3), folder, replaces=first)
    assert misstep.ingest(numbered(5, 15), folder, replaces=second).rows == 10
    assert misstep.ingest(numbered(5, 15), folder, replaces=second).status == "duplicate"


def test_a_batch_can_be_read_again_with_the_right_column(folder):
    rows = numbered(0, 12).select(why="explanation", comment=pl.lit("N/A"))
    right = misstep.Columns(explanation="why")
    misstep.ingest(rows, folder)
    assert misstep.ingest(rows, folder, columns=right).status == "added"
    assert (whole(folder).rows, whole(folder).replaced) == (312, {})
    assert labels_in(folder)["category"].tail(12).count() >= 6
    assert misstep.ingest(rows.reverse(), folder, columns=right).status == "duplicate"

    misstep.edit(folder).undo()
    assert whole(folder).made.settings.columns == misstep.Columns()
    assert set(labels_in(folder)["unassigned_reason"].tail(12)) == {"placeholder"}


def test_a_folder_whose_taxonomy_was_renamed_is_refused(two_batches, example):
    folder, _ = two_batches
    (folder / "taxonomy.json").rename(folder / "mine.json")
    before = contents(folder)
    for job in (
        lambda: misstep.ingest(example, folder),
        lambda: misstep.discover(example, folder),
        lambda: misstep.report(folder),
    ):
        with pytest.raises(MisstepError, match=r"no taxonomy\.json.*To recover"):
            job()
    assert contents(folder) == before


def test_an_older_taxonomy_is_not_built_on(two_batches):
    folder, older = two_batches
    (folder / "taxonomy.json").write_bytes(older)
    before = contents(folder)
    for job in (
        lambda: misstep.report(folder),
        lambda: misstep.ingest(numbered(10, 20), folder),
        lambda: misstep.refit(folder),
    ):
        with pytest.raises(MisstepError, match=r"older than its store.*To recover"):
            job()
    assert contents(folder) == before


def test_the_stores_copy_recovers_a_deleted_taxonomy(folder):
    (folder / "taxonomy.json").unlink()
    with pytest.raises(MisstepError, match=r"copy \S+latest\.json to \S+taxonomy\.json"):
        misstep.load(folder)
    shutil.copy(folder / "store" / "latest.json", folder / "taxonomy.json")
    assert misstep.ingest(numbered(0, 10), folder).taxonomy.rows == 310


@pytest.mark.parametrize("edit", ["id", "family", "name"])
def test_only_wording_may_be_edited_by_hand(two_batches, edit):
    folder, _ = two_batches
    content = json.loads((folder / "taxonomy.json").read_bytes())
    own, other = (family["categories"] for family in content["families"])
    if edit == "family":
        other.append(own.pop(0))
    else:
        own[0][edit] = "mine"
    (folder / "taxonomy.json").write_text(json.dumps(content))
    if edit == "name":
        misstep.ingest(numbered(10, 20), folder)
        assert "mine" in [category.name for category in whole(folder).categories]
        return
    for job in (misstep.report, misstep.export, lambda f: misstep.ingest(numbered(10, 20), f)):
        with pytest.raises(MisstepError, match=r"changed by hand.*To recover"):
            job(folder)


def test_undo_takes_an_overwrite_back(two_batches, example):
    folder, _ = two_batches
    misstep.edit(folder).rename(whole(folder).categories[0].id, "Mine")
    before = labels_in(folder)
    misstep.export(folder)
    (folder / "export" / "notes.txt").touch()
    result = misstep.discover(example.tail(60), folder, overwrite=True)
    assert "undo` brings them back" in result.notes[-1]
    assert (whole(folder).rows, whole(folder).version) == (60, 1)
    assert [path.name for path in (folder / "export").iterdir()] == ["notes.txt"]
    misstep.ingest(numbered(10, 15), folder)

    misstep.edit(folder).undo()
    assert [change.action for change in whole(folder).history] == ["discover", "rename", "undo"]
    assert (whole(folder).rows, labels_in(folder).head(310).equals(before)) == (315, True)
    assert misstep.edit(folder).undo().change.undoes == 2


def test_the_store_keeps_one_pool(folder):
    pools = [misstep.ingest(numbered(n, n + 40), folder).taxonomy.pool for n in (0, 40)]
    assert [(folder / "store" / pool).exists() for pool in pools] == [False, True]


def test_an_export_never_mixes_versions(folder):
    misstep.export(folder, formats="jsonl")
    misstep.ingest(numbered(0, 10), folder)
    assert misstep.export(folder, formats="csv") == [folder / "export" / "labels.csv"]
    assert len((folder / "export" / "labels.jsonl").read_bytes().splitlines()) == 310


@pytest.mark.parametrize("asked", [{"encoder": "multilingual"}, {"seed": 1}, {"categories": 5}])
def test_settings_that_only_a_refit_can_change_are_refused(folder, asked):
    ((name, value),) = asked.items()
    with pytest.raises(MisstepError, match=f"misstep refit DIR --{name} {value}"):
        misstep.ingest(numbered(0, 5), folder, **asked)
    assert misstep.ingest(numbered(0, 5), folder, encoder="english", seed=0).status == "added"
