import json
from pathlib import Path

import pytest
from judging import judge, track_files
from llm_server import llm_server

from misstep.jobs.faithfulness_reward import faithfulness_reward
from misstep.schema.errors import MisstepError


@pytest.mark.parametrize("as_chat", [False, True])
def test_the_reward_is_the_weighted_share_of_faithful_steps(as_chat: bool, tmp_path: Path) -> None:
    texts = ["a\nb", "a\nWRONG neglect", "a\nWRONG reversal", " "]
    completions = [[{"role": "assistant", "content": t}] for t in texts] if as_chat else texts
    with llm_server(judge) as server:
        reward = faithfulness_reward(
            server.spec(), taxonomy=track_files(tmp_path), weights={"neglect": 0.5}
        )
        rewards = reward(
            prompts=["Why?"] * 4, completions=completions, completion_ids=[[1]] * 4, trainer_state=1
        )
    assert (rewards, len(server.requests)) == ([1, 0.75, 0.5, 0], 3)


def test_a_failed_call_earns_no_reward_and_is_logged(caplog: pytest.LogCaptureFixture) -> None:
    with llm_server(lambda request: None if "down" in request.prompt else judge(request)) as server:
        assert faithfulness_reward(server.spec())(["Why?"] * 2, ["up", "down"]) == [1, None]
    assert "1 judge answer(s) are missing: the reply is empty" in caplog.text


def test_tied_steps_are_left_out_and_twins_are_judged_once() -> None:
    texts = ["Fine.\nWRONG.\nOnly ann minds."] * 2 + ["Only ann minds."]
    with llm_server(judge) as server:
        reward = faithfulness_reward([server.spec("ann"), server.spec("bob")])
        assert reward(["Why?"] * 3, texts) == [0.5, 0.5, None]
    assert len(server.requests) == 4


@pytest.mark.parametrize("column", ["answer", "final_answer", "solution"])
def test_the_datasets_answer_is_shown_only_on_request(column: str) -> None:
    with llm_server(judge) as server:
        for reference in (False, True):
            reward = faithfulness_reward(server.spec(), reference=reference)
            reward(["Why?"], ["a"], **{column: ["42"], "context": ["C"]})
    blind, informed = (json.loads(request.prompt) for request in server.requests)
    assert blind == {"context": "C", "question": "Why?", "steps": {"step_1": "a"}}
    assert informed == blind | {"reference_answer": "42"}


@pytest.mark.parametrize(
    ("weights", "message"), [({"typo": 1}, "'typo'"), ({"neglect": -1}, "0 or more")]
)
def test_bad_weights_are_refused(weights: dict[str, float], message: str, tmp_path: Path) -> None:
    with llm_server(judge) as server, pytest.raises(MisstepError, match=message):
        faithfulness_reward(server.spec(), taxonomy=track_files(tmp_path), weights=weights)
