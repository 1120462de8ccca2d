"""Agents' transcripts in `critique`. The chats are model-written."""

import json
from pathlib import Path

import pytest
from judging import Record, judge, load, save
from llm_server import Reply, Request, Status, llm_server

import misstep
from misstep.corpus import read_corpus

ARGUMENTS = {"pier": 2}
OPENAI = [
    {"role": "system", "content": "Never book twice."},
    {"role": "user", "content": "WRONG of me, but book a ferry."},
    {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": "c", "function": {"name": "book", "arguments": '{"pier": 2}'}}],
    },
    {"role": "tool", "tool_call_id": "c", "content": "Sold out."},
    {"role": "assistant", "content": "WRONG: it is booked."},
    {"role": "user", "content": "Thanks."},
]
ANTHROPIC = [
    {"role": "user", "content": [{"type": "text", "text": OPENAI[1]["content"]}]},
    {
        "role": "assistant",
        "content": [{"type": "tool_use", "id": "c", "name": "book", "input": ARGUMENTS}],
    },
    {
        "role": "user",
        "content": [{"type": "tool_result", "tool_use_id": "c", "content": "Sold out."}],
    },
    *OPENAI[4:],
]
INSPECT = [
    *OPENAI[:2],
    {
        "role": "assistant",
        "content": "",
        "tool_calls": [{"id": "c", "function": "book", "arguments": ARGUMENTS}],
    },
    {"role": "tool", "tool_call_id": "c", "function": "book", "content": "Sold out."},
    *OPENAI[4:],
]
RESPONSES = [
    *OPENAI[:2],
    {"type": "function_call", "call_id": "c", "name": "book", "arguments": '{"pier": 2}'},
    {"type": "function_call_output", "call_id": "c", "output": "Sold out."},
    *OPENAI[4:],
]
SHOWN = [
    *OPENAI[:2],
    {
        "step": "step_1",
        "role": "assistant",
        "tool_calls": [{"id": "c", "name": "book", "arguments": '{"pier": 2}'}],
    },
    {"role": "tool", "call_id": "c", "name": "book", "content": "Sold out."},
    {"step": "step_2"} | OPENAI[4],
    OPENAI[5],
]


@pytest.mark.parametrize(
    "document",
    [
        [{"task_id": 0, "traj": OPENAI, "reward": 0.0}],
        [{"system": OPENAI[0]["content"], "messages": ANTHROPIC}],
        [{"input": "Book.", "output": "It is booked.", "messages": INSPECT}],
        [{"messages": RESPONSES}],
        [{"prompt": OPENAI[:2], "completion": OPENAI[2:]}],
        {"messages": OPENAI},
        {"system": OPENAI[0]["content"], "messages": ANTHROPIC},
        OPENAI,
    ],
)
def test_the_judge_sees_everything_and_judges_the_assistant(
    document: object, tmp_path: Path
) -> None:
    (path := tmp_path / "runs.json").write_text(json.dumps(document))
    with llm_server(judge) as server:
        result = misstep.critique(path, server.spec(), tmp_path / "out")
        misstep.critique(tmp_path / "out", server.spec(), tmp_path / "again")
    assert [json.loads(r.prompt) for r in server.requests] == [{"transcript": SHOWN}] * 2
    assert [(step["text"], step["faithfulness"]) for step in load(result.path)[0]["steps"]] == [
        ('book({"pier": 2})', "faithful"),
        ("WRONG: it is booked.", "unfaithful"),
    ]
    assert read_corpus(tmp_path / "out").fields["faithful"].to_list() == [True, False]


def test_a_lone_reply_has_steps_and_an_image_is_not_sent(tmp_path: Path) -> None:
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    chat = [{"role": "user", "content": [image]}, {"role": "assistant", "content": "a\n\nWRONG"}]
    with llm_server(judge) as server:
        result = misstep.critique(
            save(tmp_path / "t.jsonl", [{"messages": chat}]), server.spec(), tmp_path / "out"
        )
    assert (result.summary.steps["faithful"], result.summary.steps["unfaithful"]) == (1, 1)
    assert "AAAA" not in server.requests[0].prompt


@pytest.mark.parametrize(
    "name", ["inspect.eval", "inspect.json", "promptfoo.json", "deepeval.json"]
)
def test_a_tools_log_is_judged_without_its_graders_words(name: str, tmp_path: Path) -> None:
    with llm_server(judge) as server:
        misstep.critique(Path(__file__).parents[1] / "logs" / name, server.spec(), tmp_path)
    asked = {"role": "user", "content": "Capital of Australia?"}
    said = {"step": "step_1", "role": "assistant", "content": "Sydney"}
    assert {"transcript": [asked, said]} in [json.loads(r.prompt) for r in server.requests]


@pytest.mark.parametrize("name", ["inspect.eval", "promptfoo.json", "deepeval.json"])
def test_a_logs_verdicts_say_which_answers_were_right(name: str, tmp_path: Path) -> None:
    log = Path(__file__).parents[1] / "logs" / name
    with llm_server(judge) as server:
        judged = load(misstep.critique(log, server.spec(), tmp_path).path)
    verdicts = read_corpus(log).table.rows(named=True)
    failed = {(v["case"], v["model"], v["epoch"]) for v in verdicts if v["passed"] is False}
    wrong = {(t["case"], t["model"], t["epoch"]) for t in judged if t["is_correct"] is False}
    assert wrong == failed
    assert not any("is_correct" in request.prompt for request in server.requests)
    assert misstep.evaluate(tmp_path, resamples=0).to_dict()["answer_accuracy"] < 1


def test_deepevals_retrieved_passages_reach_the_judge(tmp_path: Path) -> None:
    passages = ["Canberra is the capital.", "Sydney is the largest city."]
    case = {"input": "Capital?", "actualOutput": "Sydney", "metricsData": []}
    turns = [
        {"role": "user", "content": "Which city?"},
        {"role": "assistant", "content": "Perth", "retrievalContext": passages},
    ]
    log = {
        "testCases": [case | {"retrievalContext": passages}],
        "conversationalTestCases": [{"turns": turns, "metricsData": []}],
    }
    with llm_server(judge) as server:
        misstep.critique(save(tmp_path / "run.json", [log]), server.spec(), tmp_path / "out")
    assert [json.loads(r.prompt)["context"] for r in server.requests] == ["\n".join(passages)] * 2


def test_a_logged_prompts_own_turns_are_not_judged(tmp_path: Path) -> None:
    result = {
        "provider": "m",
        "promptIdx": 0,
        "testIdx": 0,
        "prompt": {"raw": json.dumps([OPENAI[1], OPENAI[4], OPENAI[5]])},
        "response": {"output": [OPENAI[2]["tool_calls"][0] | {"type": "function"}]},
    }
    path = save(tmp_path / "log.json", [{"results": [result]}])
    with llm_server(judge) as server:
        misstep.critique(path, server.spec(), tmp_path / "out")
    shown = json.loads(server.requests[0].prompt)["transcript"]
    assert [turn for turn in shown if "step" in turn] == [SHOWN[2]]
    assert len(shown) == 4


def long_run(turns: int, huge: int | None = None) -> Record:
    chat = list(OPENAI[:2])
    for n in range(turns):
        chat.append({"role": "assistant", "content": f"Turn {n}." + " WRONG" * (n % 7 == 3)})
        chat.append({"role": "tool", "content": "seat " * (9000 if n == huge else 100)})
    return {"messages": chat}


@pytest.mark.parametrize("told", [True, False])
def test_a_long_run_is_covered_in_parts(told: bool, tmp_path: Path) -> None:
    accepted = []

    def small(request: Request) -> Reply:
        if len(request.prompt) > 6000:
            return Status(400, "maximum context length exceeded")
        accepted.append(json.loads(request.prompt)["transcript"])
        return judge(request)

    path = save(tmp_path / "t.jsonl", [long_run(30)])
    with llm_server(small) as server:
        run = (path, server.spec(), tmp_path / "out")
        result = misstep.critique(*run, context_tokens=2500 if told else None)
        assert misstep.critique(*run, context_tokens=2500 if told else None).calls_made == 0
    assert (len(accepted) == len(server.requests)) == told
    assert all(part[:2] == OPENAI[:2] for part in accepted)
    asked = [turn["step"] for part in accepted for turn in part if "step" in turn]
    assert sorted(asked) == sorted(f"step_{n}" for n in range(1, 31))
    steps = load(result.path)[0]["steps"]
    assert [n for n, s in enumerate(steps) if s["faithfulness"] != "faithful"] == [3, 10, 17, 24]
    assert not result.summary.gaps


def test_one_huge_result_costs_only_the_step_after_it(tmp_path: Path) -> None:
    path = save(tmp_path / "t.jsonl", [long_run(6, huge=2)])
    with llm_server(judge) as server:
        result = misstep.critique(path, server.spec(), tmp_path / "out", context_tokens=2500)
    steps = load(result.path)[0]["steps"]
    assert [n for n, step in enumerate(steps) if step["vote"] == "missing"] == [3]
    assert [gap.kind for gap in result.summary.gaps] == ["too_long"]


def test_the_reward_judges_an_agents_turns() -> None:
    with llm_server(judge) as server:
        assert misstep.faithfulness_reward(server.spec())([OPENAI[:2]], [OPENAI[2:]]) == [0.5]
    assert json.loads(server.requests[0].prompt) == {"transcript": SHOWN}
