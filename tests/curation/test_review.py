"""`misstep review`'s server, over real HTTP on loopback."""

import base64
import json
import os
import re
import signal
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest
from living import copied, labels_in, whole

import misstep
from misstep.curation.changes import changing, next_version, save
from misstep.curation.review import session
from misstep.store.folder import open_taxonomy


class Client:
    """It asks as the page does."""

    def __init__(self, url):
        parts = urlsplit(url)
        self.origin, self.token = f"http://{parts.netloc}", parts.query.removeprefix("token=")
        self.html = self.ask("GET", "/").text
        self.state, self.rows = self.unpacked("state"), self.unpacked("rows")

    def unpacked(self, name):
        packed = re.search(f'id="packed-{name}"[^>]*>([^<]*)', self.html)[1]
        return json.loads(zlib.decompress(base64.b64decode(packed)))

    def ask(self, method, path, headers=None, json=None, **query):
        headers = {"Origin": self.origin} if headers is None else headers
        query = {"token": self.token} | query
        options = {"params": query, "headers": headers, "trust_env": False, "timeout": 300}
        return httpx.request(method, self.origin + path, json=json, **options)

    def body(self, verb, *arguments, **options):
        stamp = self.state["stamp"]
        return {"stamp": stamp, "verb": verb, "arguments": arguments, "options": options}

    def edit(self, verb, *arguments, **options):
        response = self.ask("POST", "/edit", json=self.body(verb, *arguments, **options))
        if response.is_success:
            self.state = response.json()["state"]
            self.rows |= response.json()["columns"]
        return response

    @property
    def ids(self):
        return [category["id"] for category in self.state["categories"]]

    @property
    def labels(self):
        return [id_ for _, id_ in sorted(zip(self.rows["row"], self.rows["category"], strict=True))]


@pytest.fixture
def folder(example_folder, tmp_path):
    return copied(example_folder, tmp_path)


@pytest.fixture
def running(folder, monkeypatch):
    monkeypatch.setattr(session, "IDLE_SECONDS", 3600)
    with misstep.review(folder, browser=False, wait=False) as running:
        yield running


@pytest.fixture
def client(running):
    return Client(running.url)


def test_only_its_own_page_with_the_token_is_answered(client, folder):
    own, rename = {"Origin": client.origin}, client.body("rename", client.ids[0], "Taken over")
    refused = [
        (own, {"token": ""}),
        (own, {"token": client.token[:-1] + "é"}),
        ({"Origin": "http://other.example"}, {}),
        ({"Origin": "http://127.0.0.1:1"}, {}),
        ({"Origin": "null"}, {}),
        ({"Host": "other.example", "Origin": "http://other.example"}, {}),
        ({"Host": "localhost.example", "Origin": "http://localhost.example"}, {}),
    ]
    for headers, query in refused:
        for path in ("/", "/sections", "/update", "/news", "/unknown"):
            assert client.ask("GET", path, headers, stamp="", **query).status_code == 403
        assert client.ask("POST", "/edit", headers, rename, **query).status_code == 403
    assert client.ask("POST", "/edit", {}, rename).status_code == 403
    assert open_taxonomy(folder).version == 1

    tunnelled = client.ask("GET", "/", {"Host": "localhost:9000"})
    assert tunnelled.status_code == 200
    assert tunnelled.headers["cache-control"] == "no-store"
    assert tunnelled.headers["content-security-policy"] == "frame-ancestors 'none'"
    assert "set-cookie" not in tunnelled.headers


def test_a_correction_is_stored_at_once_and_the_outputs_follow(client, running, folder):
    before, target = labels_in(folder), client.ids[1]
    row = client.labels.index(client.ids[0]) + 1
    update = client.edit("assign", [row], target).json()
    assert {"category", "checked"} <= set(update["columns"])
    assert not {"row", "explanation", "step", "id"} & set(update["columns"])
    assert client.labels[row - 1] == target
    assert client.labels == misstep.load(folder).labels["category"].to_list()
    assert labels_in(folder).equals(before)

    assert client.edit("rename", target, name="Ours").json()["columns"] == {}
    assert ">Ours</a>" in client.ask("GET", "/sections").json()["sections"]["html"]
    running.close()
    assert [change.action for change in whole(folder).history[1:]] == ["correct", "rename"]
    assert labels_in(folder)["category"].to_list() == client.labels
    assert ">Ours</a>" in (folder / "report.html").read_text("utf-8")


def test_the_next_writer_brings_deferred_outputs_up_to_date(client, folder):
    client.edit("merge", *client.ids[:2])
    with changing(folder):
        assert whole(folder).version == 2


def test_a_page_that_a_batch_has_outdated_is_refused_and_can_catch_up(client, folder, example):
    stamp = client.state["stamp"]
    assert client.ask("GET", "/news", stamp=stamp).json() is None
    misstep.ingest(["The sum of 17 and 26 is 43, and the step writes 53."], folder)
    assert f"{len(example) + 1} rows" in client.ask("GET", "/news", stamp=stamp).json()
    refused = client.edit("delete", client.ids[0])
    assert (refused.status_code, whole(folder).version) == (409, 1)
    update = client.ask("GET", "/update", stamp=stamp).json()
    client.state, client.rows = update["state"], client.rows | update["columns"]
    assert client.labels == labels_in(folder)["category"].to_list()
    assert client.edit("rename", client.ids[0], "Ours").is_success


def test_an_edit_that_waited_for_the_lock_does_not_undo_anothers_change(client, folder):
    client.edit("rename", client.ids[0], "Ours")
    with ThreadPoolExecutor() as pool, changing(folder) as before:
        waiting = pool.submit(client.edit, "undo")
        with pytest.raises(TimeoutError):
            waiting.result(timeout=0.5)
        theirs = before.model_copy(deep=True)
        save(folder, next_version(folder, before, theirs, "redefine", "Theirs.", []))
    assert (waiting.result().status_code, whole(folder).version) == (409, 3)
    assert "Theirs." in waiting.result().text


def test_advice_about_a_category_goes_once_it_is_acted_on(folder):
    with changing(folder) as taxonomy:
        first, second = taxonomy.categories[:2]
        advice = [f"Consider splitting {category.name!r}." for category in (first, second)]
        taxonomy.made.warnings = advice
        save(folder, taxonomy)
    editor = misstep.edit(folder)
    assert editor.rename(first.id, "Ours").taxonomy.made.warnings == advice[1:]
    assert editor.undo().taxonomy.made.warnings == advice


def test_a_bad_edit_gets_its_cause_and_changes_nothing(client, folder):
    first = client.ids[0]
    for edit, cause in [
        (("sample", "sheet.csv"), "no edit called 'sample'"),
        (("rename", "unknown", "Name"), "no category 'unknown'"),
        (("rename", first, " "), "name is empty"),
        (("rename", first), "Missing required argument"),
        (("rename", [1], "Name"), "valid string"),
        (("assign", [0], first), "no row with"),
        (("assign", [10**30], first), "less than"),
        (("undo",), "no change to undo"),
    ]:
        response = client.edit(*edit)
        assert response.is_client_error
        assert cause in response.text
    assert whole(folder).version == 1


def test_a_folder_with_no_taxonomy_and_a_busy_port_are_named(running, folder, tmp_path):
    with pytest.raises(misstep.MisstepError, match="Cannot read"):
        misstep.review(tmp_path / "nowhere", browser=False)
    with pytest.raises(misstep.MisstepError, match="Choose another --port"):
        misstep.review(folder, port=urlsplit(running.url).port, browser=False)


def test_the_command_keeps_the_token_from_the_browsers_command_line(folder, tmp_path):
    os.mkfifo(opened := tmp_path / "opened")
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$@" > "{opened}"\n')
    browser.chmod(0o700)
    command = [sys.executable, "-m", "misstep", "review", folder]
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    environment = os.environ | {"BROWSER": str(browser)}
    with subprocess.Popen(command, env=environment, text=True, **pipes) as process:
        try:
            process.stdout.readline()
            client = Client(url := process.stdout.readline().strip())
            redirect = Path(urlsplit(arguments := opened.read_text().strip()).path)
            assert client.token not in arguments
            assert url in redirect.read_text()
            assert redirect.parent.stat().st_mode & 0o077 == 0
            client.edit("merge", *client.ids[:2])
        finally:
            process.send_signal(signal.SIGTERM)
        assert client.token not in process.communicate()[1]
    assert (process.returncode, whole(folder).version, redirect.exists()) == (0, 2, False)
