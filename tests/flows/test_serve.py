import json
import os
import re
import shutil
import signal
import sys
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

import polars as pl
import psutil
import pytest
from prefect_server import PATIENCE, eventually, of_run, read, runs_on

import misstep
from misstep.curation.ingested import Ingested
from misstep.flows import InboxOptions, inbox_flow, ingest_flow
from misstep.flows.inbox.files import read_ledger
from misstep.flows.publishing import name_for, publish_batch
from misstep.flows.server import own_server
from misstep.store.folder import commit, open_taxonomy

UI = r"UI: (http://127\.0\.0\.1:\d+)"


@pytest.fixture
def folder(example_folder, tmp_path):
    return shutil.copytree(example_folder, tmp_path / "My Taxonomy")


def events(url, folder, name):
    wanted = {
        "event": {"name": [f"misstep.{name}"]},
        "resource": {"id": [f"misstep.taxonomy.{name_for(folder)}"]},
    }
    return [event["payload"] for event in read(url, "events", filter=wanted)]


@contextmanager
def serving(inbox, folder, tmp_path, **environment):
    every_few_seconds = "* * * * * */3"
    arguments = ["serve", inbox, "--into", folder, "--cron", every_few_seconds]
    own = {"PREFECT_HOME": str(tmp_path / "home"), "PREFECT_RUNNER_POLL_FREQUENCY": "1"}
    # With the default retries the runner takes minutes to give up. With none, a moment's lock on
    # the server's database would count as an outage.
    own["PREFECT_CLIENT_MAX_RETRIES"] = "2"
    # A command that an earlier test ran in this process has silenced Prefect's console.
    inherited = {name: value for name, value in os.environ.items() if "CONSOLE_LEVEL" not in name}
    with (
        (tmp_path / "log").open("w") as log,
        psutil.Popen(
            [sys.executable, "-m", "misstep", *arguments, "--settle-seconds", "0"],
            env=inherited | own | environment,
            stdout=log,
            stderr=log,
        ) as process,
    ):
        try:
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                for started in (*process.children(recursive=True), process):
                    started.kill()


def ready(url):
    eventually(lambda: [d for d in read(url, "deployments") if d["status"] == "READY"])


def said(process, tmp_path, pattern, times=1):
    """The match, once `serve` has printed it that many times. It must not die first."""

    def found():
        log = (tmp_path / "log").read_text("utf-8")
        assert process.poll() is None, log
        return re.findall(pattern, log)[times - 1 :]

    return eventually(found)[0]


def test_a_schedule_fires_on_a_server_of_its_own_which_is_restarted(folder, example, tmp_path):
    (inbox := tmp_path / "inbox").mkdir()
    with serving(inbox, folder, tmp_path) as process:
        ready(url := said(process, tmp_path, UI) + "/api")
        next(p for p in process.children() if "server_process" in str(p.cmdline())).kill()
        assert said(process, tmp_path, UI, times=2) + "/api" == url
        (tmp_path / "bad.jsonl").write_text("[")
        example[:20].drop("id").write_ndjson(tmp_path / "good.jsonl")
        for name in ("bad.jsonl", "good.jsonl"):
            (tmp_path / name).rename(inbox / name)
        eventually(lambda: len(read_ledger(folder)) == 2)
        done = {"state": {"type": {"any_": ["COMPLETED"]}}}
        run, *_ = eventually(lambda: read(url, "flow_runs", flow_runs=done))
        assert run["auto_scheduled"]
        assert [batch.rows for batch in open_taxonomy(folder).batches[1:]] == [20]
        assert eventually(lambda: events(url, folder, "file.rejected"))[0]["file"] == "bad.jsonl"
        kinds = {artifact["key"].rpartition("-")[2] for artifact in read(url, "artifacts")}
        assert kinds == {"distribution", "drift", "rejected"}
        started = process.children(recursive=True)
        process.send_signal(signal.SIGTERM)
        assert process.wait(PATIENCE) == 0
        assert eventually(lambda: not any(map(alive, started)))
    assert sorted(path.name for path in inbox.iterdir()) == ["bad.jsonl", "good.jsonl"]


def test_serve_outlasts_an_outage_of_the_server(folder, example, tmp_path, monkeypatch):
    (inbox := tmp_path / "inbox").mkdir()
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "home"))
    with ExitStack() as stack:
        with own_server() as address:
            url = f"{address}/api"
            process = stack.enter_context(serving(inbox, folder, tmp_path, PREFECT_API_URL=url))
            ready(url)
        said(process, tmp_path, "The Prefect server does not answer")
        example[:20].drop("id").write_ndjson(inbox / "meanwhile.jsonl")
        with own_server(int(address.rpartition(":")[2])):
            said(process, tmp_path, r"meanwhile\.jsonl: batch \w+ \(20 rows\) was added")
            process.send_signal(signal.SIGTERM)
            assert process.wait(PATIENCE) == 0
            assert [deployment["paused"] for deployment in read(url, "deployments")] == [True]
    assert [batch.rows for batch in open_taxonomy(folder).batches[1:]] == [20]


def test_settings_that_the_taxonomy_was_not_found_with_are_refused(folder, tmp_path):
    with pytest.raises(misstep.MisstepError, match="refit DIR --encoder multilingual"):
        misstep.serve(tmp_path, folder, "0 * * * *", encoder="multilingual")


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_drift_is_an_event_and_an_artifact(
    prefect_client, prefect_url, folder, example_result, tmp_path
):
    risen = example_result.taxonomy.categories[0]
    rows = example_result.labels.filter(category=risen.id).select("explanation", "dataset")
    pl.concat([rows] * 3).write_ndjson(tmp_path / "skewed.jsonl")
    result = ingest_flow(tmp_path / "skewed.jsonl", folder)
    (event,) = eventually(lambda: events(prefect_url, folder, "drift.detected"))
    assert event["batch"] == result.batch
    assert [c["category"] for c in event["changes"] if c["change"] == "rose"] == [risen.id]
    (run,) = runs_on(prefect_url, folder)
    artifacts = {a["key"].rpartition("-")[2]: a for a in of_run(prefect_url, "artifacts", run)}
    assert f"{risen.name} rose" in artifacts["drift"]["description"]
    counts = {
        row["category"]: row["count"] for row in json.loads(artifacts["distribution"]["data"])
    }
    assert counts == {c.id: c.count for c in open_taxonomy(folder).categories}


@pytest.mark.filterwarnings("ignore:Artifact creation outside")
def test_new_categories_are_events(prefect_client, prefect_url, example_result, tmp_path):
    taxonomy = example_result.taxonomy
    added, proposed = taxonomy.categories[:2]
    publish_batch(Ingested("added", tmp_path, "b", 9, taxonomy, (), None, (added,), (proposed,)))
    for name, category in (("category.added", added), ("category.proposed", proposed)):
        (event,) = eventually(lambda name=name: events(prefect_url, tmp_path, name))
        assert (event["id"], event["name"]) == (category.id, category.name)


def test_no_texts_hides_quoted_names_from_the_server(
    prefect_client, prefect_url, folder, example_result, tmp_path
):
    taxonomy = open_taxonomy(folder)
    risen = taxonomy.categories[0]
    risen.reword(True, id=risen.id, name="Zorblat quenched")
    risen.named_by = "phrases"
    taxonomy.made.settings.report.texts = False
    commit(folder, taxonomy)
    rows = example_result.labels.filter(category=risen.id).select("explanation", "dataset")
    pl.concat([rows] * 3).write_ndjson(tmp_path / "skewed.jsonl")
    result = ingest_flow(tmp_path / "skewed.jsonl", folder)
    with pytest.warns(FutureWarning, match="Artifact creation outside"):
        publish_batch(replace(result, new_categories=(risen,), drift=None))

    (drift,) = eventually(lambda: events(prefect_url, folder, "drift.detected"))
    (added,) = eventually(lambda: events(prefect_url, folder, "category.added"))
    artifacts = [a for a in read(prefect_url, "artifacts") if name_for(folder) in str(a["key"])]
    assert len(artifacts) == 3
    assert not re.search(rf"Zorblat|\b{risen.id}\b", json.dumps([drift, added, artifacts]))
    assert added["id"] == f"category_{risen.colour + 1}"
    assert [c["category"] for c in drift["changes"] if c["change"] == "rose"] == [added["id"]]


def test_a_damaged_folder_fails_the_run_and_blames_no_file(
    prefect_client, folder, example, tmp_path
):
    (inbox := tmp_path / "inbox").mkdir()
    example[:5].drop("id").write_ndjson(inbox / "a.jsonl")
    (folder / "store" / open_taxonomy(folder).labeller.view).unlink()
    with pytest.raises(misstep.MisstepError, match=r"next run: a\.jsonl .*missing or damaged"):
        inbox_flow(inbox, folder, InboxOptions(settle_seconds=0))
    assert read_ledger(folder) == []


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"cron": "hourly"}, "not a cron expression"),
        ({"timezone": "Mars"}, "not a time zone"),
        ({"inbox": "absent"}, "Cannot read the inbox"),
        ({"into": "."}, "another --into"),
        ({"categories": 0}, "--categories"),
        ({"port": 70_000}, "Port 70000"),
        ({"judges": "openai:m@http://127.0.0.1/v1?key=made-up"}, "no password or query"),
        ({"judges": "openai:m", "sheet": "One"}, "With --judge"),
    ],
)
def test_bad_options_are_refused_before_anything_starts(given, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(misstep.MisstepError, match=message):
        misstep.serve(**{"inbox": ".", "into": "out", "cron": "0 * * * *"} | given)
    assert not list(tmp_path.iterdir())
