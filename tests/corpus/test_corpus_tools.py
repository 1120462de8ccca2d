"""Evaluation tools' logs are read as they are."""

import json
import random
import re
import shlex
import shutil
from contextlib import suppress

import polars as pl
import pytest
import typer
from conftest import ROOT
from living import cli, copied
from tool_logs import LOGS, promptfoo_run

import misstep
from misstep.cli.options import reading, with_options
from misstep.corpus import limits, read_corpus
from misstep.corpus.formats import eval_archive
from misstep.corpus.formats.eval_archive import zipfile
from misstep.corpus.traces.read import read_traces
from misstep.flows.inbox.passes import InboxOptions, take_inbox
from misstep.runner import DIRECT
from misstep.schema.errors import MisstepError
from misstep.schema.rows import VERDICT_KEY, Columns

WRONG_CITY = "The answer names the largest city, which is not the capital."
MISSING_TEXT = "The output leaves out text that it must contain."


def rows_of(source, **columns):
    corpus = read_corpus(source, Columns(**columns))
    read = corpus.fields.select("id", "dataset", "faithful", "left_out", "trace")
    return corpus.table.hstack(read)


def repacked(path, method=zipfile.ZIP_DEFLATED, skip=()):
    with zipfile.ZipFile(LOGS / "inspect.eval") as old, zipfile.ZipFile(path, "w", method) as new:
        for name in (name for name in old.namelist() if name not in skip):
            new.writestr(name, old.read(name))
    return path


@pytest.mark.parametrize("name", ["promptfoo.json", "promptfoo.jsonl"])
def test_promptfoo(name):
    rows = rows_of(LOGS / name)
    assert len(rows) == rows.select(VERDICT_KEY).n_unique() == 22
    assert (set(rows["model"]), rows["trace"].n_unique()) == ({"mock-model"}, 3)
    assert rows["id"].equals(rows["case"])
    assert rows.filter(epoch=2)["grader", "faithful", "explanation", "left_out"].rows() == [
        ("contains", True, None, "faithful"),
        ("llm-rubric", True, "The answer matches.", "faithful"),
        ("contains", False, MISSING_TEXT, None),
        ("contains 2", False, MISSING_TEXT, None),
        ("not-icontains", False, "The output includes text that is forbidden.", None),
        ("accuracy", False, WRONG_CITY, None),
        ("llm-rubric", None, None, "grader_error"),
        ("is-json", False, "The output fails to give valid JSON of the required form.", None),
        ("javascript", False, "The output fails a custom check in code.", None),
        ("javascript 2", False, "The answer gives no source.", None),
        (None, None, None, "grader_error"),
    ]
    assert rows["original_reason"][4] == 'Expected output to contain "Canberra"'


def test_promptfoos_lines_saved_as_one_list(tmp_path):
    lines = (LOGS / "promptfoo.jsonl").read_text("utf-8").splitlines()
    (path := tmp_path / "a.json").write_text(f"[{','.join(lines)}]")
    assert read_corpus(path).batch == read_corpus(LOGS / "promptfoo.jsonl").batch


def test_a_case_keeps_its_id_when_tests_move(tmp_path):
    log = json.loads((LOGS / "promptfoo.json").read_bytes())
    for result in log["results"]["results"]:
        result["testIdx"] = 100 - result["testIdx"]
    (moved := tmp_path / "moved.json").write_text(json.dumps(log))
    before, after = (
        set(rows_of(f)["id", "input"].rows()) for f in (LOGS / "promptfoo.json", moved)
    )
    assert before == after and ("france", "Capital of France?") in before


def test_inspect(tmp_path):
    files = [LOGS / "inspect.eval", LOGS / "inspect.json", repacked(tmp_path / "deflate.eval")]
    assert len({read_corpus(file).batch for file in files}) == 1
    rows = rows_of(files[0])
    assert set(rows["model", "dataset"].rows()) == {("mockllm/model", "capitals")}
    found = {
        row[:2]: row[2:]
        for row in rows.filter(epoch=2)["id", "grader", "faithful", "left_out"].rows()
    }
    assert len(rows) == 2 * len(found) == 24
    expected = {
        ("fr", "model_graded_qa"): (True, "faithful"),
        ("au", "model_graded_qa"): (False, None),
        ("pe", "model_graded_qa"): (False, None),  # partly right
        ("au", "match"): (False, "empty"),
        ("au", "style"): (None, "grader_error"),  # NaN
        ("pe", "style/short"): (False, None),
        ("pe", "style/tone"): (None, None),
        ("td", None): (None, "grader_error"),
    }
    assert expected.items() <= found.items()
    notes = " ".join(read_corpus(files[0]).notes)
    assert (
        "2 failure(s) have no reason, from 'match'" in notes and "'style/tone' are graded" in notes
    )


@pytest.mark.parametrize("finished", [True, False])
@pytest.mark.parametrize(
    ("metric", "partial", "options", "passed"),
    [
        ("accuracy", 0.75, {}, [True, False, False]),
        ("accuracy", 0.75, {"pass_at_least": 0.7}, [True, True, False]),
        ("accuracy", 7, {}, [None] * 3),
        ("mean", 0.75, {}, [None] * 3),
    ],
)
def test_inspects_accuracy_passes_at_one(tmp_path, finished, metric, partial, options, passed):
    scorer = {"name": "judge", "metrics": [{"name": f"inspect_ai/{metric}"}]}
    summary = {"name": "judge", "scorer": "judge", "metrics": {metric: {"value": 0.6}}}
    log = {
        "status": "success" if finished else "started",
        "eval": {"task": "t", "model": "m", "scorers": [] if finished else [scorer]},
        "results": {"scores": [summary]} if finished else None,
        "samples": [
            {"id": n, "scores": {"judge": {"value": value, "explanation": "The sum is off."}}}
            for n, value in enumerate([1, partial, 0])
        ],
    }
    (path := tmp_path / "log.json").write_text(json.dumps(log))
    corpus = read_corpus(path, Columns(**options))
    assert corpus.fields["faithful"].to_list() == passed
    assert bool(corpus.unused_scores) == (None in passed)


def test_a_threshold_is_for_the_graders_with_no_verdict():
    def peru(**columns):
        rows = rows_of(LOGS / "inspect.eval", **columns).filter(id="pe", epoch=1)
        return dict(rows["grader", "faithful"].rows())

    lenient = peru(pass_at_least=0.3)
    assert (lenient["style/tone"], lenient["model_graded_qa"]) == (True, False)
    assert peru(pass_at_least=0.5, where=["grader=model_graded_qa"]) == {"model_graded_qa": True}


def test_a_log_with_no_reasons_points_to_critique_which_reads_it():
    with pytest.raises(MisstepError, match=r"give no reasons. `misstep critique`"):
        read_corpus(log := LOGS / "inspect-no-reasons.eval")
    traces = {trace.id: trace for trace in read_traces(log, [])}
    assert set(traces) == {"fr", "au", "pe"}
    assert "Sydney" in traces["au"].steps[-1].text


def test_a_run_under_way_and_a_sample_that_was_run_again(tmp_path):
    path = repacked(tmp_path / "a.eval", skip=["header.json"])
    with zipfile.ZipFile(path, "a") as archive, pytest.warns(UserWarning, match="Duplicate"):
        sample = json.loads(archive.read(name := "samples/td_epoch_1.json"))
        archive.writestr(name, json.dumps(sample | {"scores": {"match": {"value": "C"}}}))
    assert rows_of(path).filter(id="td", epoch=1)["faithful"].to_list() == [True]
    assert "status is 'started'" in read_corpus(path).notes[0]


def test_deepeval():
    rows = rows_of(LOGS / "deepeval.json")
    assert (len(rows), set(rows["model"]), rows["id"][0]) == (9, {"mock-model"}, "france")
    assert rows[3:7]["grader", "faithful", "explanation", "left_out"].rows() == [
        ("Correctness [GEval]", False, WRONG_CITY, None),
        ("Toxicity", True, "Nothing in the output is rude.", "faithful"),
        ("Exact Match", False, "The output differs from the exact expected answer.", None),
        ("Correctness [GEval]", None, None, "grader_error"),
    ]
    chat = rows_of(LOGS / "deepeval-conversation.json")
    assert chat["model", "explanation", "output"].rows() == [(None, WRONG_CITY, "Sydney")]


@pytest.mark.parametrize(
    ("files", "rows"),
    [
        (
            {
                "a.eval": "inspect.eval",
                "logs.json": "phoenix.json",
                "eval-set.json": "phoenix.json",
            },
            24,
        ),
        ({".latest_test_run.json": "deepeval.json", ".latest_run_full.json": "deepeval.json"}, 9),
        ({".deepeval/.latest_test_run.json": "deepeval.json"}, 9),
        ({"20250101_120000": "deepeval.json", "b.json": "promptfoo.json"}, 31),
    ],
)
def test_log_folders(tmp_path, files, rows):
    for name, source in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(LOGS / source, tmp_path / name)
    assert len(rows_of(tmp_path)) == rows


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("inspect.eval", "scores.model_graded_qa.explanation"),
        ("inspect.json", "samples[].scores.model_graded_qa.explanation"),
        ("deepeval.json", "metricsData[].reason"),
        ("deepeval.json", "testRunData.testCases[].metricsData[].reason"),
        ("promptfoo.json", "results.results[].gradingResult.componentResults[].reason"),
    ],
)
def test_a_path_reads_the_tools_own_layout(name, path):
    fields = read_corpus(LOGS / name, Columns(explanation=path)).fields
    assert set(fields.filter(pl.col("explanation").str.starts_with(WRONG_CITY))["faithful"]) == {
        False
    }


def test_archives_are_held_to_the_limits(tmp_path, monkeypatch):
    with pytest.raises(MisstepError, match="neither Deflate nor Zstandard"):
        read_corpus(repacked(tmp_path / "a.eval", zipfile.ZIP_BZIP2))
    with monkeypatch.context() as patch, pytest.raises(MisstepError, match=r"in it holds over"):
        patch.setattr(eval_archive, "MAX_SAMPLE_BYTES", 1000)
        read_corpus(LOGS / "inspect.eval")
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", (LOGS / "inspect.eval").stat().st_size)
    with pytest.raises(MisstepError, match="it holds over"):
        read_corpus(LOGS / "inspect.eval")


def test_a_log_that_swells_into_rows_is_refused(tmp_path, monkeypatch):
    case = {"input": "q" * 2000, "metricsData": [{"reason": "Bad sum"}] * 100}
    (path := tmp_path / "a.json").write_text(json.dumps({"testCases": [case]}))
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 50_000)
    with pytest.raises(MisstepError, match="it holds over"):
        read_corpus(path)


@pytest.mark.parametrize("name", ["inspect.eval", "dataset/test/data-00000-of-00001.arrow"])
def test_damaged_bytes_are_read_or_refused(tmp_path, name):
    rng, path = random.Random(0), tmp_path / name.rpartition("/")[2]
    for _ in range(60):
        content = bytearray((LOGS / name).read_bytes())
        content[rng.randrange(len(content))] = rng.randrange(256)
        path.write_bytes(content if rng.random() < 0.8 else content[: rng.randrange(len(content))])
        with suppress(MisstepError):
            read_corpus(path)


@pytest.mark.parametrize("name", ["inspect.json", "promptfoo.json", "deepeval.json"])
def test_a_log_with_odd_values_is_read_or_refused(tmp_path, name):
    rng, odd = random.Random(0), [None, 7, 10**30, "text", [], [1], {}, {"a": [1]}, True]

    def spoilt(value):
        if rng.random() < 0.04:
            return rng.choice(odd)
        if isinstance(value, dict):
            return {key: spoilt(inner) for key, inner in value.items()}
        return list(map(spoilt, value)) if isinstance(value, list) else value

    for _ in range(40):
        (tmp_path / name).write_text(json.dumps(spoilt(json.loads((LOGS / name).read_bytes()))))
        with suppress(MisstepError):
            read_corpus(tmp_path / name)


@pytest.mark.parametrize("tool", ["Langfuse", "LangSmith", "MLflow", "Phoenix", "Braintrust"])
def test_the_manuals_lines(tool):
    page, app, read = (ROOT / "docs/tools.md").read_text("utf-8"), typer.Typer(), []
    (file,) = LOGS.glob(f"{tool.lower()}.*")

    @app.command()
    @with_options("given", reading)
    def command(given):
        read.append(read_corpus(file, **given).fields)

    app(
        shlex.split(re.search(rf"^\| {tool} \|.*`(--.*)` \|$", page, re.M)[1]),
        standalone_mode=False,
    )
    expected = [(WRONG_CITY, False), ("The answer matches.", True)]
    assert read[0]["explanation", "faithful"].rows() == expected
    assert not read[0]["id"].has_nulls()


def test_from_a_log_to_a_report_and_on_to_the_next_run(tmp_path, example, example_folder):
    reasons = ["The answer is correct and fully supported.", *example["explanation"][:29]]
    first = promptfoo_run(tmp_path / "results.json", reasons, passes=10)
    summary = cli("label", first, "--taxonomy", example_folder, "--out", tmp_path / "out")
    assert "1 failing row has a reason that finds no fault." in summary
    assert "10 left out: the answer passed." in summary
    assert pl.read_parquet(tmp_path / "out/labels.parquet").columns[:5] == list(VERDICT_KEY)
    assert "30 of 40 answers failed" in (tmp_path / "out/report.html").read_text("utf-8")

    folder = copied(example_folder, tmp_path)
    assert misstep.ingest(first, folder).rows == 40
    assert misstep.ingest(shutil.copy(first, tmp_path / "copy.json"), folder).status == "duplicate"
    # Cached answers are as much a part of the next run as new ones.
    second = promptfoo_run(tmp_path / "next.json", reasons[:29], passes=11, run="eval-2")
    assert misstep.ingest(second, folder).rows == 40

    (inbox := tmp_path / "inbox").mkdir()
    shutil.copy(LOGS / "inspect.eval", inbox)
    # One of its graders gives only a score, and praises the answers that score high.
    ((_, refused),) = take_inbox(inbox, folder, InboxOptions(settle_seconds=0), DIRECT)
    assert "--pass-at-least" in str(refused)
    options = InboxOptions(settle_seconds=0, columns=Columns(pass_at_least=0.5))
    ((_, taken),) = take_inbox(inbox, folder, options, DIRECT)
    assert (taken.status, taken.rows) == ("added", 24)


def test_the_labels_of_a_log_are_read_alike_but_not_taken_for_a_whole_run():
    log = read_corpus(LOGS / "inspect.eval")
    again = read_corpus(log.table).fields
    assert again.drop("trace").equals(log.fields.drop("trace"))
    assert (log.fields["trace"][0], again["trace"][0]) == (
        "case:log:capitals/au",
        "case:capitals/au",
    )
