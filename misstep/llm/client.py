"""Ask an LLM for a typed reply, and say plainly why there is none."""

import math
import os
import re
from typing import Protocol, TypeVar

from pydantic import BaseModel, ValidationError

from misstep.llm.errors import Failure, LlmError
from misstep.llm.providers import Completion, anthropic_sender, openai_sender
from misstep.llm.spec import Access, parse_spec, read_key
from misstep.schema.errors import MisstepError

Reply = TypeVar("Reply", bound=BaseModel)

MAX_TOKENS = 4096  # a reasoning model's thinking counts too
TIMEOUT_VARIABLE = "MISSTEP_LLM_TIMEOUT"
SMALLEST_CONTEXT = 1000  # a smaller token count than this is made up, not a sign of cutting

BAD_STOPS: dict[str | None, tuple[str, Failure]] = {
    **dict.fromkeys(["length", "max_tokens"], ("the reply was cut off", "cut_off")),
    **dict.fromkeys(["refusal", "content_filter"], ("the model refused", "refused")),
    "model_context_window_exceeded": ("the model's context ran out", "too_long"),
    "schema_enforcement_failed": ("the reply does not fit the schema", "invalid"),
}
TOO_LONG = re.compile(r"(?i)context[ _](length|size|window)|too long|maximum (model )?length")
NO_CREDIT = re.compile("insufficient_quota|credit balance is too low")
# What models put around JSON when the server does not enforce the schema.
WRAPPING = re.compile(r"(?s)^\s*(<think>.*?</think>\s*)?(```(json)?)?|```\s*$")


class Llm(Protocol):
    @property
    def name(self) -> str:
        """The spec. It is safe to store."""

    def ask(
        self, system: str, prompt: str, reply: type[Reply], max_tokens: int = MAX_TOKENS
    ) -> Reply:
        """A validated reply, or `LlmError`. Threads may share one `Llm`."""


def connect(spec: str) -> Llm:
    """Check the spec and find its key. No request is made."""
    parsed = parse_spec(spec)
    return _Endpoint(Access(parsed, read_key(parsed), _timeout()))


def _timeout() -> float:
    try:
        if 0 < (seconds := float(os.environ.get(TIMEOUT_VARIABLE) or 600)) < math.inf:
            return seconds
    except ValueError:
        pass
    raise MisstepError(f"{TIMEOUT_VARIABLE} must be a number of seconds above 0.")


class _Endpoint:
    def __init__(self, access: Access) -> None:
        self.name = access.spec.name
        self._access = access
        sender = anthropic_sender if access.spec.provider == "anthropic" else openai_sender
        self._send = sender(access)

    def ask(
        self, system: str, prompt: str, reply: type[Reply], max_tokens: int = MAX_TOKENS
    ) -> Reply:
        try:
            completion = self._send(system, prompt, reply, max_tokens)
            _check(completion, words_sent=len(system.split()) + len(prompt.split()))
            return reply.model_validate_json(WRAPPING.sub("", self._hide_key(completion.text)))
        # The SDKs do not validate responses, so a strange server can raise anything in them.
        except Exception as error:
            cause, kind = self._explain(error)
        # Raised out here, it keeps no link to the SDK's error, which holds the key.
        line = " ".join(self._hide_key(cause).split())
        raise LlmError("".join(filter(str.isprintable, line))[:300], kind)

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
            return "the server's response is not a chat completion", "invalid"
        status, said = response.status_code, response.text
        if status == 401:  # the server's own message may quote part of the key
            return f"HTTP 401: check the key in {self._access.spec.key_variable}", "unusable"
        if status == 413 or (status in (400, 422, 500) and TOO_LONG.search(said)):
            return f"the prompt is too long for the model: {said}", "too_long"
        hopeless = status < 400 or status in (402, 403, 404, 405) or NO_CREDIT.search(said)
        return f"HTTP {status}: {said}", "unusable" if hopeless else "failed"


def _check(completion: Completion, words_sent: int) -> None:
    # Ollama drops what does not fit, and answers as usual. A word is at least one token.
    if SMALLEST_CONTEXT <= completion.prompt_tokens < words_sent:
        raise LlmError(
            f"the server cut the prompt to {completion.prompt_tokens:,} tokens", "too_long"
        )
    if completion.stop_reason in BAD_STOPS:
        raise LlmError(*BAD_STOPS[completion.stop_reason])
    if not completion.text.strip():
        raise LlmError("the reply is empty", "invalid")
