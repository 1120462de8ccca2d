"""Which calls are still owed, and making them: side by side, at a set pace, up to a cap."""

import logging
import math
import threading
import time
from collections import Counter
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import partial

from misstep.judges.answers import Answer, Answers, StepAnswer
from misstep.judges.prompts import NO_CATEGORY, Question, question_about
from misstep.judges.votes import Judged
from misstep.llm import Llm, LlmError, connect
from misstep.llm.spec import parse_spec
from misstep.schema.errors import MisstepError
from misstep.schema.traces import Step, Trace

log = logging.getLogger(__name__)

Call = tuple[str, Question]  # the judge's name, and what it is asked

UNPAID = ("unusable", "failed")  # no model answered, so asking again costs nothing twice
GIVE_UP_AFTER = {"unusable": 3, "failed": 10}  # unpaid failures in a row, by the last one's kind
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
    """A limit on the reply that the user gave holds for thinking too."""
    to = partial(connect, thinking_tokens=0) if limits and limits.reply_tokens else connect
    return {name: to(j) if isinstance(j, str) else j for name, j in panel.items()}


def answers_at_all(llm: Llm) -> bool:
    """Whether the judge is up, going by one small call."""
    question = question_about(Trace((Step(1, "1 + 1 = 2."),), question="What is 1 + 1?"), [], False)
    return _ask(llm, question, question.reply_limit).failure not in UNPAID


def owed_calls(
    questions: Sequence[Question], judges: Collection[str], answers: Answers, limits: Limits
) -> list[Call]:
    """Trace by trace, so that a capped run leaves whole panels."""
    distinct = {question.key: question for question in questions if limits.fits(question)}
    stored = [((j, q), answers.get(j, q.key)) for q in distinct.values() for j in judges]
    untried = [call for call, answer in stored if answer is None]
    # A resumed run does not buy a bad reply again. Running a finished one again does.
    again = [
        (answer.tries, call)
        for call, answer in stored
        if answer and answer.failure and (answer.failure in UNPAID or not untried)
    ]
    return untried + [call for _, call in sorted(again, key=lambda pair: pair[0])]


def make_calls(
    calls: Sequence[Call], llms: dict[str, Llm], answers: Answers, limits: Limits
) -> int:
    """Store each answer as it returns, and count the calls that were made."""
    calls = calls[: limits.max_calls]
    stopped, turn = threading.Event(), threading.Lock()
    in_a_row: Counter[str] = Counter()
    dropped: set[str] = set()
    next_start = 0.0

    def make(judge: str, question: Question) -> bool:
        nonlocal next_start
        if (known := answers.get(judge, question.key)) and known.steps:
            return False  # a flow is trying this stage again
        with turn:
            if judge in dropped or stopped.wait(next_start - time.monotonic()):
                return False
            if limits.calls_per_minute:
                next_start = time.monotonic() + 60 / limits.calls_per_minute
        answer = _ask(llms[judge], question, limits.room_for_reply(question))
        answer.tries = 1 + (known.tries if known else 0)
        answers.put(judge, question.key, answer)
        in_a_row[judge] = in_a_row[judge] + 1 if answer.failure in UNPAID else 0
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
                    log.info("Judging: %d of %d calls done", done, len(calls))
        finally:
            stopped.set()  # on Ctrl-C, calls under way are still stored, and no more start
    return made


def judged_traces(
    traces: Sequence[Trace],
    questions: Sequence[Question],
    judges: Collection[str],
    answers: Answers,
    limits: Limits,
) -> list[Judged]:
    """Each trace with every judge's answer, or the reason why there is none."""
    return [
        Judged(trace, {judge: _answer_of(judge, question, answers, limits) for judge in judges})
        for trace, question in zip(traces, questions, strict=True)
    ]


def _answer_of(judge: str, question: Question, answers: Answers, limits: Limits) -> Answer:
    stored = answers.get(judge, question.key)
    if not (stored and stored.steps) and not limits.fits(question):
        return Answer(failure="too_long", error="the trace is too long for --context-tokens")
    return stored or Answer(error="not asked yet")


def _ask(llm: Llm, question: Question, max_tokens: int) -> Answer:
    try:
        reply = llm.ask(question.system, question.prompt, question.reply, max_tokens)
    except LlmError as error:
        return Answer(failure=error.kind, error=str(error))
    steps = [StepAnswer(**opinion) for opinion in reply.model_dump().values()]
    for step in steps:
        if step.verdict == "faithful" or step.category == NO_CATEGORY:
            step.category = None
    return Answer(steps=steps)
