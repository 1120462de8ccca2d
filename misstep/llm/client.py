"""Ask an LLM for a typed reply, and say plainly why there is none."""

import math
import os
from dataclasses import replace
from typing import Protocol

from pydantic import ValidationError

from misstep.llm.errors import Failure, LlmError
from misstep.llm.providers import STATUS_SENT, Completion, Request, anthropic_sender, openai_sender
from misstep.llm.refusals import failure_of, plainer
from misstep.llm.replies import Reply, check_completion, parse_reply, thought_to_the_limit
from misstep.llm.spec import Access, parse_spec, read_key
from misstep.schema.errors import MisstepError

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


def connect(spec: str, thinking_tokens: int = THINKING_TOKENS) -> Llm:
    """Check the spec and find its key. No request is made.

    Once a model has spent all of `max_tokens` on thinking, it gets `thinking_tokens` more.
    """
    parsed = parse_spec(spec)
    return _Endpoint(Access(parsed, read_key(parsed), _timeout()), thinking_tokens)


def _timeout() -> float:
    try:
        if 0 < (seconds := float(os.environ.get(TIMEOUT_VARIABLE) or 600)) < math.inf:
            return seconds
    except ValueError:
        pass
    raise MisstepError(f"{TIMEOUT_VARIABLE} must be a number of seconds above 0.")


class _Endpoint:
    """It learns from the server's replies which options the model takes, and whether it thinks."""

    def __init__(self, access: Access, thinking_tokens: int) -> None:
        self.name = access.spec.name
        self._access = access
        sender = anthropic_sender if access.spec.provider == "anthropic" else openai_sender
        self._send = sender(access)
        self._thinking_tokens, self._thinks = thinking_tokens, False
        # Other servers expect the two options that OpenAI's reasoning models reject.
        self._options: tuple[str, float | None] = (
            ("max_tokens", 0) if access.spec.url else ("max_completion_tokens", None)
        )

    def ask(
        self, system: str, prompt: str, reply: type[Reply], max_tokens: int = MAX_TOKENS
    ) -> Reply:
        try:
            completion = self._complete_with_room(Request(system, prompt, reply, max_tokens))
            check_completion(completion, f"{system} {prompt}", self._access.spec.provider)
            return parse_reply(self._hide_key(completion.text), reply)
        # The SDKs do not validate responses, so a strange server can raise anything in them.
        except Exception as error:
            cause, kind = self._explain(error)
        # Raised out here, it keeps no link to the SDK's error, which holds the key.
        line = " ".join(self._hide_key(cause).split())
        raise LlmError("".join(filter(str.isprintable, line))[:300], kind)

    def _complete_with_room(self, request: Request) -> Completion:
        if not self._thinks:
            completion = self._complete(request)
            if not (self._thinking_tokens and thought_to_the_limit(completion)):
                return completion
            self._thinks = True
        room = (request.max_tokens or 0) + self._thinking_tokens
        return self._complete(replace(request, max_tokens=room))

    def _complete(self, request: Request) -> Completion:
        """Each turn of the loop drops an option, so it ends. A refused request costs nothing."""
        limit_name, temperature = self._options
        request = replace(request, limit_name=limit_name, temperature=temperature)
        while True:
            try:
                completion = self._send(request)
            except Exception as error:
                response = getattr(error, "response", None)
                if not (
                    changed := response and plainer(request, response.status_code, response.text)
                ):
                    raise
                request = changed
            else:
                self._options = request.limit_name, request.temperature
                return completion

    def _hide_key(self, text: str) -> str:
        key = self._access.key
        return text.replace(key, "[key]") if len(key) >= 8 else text  # shorter ones are dummies

    def _explain(self, error: Exception) -> tuple[str, Failure]:
        # Both SDKs use these names.
        name, beneath = type(error).__name__, type(error.__cause__).__name__
        if name == "APIConnectionError" or beneath == "ConnectTimeout":
            return "the server cannot be reached", "unusable"
        if name == "APITimeoutError":
            return f"no reply in {self._access.timeout:g} s (see {TIMEOUT_VARIABLE})", "failed"
        if isinstance(error, LlmError):
            return str(error), error.kind
        if isinstance(error, ValidationError):
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "it"
            return f"the reply is invalid ({place}: {first['msg']})", "invalid"
        if (response := getattr(error, "response", None)) is None:
            return "the server's response is not a chat completion", "failed"
        status, said = response.status_code, response.text
        if status == 401:  # the server's own message may quote part of the key
            return f"HTTP 401: check the key in {self._access.spec.key_variable}", "unusable"
        kind = failure_of(status, said)
        if kind == "too_long":
            return f"the prompt is too long for the model: {said}", kind
        return f"HTTP {response.extensions.get(STATUS_SENT, status)}: {said}", kind
