"""Send one request through each SDK. The SDKs retry 429 and 5xx themselves, and import slowly."""

import json
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Any

from pydantic import BaseModel

from misstep.llm.errors import LlmError
from misstep.llm.spec import Access, Spec

CONNECT_SECONDS = 10
LONGEST_RETRY_AFTER = 120  # seconds
LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
ANTHROPIC_VERSION = "2023-06-01"
STATUS_SENT = "status_sent"  # the response extension that keeps a status which we rewrote


@dataclass(frozen=True)
class Request:
    system: str
    prompt: str
    reply: type[BaseModel] | None  # None asks for free text
    max_tokens: int | None
    prefill: str = ""  # the start of the reply, for the model to continue
    enforce_schema: bool = True
    # Only OpenAI's format uses these two.
    limit_name: str = "max_completion_tokens"
    temperature: float | None = None

    @property
    def messages(self) -> list[Any]:
        prefill = [{"role": "assistant", "content": self.prefill}] if self.prefill else []
        return [{"role": "user", "content": self.prompt}, *prefill]


@dataclass(frozen=True)
class Completion:
    text: str
    stop_reason: str | None
    prompt_tokens: int = 0  # 0 if the server does not say
    thinking: str = ""  # if the server returns it separately from the text


class OpenAiProvider:
    def __init__(self, access: Access) -> None:
        import openai

        self.sdk, self._spec = openai, access.spec
        self._client = openai.OpenAI(
            api_key=access.key,
            base_url=access.spec.url or openai.not_given,
            **_connection(openai, access, {"authorization": f"Bearer {access.key}"}),
        )

    def send(self, request: Request) -> Completion:
        messages = request.messages
        options: dict[str, Any] = {
            request.limit_name: request.max_tokens,
            "temperature": request.temperature,
        }
        if request.reply:
            # This is the SDK's only public way to get a schema in strict form.
            schema = self.sdk.pydantic_function_tool(request.reply)["function"]["parameters"]
            messages.insert(0, {"role": "system", "content": _system(request, schema, self._spec)})
            if request.enforce_schema:
                named = {"name": request.reply.__name__, "schema": schema, "strict": True}
                options["response_format"] = {"type": "json_schema", "json_schema": named}
        if request.prefill and self._spec.url:  # without these, vLLM starts a new turn
            options["extra_body"] = {"continue_final_message": True, "add_generation_prompt": False}
        response = self._client.chat.completions.create(
            model=self._spec.model,
            messages=messages,
            **{name: value for name, value in options.items() if value is not None},
        )
        choice = response.choices[0]
        extra = choice.message.model_extra or {}
        return Completion(
            choice.message.content or "",
            "refusal" if choice.message.refusal else choice.finish_reason,
            getattr(response.usage, "prompt_tokens", None) or 0,
            extra.get("reasoning_content") or extra.get("reasoning") or "",
        )


class AnthropicProvider:
    def __init__(self, access: Access) -> None:
        import anthropic

        self.sdk, self._spec = anthropic, access.spec
        headers = {"x-api-key": access.key, "anthropic-version": ANTHROPIC_VERSION}
        self._client = anthropic.Anthropic(
            api_key=access.key, base_url=access.spec.url, **_connection(anthropic, access, headers)
        )

    def send(self, request: Request) -> Completion:
        if request.max_tokens is None:  # Anthropic's format requires a limit
            raise LlmError("the prompt and its reply are too long for the model", "too_long")
        options: dict[str, Any] = {}
        if request.reply:
            schema = self.sdk.transform_schema(request.reply)
            options["system"] = _system(request, schema, self._spec)
            if request.enforce_schema:
                options["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        response = self._client.messages.create(
            model=self._spec.model,
            messages=request.messages,
            max_tokens=request.max_tokens,
            timeout=self._client.timeout,  # without one, the SDK refuses a large `max_tokens`
            **options,
        )
        # Thinking blocks are skipped: they are summaries, not the model's chain of thought.
        text = "".join(block.text for block in response.content if block.type == "text")
        return Completion(text, response.stop_reason)


def _system(request: Request, schema: object, spec: Spec) -> str:
    """Add the schema to the prompt unless a hosted service enforces it.

    Other servers may ignore the schema, or enforce it without showing it to the model.
    """
    if request.enforce_schema and not spec.url:
        return request.system
    ask = "Reply with one JSON object that fits this schema"
    return f"{request.system}\n\n{ask}: {json.dumps(schema)}"


def _connection(sdk: ModuleType, access: Access, headers: dict[str, str]) -> dict[str, Any]:
    return {
        # A single number would apply the long reply timeout to connecting too.
        "timeout": sdk.Timeout(access.timeout, connect=min(access.timeout, CONNECT_SECONDS)),
        "http_client": sdk.DefaultHttpxClient(
            follow_redirects=False,
            mounts={f"all://{host}": None for host in LOOPBACK},  # never through a proxy
            event_hooks={
                "request": [partial(_replace_headers, headers)] if access.spec.url else [],
                "response": [_unmask_error_status, _refuse_long_wait],
            },
        ),
    }


def _replace_headers(headers: dict[str, str], request: Any) -> None:
    """Drop the keys and headers that the SDKs take from the environment for their own service."""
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


def _unmask_error_status(response: Any) -> None:
    """Some gateways send errors with status 200. Rewrite the status so that the SDK retries."""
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
    """Anthropic's SDK obeys any Retry-After, even one of days."""
    seconds = response.headers.get("retry-after", "")
    if seconds.isdecimal() and float(seconds) > LONGEST_RETRY_AFTER:
        response.headers["x-should-retry"] = "false"
