"""With the encoder cached, nothing is contacted. strace sees native code and child processes."""

import os
import re
import socket
import subprocess
import sys

import pytest
from conftest import EXAMPLE, ROOT
from huggingface_hub.constants import HF_HUB_CACHE

from misstep.embeddings.encoder import BASE_MODELS, choose_encoder

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="strace is for Linux")

SWITCHES = {
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
}
STRACE = ["strace", "-f", "--seccomp-bpf", "-qq", "-e", "trace=connect,sendto,sendmsg,sendmmsg"]
ADDRESS = re.compile(r'sin6?_port=htons\((\d+)\)[^"]*"([^"]+)"')


def watched(home, *arguments):
    """The addresses called, name servers too, where the environment turns nothing off."""
    environment = {
        "HOME": str(home),
        "PATH": os.environ["PATH"],
        "PYTHONPATH": str(ROOT),
        "HF_HUB_CACHE": HF_HUB_CACHE,
        "MISSTEP_DEVICE": "cpu",
    }
    trace = home / "trace"
    command = [*STRACE, "-o", trace, sys.executable, *arguments]
    done = subprocess.run(command, env=environment, cwd=home, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert [path for path in home.rglob("*") if re.search("device_?id|onnx", path.name)] == []
    return {(host, int(port)) for port, host in ADDRESS.findall(trace.read_text())}


@pytest.fixture(scope="module", autouse=True)
def _switched_off(tmp_path_factory):
    """Checked first, so that no later test can be what sends a report."""
    check = f"import misstep, os; assert {SWITCHES!r}.items() <= os.environ.items()"
    watched(tmp_path_factory.mktemp("home"), "-c", check)
    choose_encoder("english").embed(["Fills the cache."])


def test_the_watch_sees_native_code_in_a_child_process(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        child = ["bash", "-c", f"exec 3<>/dev/tcp/127.0.0.1/{port}"]
        code = f"import subprocess; subprocess.run({child}, check=True)"
        assert watched(tmp_path, "-c", code) == {("127.0.0.1", port)}


def test_the_command_contacts_nothing(tmp_path):
    assert watched(tmp_path, "-m", "misstep", "discover", EXAMPLE, "--out", "out") == set()
    assert (tmp_path / "out" / "report.html").is_file()


def test_a_cached_model_from_the_hub_contacts_nothing(tmp_path):
    model = BASE_MODELS["english"][0]
    choose_encoder(model).embed(["Fills the cache."])
    code = f"from misstep.embeddings.encoder import *; choose_encoder({model!r}).embed(['Wrong.'])"
    assert watched(tmp_path, "-c", code) == set()


def test_a_flow_contacts_only_its_own_server(tmp_path, example_folder):
    code = f"""
import misstep.flows
from misstep.flows.server import prefect_server

with prefect_server() as address:
    misstep.flows.label_flow({str(EXAMPLE)!r}, {str(example_folder)!r}, "out")
open("port", "w").write(address.rpartition(":")[2])
"""
    found = watched(tmp_path, "-c", code)
    assert found == {("127.0.0.1", int((tmp_path / "port").read_text()))}
