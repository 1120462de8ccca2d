"""Fixtures that many tests share. The encoder is the real one."""

import os
import shutil
from pathlib import Path

import polars as pl
import pytest
from living import copied
from pages import browser  # noqa: F401 (a fixture)
from prefect_server import prefect_client, prefect_url  # noqa: F401 (fixtures)

import misstep

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "examples" / "critiques.jsonl"

# No test may depend on the developer's GPU.
os.environ["MISSTEP_DEVICE"] = "cpu"


@pytest.fixture(scope="session")
def example():
    return pl.read_ndjson(EXAMPLE)


@pytest.fixture(scope="session")
def example_result(tmp_path_factory):
    return misstep.discover(EXAMPLE, tmp_path_factory.mktemp("example") / "taxonomy")


@pytest.fixture(scope="session")
def example_folder(example_result):
    """Copy it before changing it."""
    return example_result.folder


@pytest.fixture
def format1(tmp_path):
    """A copy of the folder that the first release wrote."""
    return Path(shutil.copytree(ROOT / "tests/fixtures/format1/taxonomy", tmp_path / "taxonomy"))


@pytest.fixture(scope="session")
def coarse_original(example, tmp_path_factory):
    """With too few categories for the example's nine kinds, the others become patterns."""
    return misstep.discover(example, tmp_path_factory.mktemp("coarse"), categories=4).folder


@pytest.fixture
def coarse(coarse_original, tmp_path):
    return copied(coarse_original, tmp_path)


@pytest.fixture(scope="session", autouse=True)
def _own_state(tmp_path_factory):
    """The LLMs that tests name are not recorded as the developer's."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))
