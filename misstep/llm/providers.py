"""One call through each SDK. They are slow to import, and they retry 429 and 5xx themselves."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from pydantic import BaseModel

from misstep.llm.spec import Access

CONNECT_SECONDS = 10
LONGEST_RETRY_AFTER = 120  # seconds
LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


@dataclass(frozen=True)
class Completion:
    text: str
    stop_reason: str | None
    prompt_tokens: int = 0  # 0 if the server does not say


# System text, prompt, reply model and most tokens.
Send = Callable[[str, str, type[BaseModel], int], Completion]


def openai_sender(access: Access) -> Send:
    import openai

    client = openai.OpenAI(
        api_key=access.key,
        base_url=access.spec.url or openai.not_given,
        **_connection(openai, access),
    )
    if access.spec.url:  # these come from OPENAI_ variables, and are for OpenAI alone
        client.organization = client.project = None
        client._custom_headers = {}

    def send(system: str, prompt: str, reply: type[BaseModel], max_tokens: int) -> Completion:
        schema = openai.pydantic_function_tool(reply)["function"]["parameters"]  # the strict form
        # OpenAI's reasoning models reject both of the options that other servers expect.
        options: dict[str, Any] = {"max_completion_tokens": max_tokens}
        if access.spec.url:
            options = {"max_tokens": max_tokens, "temperature": 0}
            # Other servers ignore the schema, or enforce it without showing it to the model.
            system += f"\n\nReply with one JSON object that fits this schema: {json.dumps(schema)}"
        response = client.chat.completions.create(
            model=access.spec.model,
            messages=[{"role": "system", "content": system}, {"role": "user", "content": prompt}],
            response_format={
                "type": "json_schema",
                "json_schema": {"name": reply.__name__, "schema": schema, "strict": True},
            },
            **options,
        )
        choice = response.choices[0]
        return Completion(
            choice.message.content or "",
            "refusal" if choice.message.refusal else choice.finish_reason,
            getattr(response.usage, "prompt_tokens", None) or 0,
        )

    return send


def anthropic_sender(access: Access) -> Send:
    import anthropic

    client = anthropic.Anthropic(
        api_key=access.key, base_url=access.spec.url, **_connection(anthropic, access)
    )
    if access.spec.url:  # these come from ANTHROPIC_CUSTOM_HEADERS, and may hold a key
        client._custom_headers = {}

    def send(system: str, prompt: str, reply: type[BaseModel], max_tokens: int) -> Completion:
        schema = anthropic.transform_schema(reply)
        response = client.messages.create(
            model=access.spec.model,
            system=system,
            messages=[{"role": "user", "content": prompt}],
            output_config={"format": {"type": "json_schema", "schema": schema}},
            max_tokens=max_tokens,
            timeout=client.timeout,  # without its own, the SDK refuses a large `max_tokens`
        )
        text = "".join(block.text for block in response.content if block.type == "text")
        return Completion(text, response.stop_reason)

    return send


def _connection(sdk: ModuleType, access: Access) -> dict[str, Any]:
    return {
        # A bare number would also be the wait for a host that never answers.
        "timeout": sdk.Timeout(access.timeout, connect=min(access.timeout, CONNECT_SECONDS)),
        "http_client": sdk.DefaultHttpxClient(
            follow_redirects=False,
            mounts={f"all://{host}": None for host in LOOPBACK},  # never through a proxy
            event_hooks={"response": [_refuse_long_wait]},
        ),
    }


def _refuse_long_wait(response: Any) -> None:
    """Anthropic's SDK would sleep for as long as it is told, even for days."""
    seconds = response.headers.get("retry-after", "")
    if seconds.isdecimal() and float(seconds) > LONGEST_RETRY_AFTER:
        response.headers["x-should-retry"] = "false"
