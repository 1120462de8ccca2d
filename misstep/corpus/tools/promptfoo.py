"""promptfoo's results: one for each test, prompt and provider, with a verdict per assertion."""

import re
from collections.abc import Iterator

from misstep.corpus.paths import objects_at, value_at
from misstep.corpus.tools.answers import Answer, Verdict, number, text_at, truth
from misstep.corpus.tools.assertions import CODE, stock_sentence
from misstep.schema.traces import Record

PROVIDER_ERROR = 2  # a `failureReason`. `error` is filled for a failed assertion too.
RETURNED = re.compile(r"(Custom function|Python code|Ruby code|Webhook) returned (true|false)\b")
CRASHED = re.compile(
    r"Custom function threw error|(Python|Ruby) code execution failed|Webhook error"
)


def is_result(record: object) -> bool:
    """A line of its JSON Lines output."""
    return isinstance(record, dict) and {"promptIdx", "testIdx", "provider"} <= record.keys()


def records(log: Record) -> list[Record] | None:
    if is_result(log):
        return [log]
    results = objects_at(log, "results.results[]") or objects_at(log, "results[]")
    is_log = any(is_result(r) or {"provider", "gradingResult"} <= r.keys() for r in results)
    return results if is_log else None


def answers(log: Record, results: list[Record], notes: list[str]) -> Iterator[Answer]:
    task = text_at(log, "config.description")
    run = text_at(log, "evalId") or text_at(results[0], "id")
    # They are saved as they finish, and repeats are numbered in the order of the tests.
    for result in sorted(results, key=lambda result: number(result.get("testIdx")) or 0):
        yield Answer(
            name=text_at(result, "testCase.description"),
            question=value_at(result, "testCase.vars") or result.get("vars"),
            model=text_at(result, "provider.label", "provider.id", "provider"),
            task=task,
            run=run,
            prompt=text_at(result, "prompt.label", "prompt.display"),
            verdicts=_verdicts(result),
            input=value_at(result, "prompt.raw"),
            output=value_at(result, "response.output"),
            metadata=value_at(result, "testCase.metadata"),
        )


def _verdicts(result: Record) -> list[Verdict]:
    grading = result.get("gradingResult")
    if result.get("failureReason") == PROVIDER_ERROR or not isinstance(grading, dict):
        return [Verdict(None, error=text_at(result, "error", "response.error"))]
    parts = objects_at(grading, "componentResults[]")
    # A result with members, such as an `assert-set`, is followed by them in the same list.
    return [_verdict(part) for part in parts or [grading] if not part.get("componentResults")]


def _verdict(part: Record) -> Verdict:
    kind, reason = text_at(part, "assertion.type") or "", text_at(part, "reason") or ""
    grader = text_at(part, "assertion.metric", "assertion.type")
    if value_at(part, "metadata.graderError") or CRASHED.match(reason):
        return Verdict(grader, error=reason or "the grader failed")
    passed, score = truth(part.get("pass")), number(part.get("score"))
    is_own_reason = kind.removeprefix("not-") in CODE and not RETURNED.match(reason)
    if is_own_reason or not (sentence := stock_sentence(kind)):
        return Verdict(grader, passed, score, reason or None)
    return Verdict(grader, passed, score, None if passed else sentence, reason)
