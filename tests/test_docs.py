"""The docs' examples run, and their links lead somewhere."""

import __future__

import json
import re
import shlex
import shutil
import subprocess
import tomllib
from contextlib import chdir
from importlib import import_module
from pathlib import Path
from unittest.mock import Mock, patch

import polars as pl
import probing
import pytest
from conftest import EXAMPLE, ROOT
from judging import grace, judge, save
from living import cli, copied
from llm_server import llm_server
from tool_logs import promptfoo_run

import misstep
from misstep.corpus import read_corpus

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# The last group is set if another block follows at once. That one does the same in another way.
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$(?=(\s*```)?)", re.S | re.M)
# What each page takes for granted as a taxonomy's folder.
FOLDERS = {
    "batches.md": ["runs/main"],
    "editing.md": ["runs/main"],
    "evaluate.md": ["taxonomy"],
    "export.md": ["out"],
    "report.md": ["DIR", "taxonomy"],
    "review.md": ["DIR"],
}
NOT_RUN = ("python3 -m venv ", ". .venv/bin/activate", "tests/run", "llama-server ")


def blocks(page, *languages):
    return [block for block in BLOCK.findall(page.read_text("utf-8")) if block[0] in languages]


def only_block(name, language):
    ((_, text, _),) = blocks(ROOT / "docs" / name, language)
    return text


@pytest.fixture(scope="module")
def folder(example_folder, example, tmp_path_factory):
    """The example's taxonomy, with a batch that has the columns which the pages name."""
    folder = copied(example_folder, tmp_path_factory.mktemp("docs"))
    rows = example[:20].with_columns(
        model=pl.Series(["model-a", "model-b"] * 10),
        dataset=pl.lit("news"),
        annotator=pl.Series(["a"] * 10 + ["b"] * 10),
        my_label="intended_kind",
    )
    misstep.ingest(rows, folder)
    return folder


@pytest.fixture
def server(example):
    def explain(request):
        if "Opinion" not in request.schema.get("$defs", {}):
            return probing.script(request)
        reply, number = judge(request), int(re.search(r"ferry (\d+)", request.prompt)[1])
        reply["step_2"]["explanation"] = example["explanation"][number]
        return reply

    with llm_server(explain) as server:
        yield server


@pytest.fixture
def dask_address(prefect_client):
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **options) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def work_pool(prefect_client):
    from prefect.client.schemas.actions import WorkPoolCreate

    prefect_client.create_work_pool(WorkPoolCreate(name="my-pool", type="process"))
    yield
    for deployment in prefect_client.read_deployments():
        if deployment.work_pool_name == "my-pool":
            prefect_client.delete_deployment(deployment.id)


@pytest.fixture
def _stand_ins(monkeypatch):
    """For what never returns, opens a browser or trains a model."""
    monkeypatch.setattr("plotly.graph_objects.Figure.show", Mock())
    monkeypatch.setattr("misstep.Review.open_browser", Mock())
    monkeypatch.setattr("misstep.Review.wait", misstep.Review.close)
    with patch("misstep.flows.serving.serve", autospec=True):
        yield


def run_line(line):
    words = shlex.split(line, comments=True)
    while words and re.match(r"[A-Z_]+=", words[0]):
        del words[0]
    match words:
        case ["misstep", "edit", _, "correct", sheet]:  # as the reader would, by now
            pl.read_excel(sheet).with_columns(is_right=pl.lit("yes")).write_excel(sheet)
            cli(*words[1:])
        case ["misstep", *arguments]:
            cli(*arguments)
        case ["dask", command, *arguments, "&"]:
            import_module(f"distributed.cli.dask_{command}").main.make_context(command, arguments)
        case ["pip", "install", *_]:
            project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
            assert set(re.findall(r"\[(\w+)\]", line)) <= set(project["optional-dependencies"])
            assert all((ROOT / name).is_file() for name in re.findall(r"-c (\S+)", line))
        case _ if not line.startswith(NOT_RUN):
            subprocess.run(["sh", "-ec", line], check=True)


def run_page(page, place, replacements):
    names = {"__name__": "__main__", "misstep": misstep, "trl": Mock(), "model": 0, "prompts": 0}
    for number, (language, code, has_twin) in enumerate(blocks(page, "sh", "python")):
        for pattern, replacement in replacements.items():
            code = re.sub(pattern, replacement, code)
        with chdir(shutil.copytree(place, f"{place}{number}") if has_twin else place):
            if language == "python":
                flags = __future__.annotations.compiler_flag
                exec(compile(code, f"{page.name}, block {number + 1}", "exec", flags), names)
            else:
                for line in re.split(r"\n| && ", code.replace("\\\n", "").strip()):
                    run_line(line)


def check_tutorial():
    labelled = pl.read_parquet("labelled/labels.parquet")
    assert labelled["category"].to_list() == ["arithmetic_slip", "groundedness_violation"]
    taxonomy = misstep.load("out").taxonomy
    assert (taxonomy.rows, taxonomy.version) == (302, 2)


@pytest.mark.usefixtures("_stand_ins")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "sh", "python")], ids=lambda page: page.name
)
def test_examples_run(page, folder, example, server, tmp_path, request):
    # Whatever LLM or cluster a page names, it gets this test's own.
    replacements = {
        r"\b(openai|ollama):[^\s\"']+": server.spec(),
        r"\banthropic:[^\s\"']+": server.spec("other", "anthropic"),
        '"ID"': lambda _: repr(misstep.load("taxonomy").taxonomy.categories[0].id),
    }
    code = "".join(code for _, code, _ in blocks(page, "sh", "python"))
    if "misstep.flows" in code:
        request.getfixturevalue("work_pool")
    if "tcp://" in code:
        replacements[r"tcp://[\w.:]+"] = request.getfixturevalue("dask_address")

    shutil.copytree(ROOT / "examples", (place := tmp_path / "place") / "examples")
    with chdir(place):
        for name in FOLDERS.get(page.name, []):
            shutil.copytree(folder, name)
        shutil.copy(EXAMPLE, "critiques.jsonl")
        promptfoo_run("results.json", example["explanation"], passes=100)
        example.write_ndjson("before.jsonl")
        example[40:].write_ndjson("after.jsonl")
        example[20:30].write_csv("week12.csv")
        example[20:30].write_parquet("rows.parquet")
        Path("totals.csv").write_text(only_block("report.md", "csv"))
        for name, count in (("traces.jsonl", 40), ("grace.jsonl", 3)):
            save(Path(name), [grace(str(n), "ok", "slip") for n in range(count)])
        save(Path("hard.jsonl"), [{"question": "Where is the ferry from?", "answer": "Bergen"}])
        if page.name == "evaluate.md":
            misstep.critique("grace.jsonl", server.spec(), "judged")
        run_page(page, place, replacements)
        if page.name == "tutorial.md":
            check_tutorial()


@pytest.mark.parametrize(
    ("language", "row"),
    [
        ("csv", ("The source never mentions a vote.", "model-a", None, None)),
        ("json", ("Half of 12 is 6, not 7.", "model-a", False, 2)),
    ],
)
def test_the_sample_inputs_are_read(tmp_path, language, row):
    (path := tmp_path / f"sample.{language}").write_text(only_block("inputs.md", language))
    fields = read_corpus(path).fields
    assert fields["explanation", "model", "faithful", "step_number"].row(-1) == row


def test_a_track_file_has_the_keys_shown(example, tmp_path):
    def keys(track):
        category = next(category for category in track["categories"] if category["sub_flags"])
        return list(track), list(category), list(category["sub_flags"][0])

    misstep.discover(example, tmp_path, categories=2)  # so few that the other kinds are patterns
    written = misstep.export(tmp_path, formats="grace")[0].read_bytes()
    assert keys(json.loads(written)) == keys(json.loads(only_block("export.md", "json")))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w-]", "", t.lower().replace(" ", "-")) for t in titles]


def test_the_api_page_names_every_function():
    page = (ROOT / "docs/api.md").read_text("utf-8")
    assert [name for name in misstep.__all__ if name.islower() and f"`{name}(" not in page] == []
