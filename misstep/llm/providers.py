"""One call through each SDK. They are slow to import, and they retry 429 and 5xx themselves."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from misstep.llm.errors import LlmError
from misstep.llm.spec import Access

if TYPE_CHECKING:
    from anthropic import Anthropic
    from openai import OpenAI

CONNECT_SECONDS = 10
LONGEST_RETRY_AFTER = 120  # seconds
LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
ANTHROPIC_VERSION = "2023-06-01"
STATUS_SENT = "status_sent"  # a response's extension, where its status has been put right


@dataclass(frozen=True)
class Request:
    system: str
    prompt: str
    reply: type[BaseModel]
    max_tokens: int | None
    enforce_schema: bool = True
    # These two are for OpenAI's format alone.
    limit_name: str = "max_completion_tokens"
    temperature: float | None = None


@dataclass(frozen=True)
class Completion:
    text: str
    stop_reason: str | None
    prompt_tokens: int = 0  # 0 if the server does not say


Send = Callable[[Request], Completion]


def openai_client(access: Access) -> "OpenAI":
    import openai

    return openai.OpenAI(
        api_key=access.key,
        base_url=access.spec.url or openai.not_given,
        **_connection(openai, access, {"authorization": f"Bearer {access.key}"}),
    )


def anthropic_client(access: Access) -> "Anthropic":
    import anthropic

    headers = {"x-api-key": access.key, "anthropic-version": ANTHROPIC_VERSION}
    return anthropic.Anthropic(
        api_key=access.key, base_url=access.spec.url, **_connection(anthropic, access, headers)
    )


def openai_sender(access: Access) -> Send:
    import openai

    client = openai_client(access)

    def send(request: Request) -> Completion:
        # A tool's parameters are the schema in its strict form.
        schema = openai.pydantic_function_tool(request.reply)["function"]["parameters"]
        named = {"name": request.reply.__name__, "schema": schema, "strict": True}
        form = {"type": "json_schema", "json_schema": named}
        options: dict[str, Any] = {
            request.limit_name: request.max_tokens,
            "temperature": request.temperature,
            "response_format": form if request.enforce_schema else None,
        }
        response = client.chat.completions.create(
            model=access.spec.model,
            messages=[
                {"role": "system", "content": _system(request, schema, access)},
                {"role": "user", "content": request.prompt},
            ],
            **{name: value for name, value in options.items() if value is not None},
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

    client = anthropic_client(access)

    def send(request: Request) -> Completion:
        schema = anthropic.transform_schema(request.reply)
        form: Any = {"format": {"type": "json_schema", "schema": schema}}
        response = client.messages.create(
            model=access.spec.model,
            system=_system(request, schema, access),
            messages=[{"role": "user", "content": request.prompt}],
            output_config=form if request.enforce_schema else anthropic.omit,
            max_tokens=required_limit(request),
            timeout=client.timeout,  # without its own, the SDK refuses a large `max_tokens`
        )
        text = "".join(block.text for block in response.content if block.type == "text")
        return Completion(text, response.stop_reason)

    return send


def required_limit(request: Request) -> int:
    """Anthropic's format has no request without a limit."""
    if request.max_tokens is None:
        raise LlmError("the prompt and its reply are too long for the model", "too_long")
    return request.max_tokens


def _system(request: Request, schema: object, access: Access) -> str:
    """Other servers ignore the schema, or enforce it without showing it to the model."""
    if request.enforce_schema and not access.spec.url:
        return request.system
    ask = "Reply with one JSON object that fits this schema"
    return f"{request.system}\n\n{ask}: {json.dumps(schema)}"


def _connection(sdk: ModuleType, access: Access, headers: dict[str, str]) -> dict[str, Any]:
    return {
        # A bare number would also be the wait for a host that never answers.
        "timeout": sdk.Timeout(access.timeout, connect=min(access.timeout, CONNECT_SECONDS)),
        "http_client": sdk.DefaultHttpxClient(
            follow_redirects=False,
            mounts={f"all://{host}": None for host in LOOPBACK},  # never through a proxy
            event_hooks={
                "request": [partial(_send_only, headers)] if access.spec.url else [],
                "response": [_expose_error, _refuse_long_wait],
            },
        ),
    }


def _send_only(headers: dict[str, str], request: Any) -> None:
    """The SDKs add keys, ids and headers from the environment, meant for their own service."""
    request.headers.clear()
    request.headers.update(
        {
            "host": request.url.netloc.decode(),
            "user-agent": "misstep",
            "accept": "application/json",
            "content-type": "application/json",
            "content-length": str(len(request.content)),
            **headers,
        }
    )


def _expose_error(response: Any) -> None:
    """Gateways send errors with status 200. Given its true status, one is retried as any other."""
    if response.status_code != 200:
        return
    with suppress(ValueError, AttributeError, LookupError, TypeError):  # not JSON of this shape
        body = json.loads(response.read())
        choice = (body.get("choices") or [{}])[0]
        error = body.get("error") or choice.get("error")
        if error or choice.get("finish_reason") == "error":
            code = str(error.get("code")) if isinstance(error, dict) else ""
            response.extensions[STATUS_SENT] = 200
            response.status_code = int(code) if code.isdecimal() and 400 <= int(code) < 600 else 500


def _refuse_long_wait(response: Any) -> None:
    """Anthropic's SDK would sleep for as long as it is told, even for days."""
    seconds = response.headers.get("retry-after", "")
    if seconds.isdecimal() and float(seconds) > LONGEST_RETRY_AFTER:
        response.headers["x-should-retry"] = "false"
