"""Make LLM calls whose prompts depend on earlier answers.

A probe is a plain function that is run repeatedly. Each run reads the stored answers, and records
the calls that it needs in order to get further.
"""

import json
from dataclasses import dataclass, field
from functools import cached_property

from pydantic import BaseModel

from misstep.judges.answers import Answer, Answers
from misstep.judges.calls import Call, Limits, Question, answer_to
from misstep.judges.prompts import tokens_in
from misstep.llm import Llm, LlmError
from misstep.llm.client import Endpoint
from misstep.schema.traces import Record, digest

CHAIN_TOKENS = 8000
ANSWER_TOKENS = 48
USUAL_TOKENS = 400  # of a reply, for estimates


@dataclass(frozen=True)
class TypedQuestion:
    system: str
    prompt: str
    shape: type[BaseModel]
    output_tokens: int = USUAL_TOKENS
    reply_limit: int = CHAIN_TOKENS

    @cached_property
    def key(self) -> str:
        return digest(self.system, self.prompt)

    @property
    def input_tokens(self) -> int:
        return tokens_in(self.system + self.prompt) + 120

    def ask(self, llm: Llm, max_tokens: int) -> Answer:
        reply = llm.ask(self.system, self.prompt, self.shape, max_tokens)
        return Answer(reply=reply.model_dump())


@dataclass(frozen=True)
class TextQuestion:
    prompt: str
    start: str = ""
    reply_limit: int = CHAIN_TOKENS

    @cached_property
    def key(self) -> str:
        return digest("written", self.prompt, self.start)

    @property
    def input_tokens(self) -> int:
        return tokens_in(self.prompt + self.start)

    @property
    def output_tokens(self) -> int:
        return min(self.reply_limit, USUAL_TOKENS)

    def ask(self, llm: Endpoint, max_tokens: int) -> Answer:
        is_short = self.reply_limit == ANSWER_TOKENS  # only its first line is read
        text, cut_off = llm.write(
            self.prompt, self.start, ANSWER_TOKENS if is_short else max_tokens
        )
        if cut_off and not is_short:
            raise LlmError("the reply was cut off (see --reply-tokens)", "cut_off")
        return Answer(reply={"text": text})


@dataclass(frozen=True)
class Asker:
    """Records each call, and returns its stored answer, or None if there is none yet."""

    answers: Answers
    limits: Limits
    calls: list[Call] = field(default_factory=list)

    def reply(self, llm: str, question: Question) -> Record | None:
        self.calls.append((llm, question))
        return answer_to(llm, question, self.answers, self.limits).reply or None

    def typed(self, llm: str, system: str, shown: Record, shape: type[BaseModel]) -> Record | None:
        return self.reply(llm, TypedQuestion(system, json.dumps(shown, ensure_ascii=False), shape))

    def written(
        self, llm: str, prompt: str, start: str = "", limit: int = CHAIN_TOKENS
    ) -> str | None:
        reply = self.reply(llm, TextQuestion(prompt, start, limit))
        return None if reply is None else str(reply["text"])
