"""The common form of every tool's log: answers, each with its graders' verdicts."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from pydantic_core import to_json

from misstep.corpus.limits import check_size
from misstep.corpus.paths import value_at
from misstep.corpus.tables import cell_text
from misstep.schema.rows import PROMPT
from misstep.schema.traces import Record


@dataclass(frozen=True)
class Verdict:
    grader: str | None
    passed: bool | None = None  # None for a graded score with no threshold
    score: float | None = None
    explanation: str | None = None
    original_reason: str | None = None  # the tool's text, if `explanation` replaces it
    error: str | None = None  # why nothing was judged


@dataclass(frozen=True)
class Answer:
    """One model's one attempt at one case."""

    name: str | None  # the case's own, if the user gave it one
    question: object  # identifies the case if its name is missing or shared
    model: str | None
    task: str | None
    run: str | None  # without it, a cached answer in a later run would count as a repeated row
    verdicts: list[Verdict]
    input: object = None
    output: object = None
    target: object = None
    metadata: object = None
    epoch: int | None = None  # counted, if the tool does not number its repeats
    prompt: str | None = None
    context: list[str] = field(default_factory=list)  # the passages that the model was given
    messages: list[Record] = field(default_factory=list)


def text_at(value: object, *paths: str) -> str | None:
    """The first non-empty value at any of these paths, as text."""
    return next(filter(None, (cell_text(value_at(value, path)) for path in paths)), None)


def truth(value: object) -> bool | None:
    return value if isinstance(value, bool) else None


def number(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and abs(value) < 1e300 else None


def answer_rows(answers: Sequence[Answer]) -> Iterator[Record]:
    """One row for each answer, with its transcript: what a judge needs."""
    for answer, shared in zip(answers, _case_columns(answers), strict=True):
        seen = {name: part for name in ("context", "messages") if (part := getattr(answer, name))}
        yield {"id": shared["case"]} | shared | _content(answer) | _outcome(answer) | seen


def _outcome(answer: Answer) -> Record:
    """Whether every grader passed the answer, if that is known. Judges are not shown it."""
    passes = {verdict.passed for verdict in answer.verdicts}
    return {"is_correct": False if False in passes else passes == {True} or None}


def verdict_rows(answers: Sequence[Answer]) -> Iterator[Record]:
    for answer, shared in zip(answers, _case_columns(answers), strict=True):
        content = _content(answer)
        seen: Counter[str | None] = Counter()
        for verdict in answer.verdicts:
            seen[grader := verdict.grader] += 1
            # Runs are paired by case, grader and epoch, so a second `contains` needs its own name.
            name = f"{grader} {seen[grader]}" if seen[grader] > 1 else grader
            yield shared | vars(verdict) | {"grader": name} | content


def within_limit(rows: Iterator[Record]) -> Iterator[Record]:
    """Enforce the size limit on the rows, which repeat data and can far exceed their log."""
    size = 0
    for row in rows:
        check_size(size := size + len(to_json(row)))
        yield row


def _content(answer: Answer) -> Record:
    texts = {name: cell_text(getattr(answer, name)) for name in ("input", "output", "target")}
    return texts | {"metadata": answer.metadata or None, "run": answer.run}


def _case_columns(answers: Sequence[Answer]) -> Iterator[Record]:
    """The columns that identify each answer. Positions are not used, as they vary by run."""
    digests = [digest_of(answer.question) for answer in answers]
    named: dict[str | None, set[str]] = defaultdict(set)
    for answer, digest in zip(answers, digests, strict=True):
        named[answer.name].add(digest)
    attempts: Counter[tuple[str | None, ...]] = Counter()
    for answer, digest in zip(answers, digests, strict=True):
        is_enough = answer.name and len(named[answer.name]) == 1
        case = answer.name if is_enough else f"{answer.name or 'case'} {digest}"
        attempts[key := (case, answer.model, answer.prompt)] += 1
        row = {"case": case, "model": answer.model, "task": answer.task}
        prompt = {PROMPT: answer.prompt} if answer.prompt else {}
        yield row | prompt | {"epoch": answer.epoch or attempts[key]}


def digest_of(question: Any) -> str:
    return sha256(json.dumps(question, sort_keys=True).encode()).hexdigest()[:12]
