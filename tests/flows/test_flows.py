import errno
import shutil
import socket
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread
from unittest.mock import patch

import pytest
from commands import run_process
from conftest import EXAMPLE
from prefect.flows import load_flow_from_entrypoint
from prefect.types.entrypoint import EntrypointType
from prefect_server import HOME, eventually, of_run, runs_on

import misstep
from misstep import flows
from misstep.flows.declaring import job_flow
from misstep.taxonomy.labelling import shards


def test_a_flow_shows_its_stages_and_gives_the_direct_result(
    prefect_client, prefect_url, example_result, tmp_path
):
    result = flows.discover_flow(EXAMPLE, tmp_path / "out")
    assert result.labels.equals(example_result.labels)
    assert result.taxonomy.families == example_result.taxonomy.families
    (run,) = runs_on(prefect_url, tmp_path)
    stages = {"read corpus", "embed shard", "find clusters", "label shard", "save discovery"}

    def completed():
        tasks = of_run(prefect_url, "task_runs", run)
        return {t["name"].rpartition("-")[0] for t in tasks if t["state_type"] == "COMPLETED"}

    assert eventually(lambda: completed() >= stages)
    assert not Path(HOME, "storage").exists()  # where Prefect would keep results


@pytest.mark.parametrize(
    ("name", "required", "option", "default"),
    [
        ("discover", ["source"], "seed", 0),
        ("label", ["source", "taxonomy"], "overwrite", False),
        ("ingest", ["source", "into"], "replaces", None),
        ("critique", ["traces", "llm", "out"], "concurrency", 4),
    ],
)
def test_a_flow_can_be_deployed_with_its_jobs_parameters(name, required, option, default):
    flow = getattr(flows, f"{name}_flow")
    deployment = flow.to_deployment("any", entrypoint_type=EntrypointType.MODULE_PATH)
    assert load_flow_from_entrypoint(deployment.entrypoint) is flow
    fields = flow.parameters.properties
    assert flow.parameters.required == required
    assert fields[option]["default"] == default
    assert "runner" not in fields
    assert all({"type", "anyOf"} & set(field) for field in fields.values())  # each has a JSON form


def test_a_failed_run_does_not_embed_again(prefect_client, example_result, tmp_path):
    out = tmp_path / "out"
    with patch("misstep.curation.result.publish", side_effect=KeyError("a bug")):
        assert flows.discover_flow(EXAMPLE, out, return_state=True).is_failed()
    assert sorted(path.suffix for path in (out / ".shards").iterdir()) == [".npy", ".parquet"]

    def spy(name):
        return patch.object(shards, name, autospec=True, side_effect=getattr(shards, name))

    with spy("embed_shard") as embed, spy("label_shard") as label:
        shutil.copytree(out / ".shards", tmp_path / "other" / ".shards")
        assert flows.discover_flow(EXAMPLE, out).labels.equals(example_result.labels)
        assert (embed.call_count, label.call_count) == (0, 0)
        assert not (out / ".shards").exists()
        # Other rows get nothing from those shards.
        example_result.labels["explanation"].tail(60).to_frame().write_csv(tmp_path / "few.csv")
        flows.discover_flow(tmp_path / "few.csv", tmp_path / "other")
        assert (embed.call_count, label.call_count) == (1, 1)


def caused_by(cause):
    error = misstep.MisstepError("Cannot write.")
    error.__cause__ = cause
    return error


@pytest.mark.parametrize(
    ("fault", "passes"),
    [
        (ConnectionResetError(), True),
        (caused_by(OSError(errno.ENOSPC, "full")), True),
        (caused_by(FileNotFoundError()), False),
        (misstep.MisstepError("No rows."), False),
        (KeyError("a bug"), False),
    ],
)
def test_only_passing_faults_are_retried(prefect_client, fault, passes):
    tries = []

    def stage():
        tries.append(fault)
        if len(tries) == 1:
            raise fault

    @job_flow
    def faulty_flow():
        flows.TaskRunner().run(stage)

    assert faulty_flow(return_state=True).is_completed() == passes
    assert len(tries) == 1 + passes


def test_bad_input_is_one_line_and_a_failed_run_on_a_profiles_server(prefect_url, tmp_path):
    profiles = tmp_path / "profiles.toml"
    profiles.write_text(f'active = "team"\n[profiles.team]\nPREFECT_API_URL = "{prefect_url}"\n')
    (bad := tmp_path / "bad.jsonl").write_text('{"colour": "red"}\n')
    code, _, errors = run_process(
        "--quiet", "discover", bad, "--out", tmp_path / "out", PREFECT_PROFILES_PATH=str(profiles)
    )
    (line,) = errors.splitlines()
    assert code == 1
    assert line.startswith(f"Error: {bad}: ")
    assert [run["state_type"] for run in runs_on(prefect_url, tmp_path)] == ["FAILED"]


def test_a_server_that_is_down_is_one_line(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/api"
        code, _, errors = run_process(
            "--quiet", "discover", EXAMPLE, "--out", tmp_path, PREFECT_API_URL=url
        )
    (line,) = errors.splitlines()
    assert code == 1
    assert line.startswith(f"Error: The Prefect server at {url} does not answer")


def test_a_server_that_refuses_the_key_is_one_line(tmp_path):
    class Guarded(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("content-length", 0)))
            self.send_response(200 if self.path.endswith("/health") else 401)
            self.end_headers()

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Guarded) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/api"
        code, _, errors = run_process(
            "--quiet", "discover", EXAMPLE, "--out", tmp_path, PREFECT_API_URL=url
        )
        server.shutdown()
    (line,) = errors.splitlines()
    assert code == 1
    assert "401" in line
    assert "check its key" in line


def test_our_server_has_a_ui_and_no_analytics(prefect_url):
    import httpx

    with httpx.Client(timeout=60, follow_redirects=True) as web:
        settings = web.get(f"{prefect_url}/admin/settings").json()["server"]
        page = web.get(prefect_url.removesuffix("api"), headers={"accept": "text/html"})
    assert settings["analytics_enabled"] is False
    assert settings["api"]["cors_allowed_origins"] == prefect_url.removesuffix("/api")
    assert "<html" in page.raise_for_status().text
