"""The LLM client: a validated reply, or an `LlmError` with the cause."""

import math
import os
from collections.abc import Callable
from dataclasses import replace
from typing import Protocol, TypeVar

from pydantic import ValidationError

from misstep.llm.errors import Failure, LlmError
from misstep.llm.providers import (
    STATUS_SENT,
    AnthropicProvider,
    Completion,
    OpenAiProvider,
    Request,
)
from misstep.llm.refusals import failure_of, without_rejected_option
from misstep.llm.replies import (
    BAD_STOPS,
    CUT_OFF,
    Reply,
    check_completion,
    parse_reply,
    ran_out_while_thinking,
)
from misstep.llm.spec import Access, parse_spec, read_key
from misstep.schema.errors import MisstepError, first_problem

T = TypeVar("T")

MAX_TOKENS = 4096
THINKING_TOKENS = 16_000
TIMEOUT_VARIABLE = "MISSTEP_LLM_TIMEOUT"


class Llm(Protocol):
    @property
    def name(self) -> str:
        """The spec. It is safe to store."""

    def ask(
        self, system: str, prompt: str, reply: type[Reply], max_tokens: int = MAX_TOKENS
    ) -> Reply:
        """A validated reply, or `LlmError`. Threads may share one `Llm`."""


def connect(spec: str, thinking_tokens: int = THINKING_TOKENS) -> "Endpoint":
    """Check the spec and find its key. No request is made.

    A model that spends all of `max_tokens` on thinking is asked again with `thinking_tokens` more.
    """
    parsed = parse_spec(spec)
    return Endpoint(Access(parsed, read_key(parsed), _timeout()), thinking_tokens)


def _timeout() -> float:
    try:
        if 0 < (seconds := float(os.environ.get(TIMEOUT_VARIABLE) or 600)) < math.inf:
            return seconds
    except ValueError:
        pass
    raise MisstepError(f"{TIMEOUT_VARIABLE} must be a number of seconds above 0.")


class Endpoint:
    """An `Llm` behind an HTTP API. It remembers which options the server accepts."""

    def __init__(self, access: Access, thinking_tokens: int) -> None:
        self.name = access.spec.name
        self._access = access
        is_anthropic = access.spec.provider == "anthropic"
        self._provider = AnthropicProvider(access) if is_anthropic else OpenAiProvider(access)
        self._thinking_tokens, self._thinks = thinking_tokens, False
        # Self-hosted servers expect the two options that OpenAI's reasoning models reject.
        self._options: tuple[str, float | None] = (
            ("max_tokens", 0) if access.spec.url else ("max_completion_tokens", None)
        )

    def ask(
        self, system: str, prompt: str, reply: type[Reply], max_tokens: int = MAX_TOKENS
    ) -> Reply:
        def call() -> Reply:
            completion = self._complete_with_thinking(Request(system, prompt, reply, max_tokens))
            check_completion(completion, f"{system} {prompt}", self._access.spec.provider)
            return parse_reply(self._hide_key(completion.text), reply)

        return self._raising_llm_error(call)

    def write(self, prompt: str, prefill: str, max_tokens: int) -> tuple[str, bool]:
        """The free text after `prefill`, thinking included, and whether it was cut off.

        Not every server continues a prefill. Some refuse it, and some start a new reply.
        """
        prefill = prefill.rstrip()  # Anthropic refuses a prefill that ends in a space

        def call() -> tuple[str, bool]:
            request = Request("", prompt, None, max_tokens, prefill, enforce_schema=False)
            done = self._complete(request)
            if done.stop_reason in BAD_STOPS and done.stop_reason not in CUT_OFF:
                raise LlmError(*BAD_STOPS[done.stop_reason])
            text = "\n\n".join(filter(None, (done.thinking, done.text)))
            return self._hide_key(text).removeprefix(prefill), done.stop_reason in CUT_OFF

        return self._raising_llm_error(call)

    def _raising_llm_error(self, call: Callable[[], T]) -> T:
        try:
            return call()
        # The SDKs do not validate responses, so a malformed one can raise anything.
        except Exception as error:
            cause, kind = self._explain(error)
        # Raised outside the `except`, so it is not chained to the SDK's error, which has the key.
        line = " ".join(self._hide_key(cause).split())
        raise LlmError("".join(filter(str.isprintable, line))[:300], kind)

    def _complete_with_thinking(self, request: Request) -> Completion:
        if not self._thinks:
            completion = self._complete(request)
            if not (self._thinking_tokens and ran_out_while_thinking(completion)):
                return completion
            self._thinks = True
        limit = (request.max_tokens or 0) + self._thinking_tokens
        return self._complete(replace(request, max_tokens=limit))

    def _complete(self, request: Request) -> Completion:
        """Retry without each option that the server rejects. Rejected requests are not billed."""
        limit_name, temperature = self._options
        request = replace(request, limit_name=limit_name, temperature=temperature)
        while True:
            try:
                completion = self._provider.send(request)
            except self._provider.sdk.APIStatusError as error:
                simpler = without_rejected_option(request, error.status_code, error.response.text)
                if not simpler:
                    raise
                request = simpler
            else:
                self._options = request.limit_name, request.temperature
                return completion

    def _hide_key(self, text: str) -> str:
        key = self._access.key
        return text.replace(key, "[key]") if len(key) >= 8 else text  # shorter ones are dummies

    def _explain(self, error: Exception) -> tuple[str, Failure]:
        from httpx2 import ConnectTimeout  # both SDKs have imported it by now

        sdk = self._provider.sdk
        if isinstance(error, sdk.APITimeoutError) and not isinstance(
            error.__cause__, ConnectTimeout
        ):
            return f"no reply in {self._access.timeout:g} s (see {TIMEOUT_VARIABLE})", "failed"
        if isinstance(error, sdk.APIConnectionError):
            return "the server cannot be reached", "unusable"
        if isinstance(error, LlmError):
            return str(error), error.kind
        if isinstance(error, ValidationError):
            return f"the reply is invalid ({first_problem(error)})", "invalid"
        if not isinstance(error, sdk.APIStatusError):
            return "the server's response is not a chat completion", "failed"
        status, body = error.status_code, error.response.text
        if status == 401:  # the server's own message may quote part of the key
            return f"HTTP 401: check the key in {self._access.spec.key_variable}", "unusable"
        kind = failure_of(status, body)
        if kind == "too_long":
            return f"the prompt is too long for the model: {body}", kind
        return f"HTTP {error.response.extensions.get(STATUS_SENT, status)}: {body}", kind
