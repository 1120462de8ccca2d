"""From a completion to a typed reply."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from misstep.llm.errors import Failure, LlmError
from misstep.llm.providers import Completion

Reply = TypeVar("Reply", bound=BaseModel)

SMALLEST_CONTEXT = 1000  # a lower count of prompt tokens is a dummy value, not truncation
CUT_OFF = ("length", "max_tokens")
BAD_STOPS: dict[str | None, tuple[str, Failure]] = {
    **dict.fromkeys(CUT_OFF, ("the reply was cut off", "cut_off")),
    **dict.fromkeys(["refusal", "content_filter"], ("the model refused", "refused")),
    "model_context_window_exceeded": ("the model's context ran out", "too_long"),
    "schema_enforcement_failed": ("the reply does not fit the schema", "invalid"),
}
FENCE = re.compile(r"^\s*(```(json)?)?\s*|```\s*$")


def check_completion(completion: Completion, sent: str, provider: str) -> None:
    if _prompt_was_cut(completion.prompt_tokens, sent, provider):
        raise LlmError(
            f"the server cut the prompt to {completion.prompt_tokens:,} tokens", "too_long"
        )
    if completion.stop_reason in BAD_STOPS:
        raise LlmError(*BAD_STOPS[completion.stop_reason])
    if not completion.text.strip():
        raise LlmError("the reply is empty", "invalid")


def parse_reply(text: str, reply: type[Reply]) -> Reply:
    *earlier, last = _candidate_answers(text)
    for answer in earlier:
        with suppress(ValidationError):
            return reply.model_validate_json(answer)
    return reply.model_validate_json(last)


def ran_out_while_thinking(completion: Completion) -> bool:
    """Whether the token limit was reached before the JSON answer began."""
    return completion.stop_reason in CUT_OFF and not next(
        _candidate_answers(completion.text)
    ).startswith("{")


def _candidate_answers(text: str) -> Iterator[str]:
    """The whole text, then the text after each </think>.

    The opening tag may be in the chat template, and the text may quote the closing one.
    """
    for start in (0, *(tag.end() for tag in re.finditer("</think>", text))):
        yield FENCE.sub("", text[start:])


def _prompt_was_cut(tokens: int, sent: str, provider: str) -> bool:
    """Ollama silently truncates a long prompt. Only its reported token count shows that."""
    if tokens < SMALLEST_CONTEXT:
        return False
    # It truncates to its context size or half of that (a power of two), plus up to three tokens.
    at_limit = provider == "ollama" and any((tokens - more).bit_count() == 1 for more in range(4))
    # A word is at least one token, and a token is about four bytes.
    return tokens < len(sent.split()) or (at_limit and 4 * tokens < len(sent.encode()))
