"""Judging as users reach it: the commands, the flow, and the round trip through a taxonomy."""

import json
import random
from pathlib import Path

import polars as pl
import pytest
from commands import run
from judging import Record, grace, judge, load, retraceqa, save
from llm_server import Request, Status, llm_server
from prefect_server import runs_on

import misstep

EXAMPLES = Path(__file__).parents[2] / "examples" / "critiques.jsonl"


def test_the_commands_plan_judge_resume_and_score(tmp_path: Path) -> None:
    gold = save(tmp_path / "gold.jsonl", [retraceqa(0, 1), retraceqa(1, None)])
    with llm_server(judge) as server:
        panel = ["--llm", server.spec("ann"), "--llm", server.spec("bob")]
        command = ["critique", gold, *panel, "--out", tmp_path / "out"]
        assert "2 traces need 4 calls" in run(*command, "--dry-run").stdout
        assert "Run the same command again" in run(*command, "--max-calls", 2).stdout
        assert "kappa on verdicts: 1.00" in run(*command).stdout
    assert len(server.requests) == 4
    command = ["evaluate", tmp_path / "out", "--gold", gold, "--resamples", 5]
    assert json.loads(run(*command, "--json").stdout)["f1"] == 1
    assert "traces: 2, faulty: 1, unanswered: 0" in run(*command).stdout
    assert run(*command, "--threshold", "high").exit_code == 2


def test_a_run_with_no_answer_at_all_fails(tmp_path: Path) -> None:
    traces = save(tmp_path / "t.jsonl", [grace("a", "ok")])
    with llm_server([Status(404)]) as server:
        result = run("critique", traces, "--llm", server.spec(), "--out", tmp_path / "out")
    assert (result.exit_code, "HTTP 404" in result.stdout) == (1, True)


@pytest.mark.usefixtures("prefect_client")
def test_the_flow_pays_only_for_new_traces_and_stores_no_key(
    prefect_url: str, tmp_path: Path
) -> None:
    (inbox := tmp_path / "inbox").mkdir()
    command = ["critique", inbox, "--out", tmp_path / "out", "--llm"]
    with llm_server(judge) as server:
        for name in "ab":
            save(inbox / f"{name}.jsonl", [grace(name, "ok")])
            assert "1 calls made" in run(*command, server.spec()).stdout
        with pytest.raises(misstep.MisstepError, match="no password or query"):
            run(*command, f"{server.spec()}?key=made-up")
    assert len(load(tmp_path / "out" / "critiques.jsonl")) == 2
    assert [run["state_name"] for run in runs_on(prefect_url, inbox)] == ["Completed"] * 2


def test_judges_relabel_under_a_discovered_taxonomy(tmp_path: Path) -> None:
    texts = random.Random(0).sample([row["explanation"] for row in load(EXAMPLES)], 60)
    rows = [{"id": n, "question": "Why?", "steps": ["Fine.", f"WRONG {n}"]} for n in range(60)]
    traces = save(tmp_path / "traces.jsonl", rows)
    chosen: dict[int, str] = {}

    def explain(request: Request) -> Record:
        reply, n = judge(request), int(json.loads(request.prompt)["steps"]["step_2"].split()[1])
        reply["step_2"] |= {"explanation": texts[n]} | ({"category": chosen[n]} if chosen else {})
        return reply

    with llm_server(explain) as server:
        misstep.critique(traces, server.spec(), tmp_path / "judged")
        misstep.discover(tmp_path / "judged", found := tmp_path / "taxonomy", categories=3)
        labels = pl.read_parquet(found / "labels.parquet").filter(step_id=2)
        fast = dict(labels.select(pl.col("id").cast(int), "category").rows())
        chosen |= {n: category or "none_of_these" for n, category in fast.items()}
        chosen[7] = next(category for category in fast.values() if category not in (None, fast[7]))
        misstep.critique(traces, server.spec(), tmp_path / "relabelled", taxonomy=found)
    review = tmp_path / "review.csv"
    scores = misstep.evaluate(found, tmp_path / "relabelled", disagreements=review, resamples=0)
    assert scores.scores["same_label"].value == pytest.approx(1 - 1 / scores.counts["rows"])
    assert pl.read_csv(review).select("id", "step_id", "category", "gold").rows() == [
        (7, 2, fast[7], chosen[7])
    ]
