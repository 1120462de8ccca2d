"""The command, as a real process."""

import inspect
import signal
import subprocess
import sys

import polars as pl
import pytest
from commands import run_process, start
from conftest import EXAMPLE
from typer.main import get_command

import misstep
from misstep.cli.app import app


def test_discover_then_label(tmp_path, example_result):
    code, out, errors = run_process("discover", EXAMPLE, "--out", tmp_path / "found")
    assert code == 0
    assert "all-MiniLM-L6-v2 on " in errors
    assert "Warning" not in errors
    assert all(category.name in out for category in example_result.taxonomy.categories)
    assert str(tmp_path / "found" / "report.html") in out
    assert pl.read_parquet(tmp_path / "found/labels.parquet").equals(example_result.labels)

    arguments = ("--taxonomy", tmp_path / "found", "--out", tmp_path / "again")
    assert run_process("--quiet", "label", EXAMPLE, *arguments)[::2] == (0, "")
    assert pl.read_parquet(tmp_path / "again/labels.parquet").equals(example_result.labels)


@pytest.mark.parametrize(
    "code",
    ["import misstep", "from misstep.cli.app import app; app(['--help'], standalone_mode=False)"],
)
def test_starting_loads_nothing_heavy(code):
    heavy = "{'torch', 'umap', 'bertopic', 'prefect', 'polars', 'numpy'}"
    check = f"{code}; import sys; sys.exit(str({heavy} & set(sys.modules)))"
    done = subprocess.run([sys.executable, "-c", check], capture_output=True, text=True)
    assert done.stderr.strip() == "set()"


def test_each_failure_is_one_line_and_writes_nothing(tmp_path):
    (tmp_path / "file").touch()
    out = ("--out", tmp_path / "out")
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    for cause, arguments, environment in [
        ("absent.csv", (tmp_path / "absent.csv", *out), {}),
        ("Cannot write", (EXAMPLE, "--out", tmp_path / "file" / "out"), {}),
        ("--categories", (EXAMPLE, *out, "--categories", 0), {}),
        ("'why'", (EXAMPLE, *out, "--explanation-column", "why"), {}),
        ("huggingface.co", (EXAMPLE, *out), offline),
    ]:
        code, _, errors = run_process("--quiet", "discover", *arguments, **environment)
        assert (code, errors.count("\n")) == (1, 1), errors
        assert cause in errors
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["discover", "label", "ingest", "serve", "critique", "evaluate"])
def test_a_command_has_its_jobs_defaults(name):
    """The commands cannot read them from the jobs, which are slow to import."""
    job = inspect.signature(getattr(misstep, name)).parameters
    shared = [p for p in get_command(app).commands[name].params if p.name in job and not p.required]
    assert {p.name: p.default for p in shared} == {p.name: job[p.name].default for p in shared}


def test_piped_output_is_utf8_and_whole_under_a_legacy_code_page(tmp_path):
    name = "算术错误_" + "x" * 90
    rows = {"explanation": ["a", "b"], "category": [name, "y"], "mine": ["p", "q"]}
    pl.DataFrame(rows).write_ndjson(tmp_path / "rows.jsonl")
    arguments = (tmp_path / "rows.jsonl", "--gold-column", "mine", "--resamples", 0)
    code, out, _ = run_process("evaluate", *arguments, PYTHONIOENCODING="cp1252")
    assert (code, name in out) == (0, True)


def test_a_fault_of_the_system_is_one_line(tmp_path):
    code, _, errors = run_process("history", tmp_path / ("x" * 300))
    assert (code, errors.count("\n")) == (1, 1)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX signal")
def test_ctrl_c_is_one_line_and_writes_nothing(tmp_path):
    process = start("discover", EXAMPLE, "--out", tmp_path / "out")
    next(line for line in process.stderr if line.startswith("Embedding"))
    process.send_signal(signal.SIGINT)
    errors = process.communicate()[1]
    assert process.returncode == 130
    assert errors.splitlines()[-1].startswith("Interrupted")
    assert "Traceback" not in errors
    assert not (tmp_path / "out").exists()
