"""Find the LLM calls that have no stored answer, and make them concurrently within limits."""

import logging
import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

from misstep.judges.answers import Answer, Answers
from misstep.judges.prompts import question_about
from misstep.llm import Llm, LlmError, connect
from misstep.llm.spec import parse_spec
from misstep.schema.errors import MisstepError
from misstep.schema.traces import Step, Trace

log = logging.getLogger(__name__)


class Question(Protocol):
    """Anything that one call asks. Its token counts are estimates."""

    @property
    def key(self) -> str: ...
    @property
    def input_tokens(self) -> int: ...
    @property
    def output_tokens(self) -> int: ...
    @property
    def reply_limit(self) -> int: ...
    def ask(self, llm: Any, max_tokens: int) -> Answer: ...


Call = tuple[str, Question]  # the judge's name, and what it is asked

UNBILLED = ("unusable", "failed")  # no model answered, so a retry is not billed twice
GIVE_UP_AFTER = {"unusable": 3, "failed": 10}  # consecutive such failures, by the last one's kind
PROGRESS_SECONDS = 10


@dataclass(frozen=True)
class Limits:
    concurrency: int = 4
    calls_per_minute: float | None = None
    max_calls: int | None = None
    context_tokens: int | None = None
    reply_tokens: int | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and not (value > 0 or (name, value) == ("max_calls", 0)):
                raise MisstepError(f"--{name.replace('_', '-')} must be above 0.")

    def fits(self, question: Question) -> bool:
        needed = question.input_tokens + question.output_tokens
        return self.context_tokens is None or needed <= self.context_tokens

    def room_for_reply(self, question: Question) -> int:
        room = self.reply_tokens or question.reply_limit
        return (
            min(room, self.context_tokens - question.input_tokens) if self.context_tokens else room
        )


Judges = str | Llm | Sequence[str | Llm]


def panel_of(judges: Judges) -> dict[str, str | Llm]:
    """Each judge by its name. None is connected yet, so a dry run needs no key."""
    every = [judges] if isinstance(judges, str) or not isinstance(judges, Sequence) else judges
    panel = {(parse_spec(j) if isinstance(j, str) else j).name: j for j in every}
    if not every or len(panel) < len(every):
        raise MisstepError("Name at least one judge with --llm, and each of them only once.")
    return panel


def connected(panel: dict[str, str | Llm], limits: Limits | None = None) -> dict[str, Llm]:
    """Connect each judge. If the user set a reply limit, thinking gets no extra tokens."""
    to = partial(connect, thinking_tokens=0) if limits and limits.reply_tokens else connect
    return {name: to(j) if isinstance(j, str) else j for name, j in panel.items()}


def is_reachable(llm: Llm) -> bool:
    """Whether the judge is up, going by one small call."""
    question = question_about(Trace((Step(1, "1 + 1 = 2."),), question="What is 1 + 1?"), [], False)
    return _ask(llm, question, question.reply_limit).failure not in UNBILLED


def pending_calls(calls: Sequence[Call], answers: Answers, limits: Limits) -> list[Call]:
    """The calls that have no good answer yet, with those never tried first."""
    distinct = {(judge, q.key): (judge, q) for judge, q in calls if limits.fits(q)}
    stored = [(call, answers.get(*key)) for key, call in distinct.items()]
    untried = [call for call, answer in stored if answer is None]
    # Billed failures, such as invalid replies, are retried only once every call has been tried.
    again = [
        (answer.tries, call)
        for call, answer in stored
        if answer and answer.failure and (answer.failure in UNBILLED or not untried)
    ]
    return untried + [call for _, call in sorted(again, key=lambda pair: pair[0])]


def make_calls(
    plan: Callable[[], Sequence[Call]], llms: Mapping[str, Llm], answers: Answers, limits: Limits
) -> int:
    """Make the pending calls, replanning after each round. Returns how many were made."""
    made, tried, throttle = 0, set(), _Throttle()
    owed = pending_calls(plan(), answers, limits)
    while owed := owed[: None if limits.max_calls is None else limits.max_calls - made]:
        made += _make_round(owed, llms, answers, limits, throttle)
        tried |= {(judge, question.key) for judge, question in owed}
        owed = [
            (judge, question)
            for judge, question in pending_calls(plan(), answers, limits)
            if (judge, question.key) not in tried and not answers.get(judge, question.key)
        ]
    return made


@dataclass
class _Throttle:
    """The rate limit and failure counts, which persist across rounds."""

    in_a_row: Counter[str] = field(default_factory=Counter)
    dropped: set[str] = field(default_factory=set)
    next_start: float = 0.0


def _make_round(
    calls: Sequence[Call],
    llms: Mapping[str, Llm],
    answers: Answers,
    limits: Limits,
    throttle: _Throttle,
) -> int:
    """Store each answer as it returns."""
    stopped, turn = threading.Event(), threading.Lock()
    in_a_row, dropped = throttle.in_a_row, throttle.dropped

    def make(judge: str, question: Question) -> bool:
        known = answers.get(judge, question.key)
        with turn:
            if judge in dropped or stopped.wait(throttle.next_start - time.monotonic()):
                return False
            if limits.calls_per_minute:
                throttle.next_start = time.monotonic() + 60 / limits.calls_per_minute
        answer = _ask(llms[judge], question, limits.room_for_reply(question))
        answer.tries = 1 + (known.tries if known else 0)
        answers.put(judge, question.key, answer)
        in_a_row[judge] = in_a_row[judge] + 1 if answer.failure in UNBILLED else 0
        if in_a_row[judge] >= GIVE_UP_AFTER.get(answer.failure or "", math.inf):
            dropped.add(judge)
        return True

    made, logged = 0, 0.0
    with ThreadPoolExecutor(limits.concurrency) as pool:
        try:
            futures = [pool.submit(make, *call) for call in calls]
            for done, future in enumerate(as_completed(futures), 1):
                made += future.result()
                if time.monotonic() - logged >= PROGRESS_SECONDS:
                    logged = time.monotonic()
                    log.info("Asking: %d of %d calls done", done, len(calls))
        finally:
            stopped.set()  # on Ctrl-C, calls under way are still stored, and no more start
    return made


def answer_to(judge: str, question: Question, answers: Answers, limits: Limits) -> Answer:
    """The stored answer, or the reason why there is none."""
    stored = answers.get(judge, question.key)
    if not (stored and not stored.failure) and not limits.fits(question):
        return Answer(failure="too_long", error="the trace is too long for --context-tokens")
    return stored or Answer(error="not asked yet")


def _ask(llm: Llm, question: Question, max_tokens: int) -> Answer:
    try:
        return question.ask(llm, max_tokens)
    except LlmError as error:
        return Answer(failure=error.kind, error=str(error))
