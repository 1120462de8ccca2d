"""Free text from an LLM, from the start or from where a given text stops."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from misstep.llm.client import THINKING_TOKENS, _Endpoint, _timeout
from misstep.llm.errors import LlmError
from misstep.llm.providers import (
    Completion,
    Request,
    Send,
    anthropic_client,
    openai_client,
    required_limit,
)
from misstep.llm.replies import BAD_STOPS, CUT_OFF
from misstep.llm.spec import Access, parse_spec, read_key


@dataclass(frozen=True)
class _Writing(Request):
    start: str = ""

    @property
    def messages(self) -> Any:
        begun = [{"role": "assistant", "content": self.start}] if self.start else []
        return [{"role": "user", "content": self.prompt}, *begun]


class Writer(_Endpoint):
    """An `Llm` that also writes, with the same keys, retries and errors."""

    def __init__(self, spec: str) -> None:
        parsed = parse_spec(spec)
        super().__init__(access := Access(parsed, read_key(parsed), _timeout()), THINKING_TOKENS)
        typed = self._send
        free = (_anthropic if parsed.provider == "anthropic" else _openai)(access)
        self._send = lambda request: (free if isinstance(request, _Writing) else typed)(request)

    def write(self, prompt: str, start: str, max_tokens: int) -> tuple[str, bool]:
        """What follows `start`, thinking included, and whether the limit cut it off.

        Not every server goes on from `start`. Some refuse, and some begin a new reply.
        """
        start = start.rstrip()  # Anthropic refuses a start that ends in a space
        try:
            done = self._complete(_Writing("", prompt, BaseModel, max_tokens, False, start=start))
            if done.stop_reason in BAD_STOPS and done.stop_reason not in CUT_OFF:
                raise LlmError(*BAD_STOPS[done.stop_reason])
            return self._hide_key(done.text).removeprefix(start), done.stop_reason in CUT_OFF
        except Exception as error:
            cause, kind = self._explain(error)
        raise LlmError(" ".join(self._hide_key(cause).split())[:300], kind)


def _openai(access: Access) -> Send:
    client = openai_client(access)

    def send(request: Any) -> Completion:
        options = {request.limit_name: request.max_tokens, "temperature": request.temperature}
        if request.start and access.spec.url:  # without these, vLLM closes the turn
            options["extra_body"] = {"continue_final_message": True, "add_generation_prompt": False}
        choice = client.chat.completions.create(
            model=access.spec.model,
            messages=request.messages,
            **{name: value for name, value in options.items() if value is not None},
        ).choices[0]
        extra = choice.message.model_extra or {}
        thinking = extra.get("reasoning_content") or extra.get("reasoning")
        return Completion(
            "\n\n".join(filter(None, (thinking, choice.message.content))),
            "refusal" if choice.message.refusal else choice.finish_reason,
        )

    return send


def _anthropic(access: Access) -> Send:
    client = anthropic_client(access)

    def send(request: Any) -> Completion:
        response = client.messages.create(
            model=access.spec.model,
            messages=request.messages,
            max_tokens=required_limit(request),
            timeout=client.timeout,
        )
        # Its thinking blocks are summaries, so they are not the chain.
        text = "".join(block.text for block in response.content if block.type == "text")
        return Completion(text, response.stop_reason)

    return send
