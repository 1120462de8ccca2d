import os
import shutil
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import dask
import polars as pl
import pytest
from conftest import EXAMPLE
from distributed import Client, LocalCluster
from prefect.events.worker import EventsWorker
from prefect_server import PATIENCE, eventually, of_run, runs_on
from typer.testing import CliRunner

import misstep
from misstep.cli.app import app
from misstep.flows import discover_flow, ingest_flow, label_flow, on_dask
from misstep.flows.server import own_server, reporting_to
from misstep.taxonomy.labelling import shards


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": 0}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as local,
        Client(local, set_as_default=False, timeout=PATIENCE) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setattr(shards, "EMBED_SHARD", 150)
    monkeypatch.setattr(shards, "LABEL_SHARD", 60)


def shards_run(dask_worker):
    return dask_worker.state.executed_count


def test_discovery_on_a_cluster_gives_the_single_process_result(
    prefect_client, cluster, example_result, tmp_path
):
    before = sum(cluster.run(shards_run).values())
    result = on_dask(discover_flow, cluster.scheduler.address)(EXAMPLE, tmp_path)
    assert result.labels.equals(example_result.labels)
    assert sum(cluster.run(shards_run).values()) - before >= 2 + 5


def test_workers_report_each_run_to_its_own_server(
    prefect_client, cluster, example, example_folder, tmp_path
):
    folder = shutil.copytree(example_folder, tmp_path / "taxonomy")
    first, second = tmp_path / "first.jsonl", tmp_path / "second.jsonl"
    example[:100].drop("id").write_ndjson(first)
    example[100:200].drop("id").write_ndjson(second)
    flow = on_dask(ingest_flow, cluster.scheduler.address)
    assert flow(first, folder).taxonomy.rows == 400
    with own_server() as address, reporting_to(url := f"{address}/api"):
        assert flow(second, folder).taxonomy.rows == 500
        (run,) = runs_on(url, second)
        assert not any(cluster.run(lambda: len(EventsWorker._instances)).values())
        eventually(lambda: [t for t in of_run(url, "task_runs", run) if "label shard" in t["name"]])


def test_a_worker_killed_in_mid_run_changes_no_label(
    prefect_client, cluster, example_result, tmp_path
):
    pids, ended = cluster.run(os.getpid), Event()

    def kill_a_busy_worker():
        while not ended.wait(0.01):
            for worker in (worker for worker, tasks in cluster.processing().items() if tasks):
                os.kill(pids[worker], signal.SIGKILL)
                return worker
        raise AssertionError("No worker was ever busy.")

    arguments = ["label", EXAMPLE, "--taxonomy", example_result.folder, "--out", tmp_path]
    with ThreadPoolExecutor() as background:
        killed = background.submit(kill_a_busy_worker)
        done = CliRunner().invoke(app, [*map(str, arguments), "--dask", cluster.scheduler.address])
        ended.set()
    assert done.exit_code == 0, done.exception
    assert killed.result() not in cluster.nthreads()
    assert pl.read_parquet(tmp_path / "labels.parquet").equals(example_result.labels)


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(misstep.MisstepError, match=r"clone, run: pip install .* '\.\[dask\]'"):
        on_dask(label_flow, "unused")


def test_a_scheduler_that_is_down_is_named():
    with socket.socket() as closed, dask.config.set({"distributed.comm.timeouts.connect": "1s"}):
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(misstep.MisstepError, match=f"No Dask scheduler answers at {address}"):
            on_dask(label_flow, address)
