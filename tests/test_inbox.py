import datetime
import errno
import os
import shutil
import time
from unittest.mock import patch

import pytest
from judging import grace, judge, save
from llm_server import llm_server

import misstep
from misstep.jobs.inbox import InboxOptions, Rejected, Unsettled, take_inbox
from misstep.jobs.runner import DIRECT, Runner
from misstep.store.folder import open_taxonomy


@pytest.fixture
def inbox(tmp_path):
    (tmp_path / "inbox").mkdir()
    return tmp_path / "inbox"


@pytest.fixture
def folder(example_folder, tmp_path):
    return shutil.copytree(example_folder, tmp_path / "taxonomy")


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
    assert take(inbox, folder, settle_seconds=3600) == {"a.jsonl": Unsettled()}

    class Appending(Runner):
        def run(self, stage, *args, **kwargs):
            outcome = stage(*args, **kwargs)
            example[:6].write_ndjson(path)
            return outcome

    assert take(inbox, folder, Appending()) == {"a.jsonl": Unsettled()}
    os.utime(path, (0, time.time() - 7200))
    assert take(inbox, folder, settle_seconds=3600)["a.jsonl"].rows == 6


def test_a_grown_file_replaces_its_batch_and_a_reused_name_does_not(inbox, folder, example):
    for rows, expected in ((example[:4], [4]), (example[:9], [9]), (example[20:25], [9, 5])):
        rows.write_ndjson(inbox / "latest.jsonl")
        take(inbox, folder)
        assert sizes(folder) == expected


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
    assert (sizes(folder), len(server.requests)) == ([3], 2)
