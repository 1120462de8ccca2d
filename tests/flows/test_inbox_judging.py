"""An inbox of raw traces: no file is stuck, passed unjudged or paid for without limit."""

from pathlib import Path

import pytest
from judging import grace, judge, save
from llm_server import LlmServer, Reply, Request, Status, llm_server

from misstep.curation.ingested import Ingested
from misstep.flows.inbox.passes import InboxOptions, Outcome, Rejected, take_inbox


def deliver(root: Path, name: str, traces: int) -> None:
    (root / "inbox").mkdir(exist_ok=True)
    save(root / "inbox" / name, [grace(f"{name}-{n}", "slip") for n in range(traces)])


def take(root: Path, server: LlmServer, **options: int) -> list[Outcome]:
    given = InboxOptions(judges=[server.spec()], settle_seconds=0, **options)
    return [outcome for _, outcome in take_inbox(root / "inbox", root / "into", given)]


def failing_on_one(status: Status):
    def script(request: Request) -> Reply:
        return status if "jsonl-1" in request.prompt else judge(request)

    return script


def test_a_trace_that_is_refused_for_good_does_not_hold_up_its_file(tmp_path: Path) -> None:
    deliver(tmp_path, "a.jsonl", 3)
    with llm_server(failing_on_one(Status(400))) as server:
        (outcome,) = take(tmp_path, server)
        assert take(tmp_path, server) == []
    assert isinstance(outcome, Ingested)
    assert any("1 answer(s) are missing, such as for 'a.jsonl-1'" in n for n in outcome.notes)
    assert len(server.requests) == 3


def test_a_trace_that_always_breaks_the_server_is_given_up(tmp_path: Path) -> None:
    deliver(tmp_path, "a.jsonl", 3)
    with llm_server(failing_on_one(Status(500))) as server:
        runs = [take(tmp_path, server)[0] for _ in range(3)]
    assert [isinstance(outcome, Ingested) for outcome in runs] == [False, False, True]


@pytest.mark.parametrize("fault", [Status(200), Status(200, "<html>"), Status(503), Status(401)])
def test_a_file_waits_out_an_outage_of_any_length(fault: Status, tmp_path: Path) -> None:
    deliver(tmp_path, "a.jsonl", 10)
    with llm_server([fault]) as server:
        for _ in range(5):
            assert "have no answer yet" in str(*take(tmp_path, server))
        server.script = judge
        (outcome,) = take(tmp_path, server)
    assert isinstance(outcome, Ingested)
    assert not any("missing" in note for note in outcome.notes)


@pytest.mark.parametrize("reply", [Status(400), "I would rather chat."])
def test_a_file_with_no_answer_at_all_is_rejected_once(reply: Reply, tmp_path: Path) -> None:
    deliver(tmp_path, "a.jsonl", 3)
    with llm_server([reply]) as server:
        (outcome,) = take(tmp_path, server)
        assert take(tmp_path, server) == []
    assert isinstance(outcome, Rejected)
    assert outcome.reason.startswith("no trace could be judged")


def test_the_days_calls_are_capped_over_all_files_and_runs(tmp_path: Path) -> None:
    for name in ("a.jsonl", "b.jsonl"):
        deliver(tmp_path, name, 3)
    with llm_server(judge) as server:
        first, second = take(tmp_path, server, max_calls=4)
        assert isinstance(first, Ingested)
        assert "2 call(s) wait for tomorrow" in str(second)
        assert "2 call(s) wait for tomorrow" in str(*take(tmp_path, server, max_calls=4))
        assert len(server.requests) == 4

        (tmp_path / "into/served/judged/calls.json").write_text('{"2020-01-01": 4}')
        assert isinstance(take(tmp_path, server, max_calls=4)[0], Ingested)
    assert len(server.requests) == 6
    assert InboxOptions().max_calls == 1000
