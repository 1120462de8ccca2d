"""Turn OpenAI's, Anthropic's and Inspect's messages into steps, one per assistant turn."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from misstep.corpus.traces.cells import decoded, without_nulls
from misstep.corpus.traces.splitting import split_steps
from misstep.schema.traces import ASSISTANT, Record, Step, Turn

ROLES = {"ai": ASSISTANT, "model": ASSISTANT, "human": "user", "function": "tool"}
GIVEN = "assistant (given in the prompt)"
CALLS = ("tool_use", "server_tool_use", "mcp_tool_use", "function_call")
RESULTS = ("tool_result", "function_call_output")  # suffixes, as in `web_search_tool_result`


def is_chat(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(m, dict) and m.get("role") for m in value)


def has_a_reply(cell: object) -> bool:
    messages = decoded(cell)
    return is_chat(messages) and any(
        turn["role"] == ASSISTANT for message in messages for turn in _turns(message)
    )


def logged_chat(answer: Record) -> list[Any]:
    """An answer's transcript. promptfoo logs none, but its prompt and output may be messages."""
    if has_a_reply(answer.get("messages")):
        return list(map(_as_given, decoded(answer["messages"])))
    asked, said = decoded(answer["input"]), decoded(answer["output"])
    earlier = asked if is_chat(asked) else [{"role": "user", "content": answer["input"]}]
    parts = said if isinstance(said, list) else [said]
    kinds = {part.get("type") if isinstance(part, dict) else None for part in parts}
    if isinstance(said, dict) and said.get("tool_calls"):
        reply = said
    elif kinds == {"function"}:
        reply = {"tool_calls": parts}
    else:
        reply = {"content": parts if kinds.intersection(CALLS) else answer["output"]}
    return [*as_prompt(earlier), reply | {"role": ASSISTANT}]


def as_prompt(messages: Sequence[Any]) -> list[Any]:
    return [_as_given(message, in_prompt=True) for message in messages]


def _as_given(message: Any, in_prompt: bool = False) -> Any:
    """Relabel an assistant turn that is part of the test's prompt, so that it is not judged."""
    if isinstance(message, dict) and message.get("role") == ASSISTANT:
        in_prompt = in_prompt or message.get("source") == "input"  # as Inspect marks them
        return message | {"role": GIVEN} if in_prompt else message
    return message


def steps_of_chat(messages: Sequence[Any]) -> tuple[Step, ...]:
    """Each step holds one turn of the assistant, after the other turns that led to it."""
    turns = [turn for message in messages for turn in _turns(message)]
    _name_results(turns)
    own = [i for i, turn in enumerate(turns) if turn["role"] == ASSISTANT]
    if len(own) == 1 and turns[own[0]].keys() == {"role", "content"}:
        # A lone reply is a piece of reasoning, and has steps of its own.
        pieces = split_steps(turns[own[0]]["content"])
        turns[own[0] : own[0] + 1] = [{"role": ASSISTANT, "content": piece} for piece in pieces]
    steps: list[Step] = []
    waiting: list[Turn] = []
    for turn in turns:
        waiting.append(turn)
        if turn["role"] == ASSISTANT:
            steps.append(Step(len(steps) + 1, _as_text(turn), turns=tuple(waiting)))
            waiting = []
    if steps:
        steps[-1] = replace(steps[-1], turns=(*steps[-1].turns, *waiting))
    return tuple(steps)


def _turns(message: Any) -> Iterator[Turn]:
    """Normalise a message. Anthropic nests tool results in messages, so it may give several."""
    if not isinstance(message, dict):
        return
    role = str(message.get("role") or ASSISTANT).lower()
    role = ROLES.get(role, role)
    if role == "tool":
        yield _result(message)
        return
    # OpenAI's Responses API lists calls and results beside the messages.
    content = message.get("content") if message.get("role") else [message]
    # DeepEval keeps each call with its result.
    called = [
        {"name": c.get("name"), "input": c.get("inputParameters"), "result": c.get("output")}
        for c in message.get("toolsCalled") or []
    ]
    calls = [*(message.get("tool_calls") or []), message.get("function_call")]
    thinking = [message.get("reasoning_content") or message.get("reasoning")]
    parts: list[Any] = [
        *({"type": "thinking", "thinking": text} for text in thinking if text),
        *(call | {"type": "tool_use"} for call in called),
        *(content if isinstance(content, list) else [content]),
        message.get("refusal"),
        *(call | {"type": "tool_use"} for call in calls if isinstance(call, dict)),
    ]
    turn: Turn = {}
    for part in parts:
        kind = str(part.get("type")) if isinstance(part, dict) else "text"
        if kind.endswith(RESULTS):
            yield from [{"role": role} | turn] if turn else []
            yield _result(part)
            turn = {}
        elif kind in CALLS:
            turn.setdefault("tool_calls", []).append(_call(part))
            if part.get("result") is not None:  # a tool that ran on the provider's side
                yield {"role": role} | turn
                yield _result({"call_id": part.get("id"), "content": part["result"]})
                turn = {}
        elif kind in ("thinking", "reasoning", "redacted_thinking"):
            hidden = part.get("redacted")  # redacted thinking is encrypted
            _add(turn, "thinking", (not hidden and part.get(kind)) or part.get("summary"))
        else:
            _add(turn, "content", [part])
    yield from [{"role": role} | turn] if turn else []


def _add(turn: Turn, field: str, content: object) -> None:
    if text := _content(content):
        turn[field] = f"{turn[field]}\n\n{text}" if field in turn else text


def _call(call: Record) -> Record:
    function = call.get("function")
    own = function if isinstance(function, dict) else call
    arguments = own.get("input") if own.get("arguments") is None else own["arguments"]
    return {
        "id": str(call.get("call_id") or call.get("id") or ""),
        "name": str(own.get("name") or function or ""),
        "arguments": arguments if isinstance(arguments, str) else _json(arguments or {}),
    }


def _result(result: Record) -> Turn:
    error = result.get("error")
    content = result.get("output") if result.get("content") is None else result["content"]
    turn = {
        "role": "tool",
        "call_id": result.get("tool_call_id") or result.get("tool_use_id") or result.get("call_id"),
        "name": result.get("name") or result.get("function"),
        "error": error.get("message") if isinstance(error, dict) else error,
    }
    if result.get("is_error"):
        turn["error"] = "the call failed"
    # `content` is kept even when empty, so the judge sees that the tool returned nothing.
    return {k: str(v) for k, v in turn.items() if v} | {"content": _content(content)}


def _name_results(turns: Sequence[Turn]) -> None:
    names: dict[str, str] = {}
    for turn in turns:
        names |= {call["id"]: call["name"] for call in turn.get("tool_calls", [])}
        if turn.get("call_id") in names:
            turn["name"] = names[turn["call_id"]]


def _content(content: object) -> str:
    if isinstance(content, list) and all(map(_is_part, content)):
        return "\n\n".join(filter(None, map(_part, content)))
    return "" if content is None else _part(content)


def _is_part(item: object) -> bool:
    return item is None or isinstance(item, str) or (isinstance(item, dict) and "type" in item)


def _part(part: Any) -> str:
    if part is None or isinstance(part, str):
        return (part or "").strip()
    kind = str(part.get("type")) if isinstance(part, dict) else ""
    if kind.endswith(("text", "refusal")):
        return str(part.get("text") or part.get("refusal") or "").strip()
    if any(medium in kind for medium in ("image", "audio", "video", "file", "document")):
        return f"[{kind}, not shown]"
    return _json(part)


def _json(value: object) -> str:
    return json.dumps(without_nulls(value), ensure_ascii=False, default=str)


def _as_text(turn: Turn) -> str:
    calls = (f"{call['name']}({call['arguments']})" for call in turn.get("tool_calls", []))
    return "\n".join(filter(None, (turn.get("thinking"), turn.get("content"), *calls)))


def system_messages(record: Record) -> list[Record]:
    """What the assistant was given beside the messages: Anthropic's `system`, and the tools."""
    tools = decoded(record.get("tools"))
    given = [decoded(record.get("system")), tools and f"Tools: {_json(tools)}"]
    return [{"role": "system", "content": content} for content in given if content]
