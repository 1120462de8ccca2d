import datetime
import errno
import os
import shutil
import time
from contextlib import closing
from unittest.mock import patch

import polars as pl
import pytest
from judging import grace, judge, save
from llm_server import llm_server

import misstep
from misstep.corpus import files
from misstep.flows.inbox.passes import InboxOptions, Rejected, StillWriting, take_inbox
from misstep.runner import DIRECT, Runner
from misstep.store.folder import open_taxonomy


@pytest.fixture
def inbox(tmp_path):
    (tmp_path / "inbox").mkdir()
    return tmp_path / "inbox"


@pytest.fixture
def folder(example_folder, tmp_path):
    return shutil.copytree(example_folder, tmp_path / "taxonomy")


@pytest.fixture
def example(example):
    """Under ids of their own, or the folder would have these rows already."""
    return example.with_columns(id="new-" + example["id"])


def take(inbox, folder, runner=DIRECT, **options):
    return dict(take_inbox(inbox, folder, InboxOptions(**{"settle_seconds": 0} | options), runner))


def sizes(folder):
    return [batch.rows for batch in open_taxonomy(folder).batches[1:]]


def test_each_file_is_dealt_with_once_and_left_as_it_is(inbox, folder, example):
    (inbox / "a.jsonl").write_text('{"explanation": "cut off')
    example[:9].write_ndjson(inbox / "b.jsonl")
    os.utime(inbox / "b.jsonl", (0, datetime.datetime(2024, 5, 6, 12).timestamp()))
    shutil.copy(inbox / "b.jsonl", inbox / "copy.jsonl")
    for name in ("slides.pdf", ".hidden.jsonl", "c.jsonl.part"):
        (inbox / name).write_text("x")
    before = {path: path.read_bytes() for path in inbox.iterdir()}

    outcomes = take(inbox, folder)
    kinds = {name: getattr(outcome, "status", type(outcome)) for name, outcome in outcomes.items()}
    assert kinds == {
        "a.jsonl": Rejected,
        "b.jsonl": "added",
        "copy.jsonl": "duplicate",
        "slides.pdf": Rejected,
    }
    assert "line 1" in outcomes["a.jsonl"].reason
    assert open_taxonomy(folder).batches[-1].date == datetime.date(2024, 5, 6)
    assert take(inbox, folder) == {}
    assert {path: path.read_bytes() for path in inbox.iterdir()} == before

    example[9:12].write_ndjson(inbox / "a.jsonl")
    assert take(inbox, folder)["a.jsonl"].status == "added"
    assert sizes(folder) == [9, 3]


def test_other_options_give_a_rejected_file_another_try(inbox, tmp_path, example):
    example[:3].select(why="explanation", how="step").write_csv(inbox / "a.csv")
    assert isinstance(take(inbox, tmp_path / "new")["a.csv"], Rejected)
    columns = misstep.Columns(explanation="why")
    assert take(inbox, tmp_path / "new", columns=columns)["a.csv"].status == "waiting"
    assert take(inbox, tmp_path / "new", columns=columns) == {}


def test_a_file_that_is_being_written_waits(inbox, folder, example):
    example[:4].write_ndjson(path := inbox / "a.jsonl")
    assert take(inbox, folder, settle_seconds=3600) == {"a.jsonl": StillWriting()}

    class Appending(Runner):
        def run(self, stage, *args, **kwargs):
            outcome = stage(*args, **kwargs)
            example[:6].write_ndjson(path)
            return outcome

    assert take(inbox, folder, Appending()) == {"a.jsonl": StillWriting()}
    os.utime(path, (0, time.time() - 7200))
    assert take(inbox, folder, settle_seconds=3600)["a.jsonl"].rows == 6


@pytest.mark.parametrize("dropped", [[], ["id"]])
def test_a_grown_file_and_a_reused_name_add_only_their_new_rows(inbox, folder, example, dropped):
    for rows in (example[:4], example[:9], example[:11], example[20:25]):
        rows.drop(dropped).write_ndjson(inbox / "latest.jsonl")
        take(inbox, folder)
    assert sizes(folder) == [4, 5, 2, 5]


@pytest.mark.parametrize("dropped", [[], ["id"]])
def test_each_days_file_of_one_name_is_kept(inbox, folder, example, dropped):
    for day in range(3):
        texts = [*example["explanation"][20 * day : 20 * day + 20], *[None] * 30]
        rows = pl.DataFrame({"explanation": texts, "faithful": [False] * 20 + [True] * 30})
        rows.with_row_index("id").drop(dropped).write_csv(inbox / "annotations.csv")
        take(inbox, folder)
    assert sizes(folder) == [50, 50, 50]


def test_a_rolling_export_loses_no_row_and_repeats_none(inbox, folder, example):
    for rows in (example[:70], example[20:90], example[30:90]):
        rows.write_csv(inbox / "export.csv")
        (outcome,) = take(inbox, folder).values()
    assert (outcome.status, sizes(folder)) == ("duplicate", [70, 20])
    assert take(inbox, folder) == {}


def test_a_new_file_with_the_last_ones_size_and_time_is_taken(inbox, folder):
    for text in ("The sum is wrong.", "The day is wrong."):
        (inbox / "a.csv").write_text(f"explanation\n{text}\n")
        os.utime(inbox / "a.csv", (0, 0))
        take(inbox, folder)
    assert sizes(folder) == [1, 1]


def test_other_columns_read_a_stored_file_again(inbox, folder, example):
    example[:5].select(comment="step", why="explanation").write_csv(inbox / "a.csv")
    example[5:8].write_csv(inbox / "b.csv")
    take(inbox, folder)
    columns = misstep.Columns(explanation="why")
    assert list(take(inbox, folder, columns=columns)) == ["a.csv"]
    assert sizes(folder) == [5, 3]
    assert (
        misstep.load(folder).rows.fields["explanation"].tail(8).equals(example["explanation"][:8])
    )
    assert take(inbox, folder, columns=columns) == take(inbox, folder) == {}


def test_a_batch_that_could_not_be_announced_comes_again(inbox, folder, example):
    example[:9].write_ndjson(inbox / "a.jsonl")
    with closing(take_inbox(inbox, folder, InboxOptions(settle_seconds=0))) as outcomes:
        _, first = next(outcomes)  # and the caller fails
    again = take(inbox, folder)["a.jsonl"]
    assert (again.status, again.batch, again.rows) == ("added", first.batch, 9)
    assert again.drift.categories.equals(first.drift.categories)
    assert (take(inbox, folder), sizes(folder)) == ({}, [9])


def test_a_file_is_parsed_once(inbox, folder, example):
    example[:4].write_ndjson(inbox / "a.jsonl")
    with patch.object(files, "read_json", wraps=files.read_json) as reading:
        take(inbox, folder)
    assert (reading.call_count, sizes(folder)) == (1, [4])


def test_a_file_of_raw_traces_is_parsed_once(inbox, folder):
    save(inbox / "traces.jsonl", [grace("a", "ok", "slip")])
    with llm_server(judge) as server, patch.object(files, "_read", wraps=files._read) as reading:
        take(inbox, folder, judges=[server.spec()])
    read = [call.args[0].name for call in reading.call_args_list]
    assert read == ["traces.jsonl", "critiques.jsonl"]


def test_a_refit_with_other_settings_does_not_stop_the_inbox(inbox, folder, example):
    example[:4].write_ndjson(inbox / "a.jsonl")
    assert "not found with --seed 7" in take(inbox, folder, seed=7)["a.jsonl"].notes[-1]
    assert sizes(folder) == [4]


def test_a_fault_that_is_not_the_files_leaves_it_for_the_next_pass(inbox, folder, example):
    example[:4].write_ndjson(inbox / "a.jsonl")
    example[4:9].write_ndjson(inbox / "b.jsonl")
    faults = [OSError(errno.ENOSPC, "full")]

    class FullOnce(Runner):
        def run(self, stage, *args, **kwargs):
            if stage.__name__ == "save" and faults:
                raise misstep.MisstepError("Cannot write.") from faults.pop()
            return stage(*args, **kwargs)

    outcomes = take(inbox, folder, FullOnce())
    assert (str(outcomes["a.jsonl"]), outcomes["b.jsonl"].status) == ("Cannot write.", "added")
    assert list(take(inbox, folder)) == ["a.jsonl"]
    assert sizes(folder) == [5, 4]


@pytest.mark.parametrize(("code", "is_final"), [(errno.EIO, False), (errno.EACCES, True)])
def test_a_file_that_the_disk_fails_to_give_is_not_blamed(inbox, folder, example, code, is_final):
    example[:4].write_ndjson(inbox / "a.jsonl")
    with patch("misstep.corpus.files.read_json", side_effect=OSError(code, os.strerror(code))):
        assert isinstance(take(inbox, folder)["a.jsonl"], Rejected) == is_final
    take(inbox, folder)
    assert sizes(folder) == ([] if is_final else [4])


def test_a_folder_with_someone_elses_labels_is_not_taken_over(inbox, tmp_path, example):
    example[:3].write_ndjson(inbox / "a.jsonl")
    (tmp_path / "labels.parquet").write_text("theirs")
    assert "belongs to no taxonomy" in str(take(inbox, tmp_path)["a.jsonl"])


def test_raw_traces_are_judged_once_and_then_ingested(inbox, folder):
    traces = [grace("a", "ok", "slip"), grace("b", "ok")]
    save(inbox / "traces.jsonl", traces[:1])
    save(inbox / "no_traces.jsonl", [{"colour": "red"}])
    with llm_server(judge) as server:
        outcomes = take(inbox, folder, judges=[server.spec()])
        assert "no reasoning" in outcomes["no_traces.jsonl"].reason
        assert sizes(folder) == [2]
        save(inbox / "traces.jsonl", traces)
        assert list(take(inbox, folder, judges=[server.spec()])) == ["traces.jsonl"]
    assert (sizes(folder), len(server.requests)) == ([2, 1], 2)
