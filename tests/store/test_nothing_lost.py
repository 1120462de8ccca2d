"""Real processes that are killed, run out of room, or work at the same time."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import polars as pl
import pytest
from living import copied, kinds, labels_in, whole

import misstep
from misstep import MisstepError
from misstep.store.files import replace_file
from misstep.store.folder import open_taxonomy, writing_to

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

# Takes a copy of the folder just before each rename or deletion in it, which is what a kill at
# that moment would leave, and is really killed before the last one that it is allowed.
WATCHED = """
import os, shutil, signal, sys
import misstep

folder, batch, moments, fatal = sys.argv[1:]
count = 0

def watch(event, arguments):
    global count
    if event in ("os.rename", "os.remove") and str(arguments[0]).startswith(folder):
        if os.path.exists(arguments[0]):
            count += 1
            shutil.copytree(folder, f"{moments}/{count:03}")
            if event == "os.rename" and str(arguments[1]) == os.path.join(folder, fatal):
                os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(watch)
misstep.ingest(batch, folder)
"""


@pytest.fixture
def folder(example_folder, tmp_path):
    return copied(example_folder, tmp_path)


def batch_file(tmp_path, start=0):
    path = tmp_path / f"batch{start}.csv"
    kinds().slice(start, 5).write_csv(path)
    return path


def command(*arguments, **options):
    line = [sys.executable, "-m", "misstep", *map(str, arguments)]
    return subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)


def watched_ingest(folder, batch, moments, fatal):
    line = [sys.executable, "-c", WATCHED, folder, batch, moments, fatal]
    return subprocess.run(line, check=False).returncode


def visible_files(folder):
    paths = (path for path in folder.rglob("*.*") if "store" not in path.relative_to(folder).parts)
    return {path: path.read_bytes() for path in paths}


def test_at_every_moment_the_folder_is_the_old_state_or_the_new(folder, tmp_path):
    old, batch = labels_in(folder), batch_file(tmp_path)
    assert watched_ingest(folder, batch, tmp_path / "moments", "never") == 0
    new, moments = labels_in(folder), sorted((tmp_path / "moments").iterdir())
    assert len(moments) > 10
    for moment in moments:
        for labels in (misstep.load(moment).labels, labels_in(moment)):
            assert labels.equals(old) or labels.equals(new)
    for moment in moments[::-4]:
        misstep.ingest(batch, moment)
        assert whole(moment) == whole(folder)
        assert sorted(p.name for p in moment.rglob("*")) == sorted(
            p.name for p in folder.rglob("*")
        )


def test_after_a_kill_just_before_the_commit_any_writer_mends_the_outputs(
    folder, example, tmp_path
):
    before, batch = whole(folder), batch_file(tmp_path)
    assert watched_ingest(folder, batch, tmp_path / "moments", "taxonomy.json") == -signal.SIGKILL
    assert open_taxonomy(folder) == before
    assert misstep.ingest(example, folder).status == "duplicate"
    assert whole(folder) == before
    assert misstep.ingest(batch, folder).status == "added"
    assert whole(folder).rows == before.rows + 5


@pytest.mark.parametrize("room", [2_000, 200_000])
def test_a_disk_with_no_room_leaves_the_old_state(folder, tmp_path, room):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    (one, two), before = whole(folder).categories[:2], visible_files(folder)
    process = command("edit", folder, "merge", one.id, two.id, preexec_fn=limit)
    errors = process.communicate()[1].decode()
    assert process.returncode == 1
    assert "Error: Cannot write in" in errors
    assert "Traceback" not in errors
    assert visible_files(folder) == before
    assert misstep.edit(folder).merge(one.id, two.id).change.version == whole(folder).version == 2


def test_every_job_refuses_a_place_that_cannot_be_written(folder, tmp_path):
    (tmp_path / "file").touch()
    place, before = tmp_path / "file" / "out", visible_files(folder)
    for job in (
        lambda: misstep.discover(kinds(), place),
        lambda: misstep.label(kinds(), folder, place),
        lambda: misstep.ingest(kinds(), place),
        lambda: misstep.export(folder, place),
        lambda: misstep.edit(folder).sample(place / "check.csv"),
        lambda: replace_file(place / "review.csv", b""),
    ):
        with pytest.raises(MisstepError, match=r"Cannot write in .*out: Not a directory\.$"):
            job()
    assert visible_files(folder) == before


def test_a_folder_that_cannot_be_looked_into_is_refused(folder, tmp_path):
    place = tmp_path / ("x" * 300)  # fails as a lack of permission does, but for root too
    for job in (
        lambda: misstep.load(place),
        lambda: misstep.edit(place).undo(),
        lambda: misstep.discover(kinds(), place),
        lambda: misstep.label(kinds(), folder, place),
        lambda: misstep.ingest(kinds(), place),
    ):
        with pytest.raises(MisstepError, match="name too long"):
            job()


def test_an_interrupt_while_the_page_is_drawn_leaves_no_labels(folder, tmp_path):
    interrupted = patch.object(misstep.Report, "html", side_effect=KeyboardInterrupt)
    with interrupted, pytest.raises(KeyboardInterrupt):
        misstep.label(kinds()[:3], folder, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_writers_queue_and_a_reader_never_sees_half_a_file(folder, tmp_path):
    before = whole(folder)
    with writing_to(folder):
        writers = [command("ingest", batch_file(tmp_path, n), "--into", folder) for n in (0, 0, 5)]
        assert all(writer.stderr.readline() == b"Reading\n" for writer in writers)
        writers.append(command("edit", folder, "rename", before.categories[0].id, "Renamed"))
        assert open_taxonomy(folder) == before
    seen = set()
    while any(writer.poll() is None for writer in writers):
        seen.add(json.loads((folder / "taxonomy.json").read_bytes())["rows"])
        assert len(pl.read_parquet((folder / "labels.parquet").read_bytes())) >= before.rows
    assert [(writer.communicate(), writer.returncode)[1] for writer in writers] == [0] * 4
    after = whole(folder)
    assert seen <= {before.rows, before.rows + 5, before.rows + 10}
    assert (after.rows, len(after.batches)) == (before.rows + 10, 3)
    assert "Renamed" in [category.name for category in after.categories]


def test_a_newer_format_is_refused_by_every_job(folder):
    path = folder / "taxonomy.json"
    path.write_text(content := json.dumps({"format_version": 3, "all": "changed"}))
    for job in (
        lambda: misstep.ingest(kinds(), folder),
        lambda: misstep.edit(folder).undo(),
        lambda: misstep.refit(folder),
        lambda: misstep.diff(folder),
    ):
        with pytest.raises(MisstepError, match=r"format_version 3.*Upgrade"):
            job()
    assert path.read_text() == content


def test_a_moved_folder_keeps_its_history(folder, tmp_path):
    before = whole(folder)
    misstep.edit(folder).merge(*(category.id for category in before.categories[:2]))
    moved = Path(shutil.move(folder, tmp_path / "else [where] *"))
    assert str(tmp_path) not in (moved / "taxonomy.json").read_text("utf-8")
    misstep.edit(moved).undo()
    assert whole(moved).families == before.families
