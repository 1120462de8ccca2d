"""DeepEval's test runs: cases, each with a verdict from every metric."""

import re
from collections.abc import Iterator
from pathlib import Path

from misstep.corpus.paths import objects_at, value_at
from misstep.corpus.tables import cell_text
from misstep.corpus.tools.answers import Answer, Verdict, digest_of, number, text_at, truth
from misstep.corpus.tools.assertions import stock_sentence
from misstep.schema.traces import Record

CASES = ("testCases", "conversationalTestCases")
LATEST = (".latest_test_run.json", ".latest_run_full.json")  # the same run, twice
NUMBERED = re.compile(r"(conversational_)?test_case_\d+")  # a default name, by position
OPENING = re.compile(r"The score is \d+(\.\d+)?,? because,? (of )?(?=\S)")
STOCK = {"Exact Match": "equals", "Pattern Match": "regex"}


def latest_run(folder: Path) -> list[Path]:
    """The hidden file in `.deepeval`, or in the project that has that folder."""
    found = (place / name for place in (folder, folder / ".deepeval") for name in LATEST)
    return [path for path in found if path.is_file()][:1]


def records(log: Record) -> list[Record] | None:
    run = _run(log)
    cases = [case for name in CASES for case in objects_at(run, f"{name}[]")]
    return cases if any("metricsData" in case for case in cases) else None


def answers(log: Record, cases: list[Record], notes: list[str]) -> Iterator[Answer]:
    # `evaluationModel` is the judge. The model under test is known only if the user logged it.
    model = text_at(_run(log), "hyperparameters.model", "hyperparameters.Model")
    task = text_at(_run(log), "datasetAlias")
    for case in cases:
        name, turns = text_at(case, "name"), objects_at(case, "turns[]")
        question = case.get("input") or case.get("scenario") or _text_by_role(turns, "user")
        yield Answer(
            name=None if NUMBERED.fullmatch(name or "") else name,
            question=question,
            model=model,
            task=task,
            run=digest_of(value_at(_run(log), "runDuration")),  # it has no id
            verdicts=[_verdict(m) for m in objects_at(case, "metricsData[]")] or [Verdict(None)],
            input=question,
            output=case.get("actualOutput") or _text_by_role(turns, "assistant"),
            target=case.get("expectedOutput") or case.get("expectedOutcome"),
            metadata=case.get("metadata") or case.get("additionalMetadata"),
            context=_retrieved([case, *turns]),
            messages=turns,
        )


def _run(log: Record) -> object:
    return value_at(log, "testRunData") or log


def _retrieved(holders: list[Record]) -> list[str]:
    """A conversation keeps the passages with each turn."""
    lists = (holder.get("retrievalContext") for holder in holders)
    passages = (cell_text(one) for some in lists if isinstance(some, list) for one in some)
    return list(dict.fromkeys(filter(None, passages)))


def _text_by_role(turns: list[Record], role: str) -> str | None:
    return "\n".join(text_at(t, "content") or "" for t in turns if t.get("role") == role) or None


def _verdict(metric: Record) -> Verdict:
    grader, reason = text_at(metric, "name"), text_at(metric, "reason")
    if error := text_at(metric, "error"):
        return Verdict(grader, error=error)
    # For some metrics a lower score is better, so the verdict comes from `success`.
    passed, score = truth(metric.get("success")), number(metric.get("score"))
    if grader in STOCK:
        return Verdict(
            grader, passed, score, None if passed else stock_sentence(STOCK[grader]), reason
        )
    if reason and (opening := OPENING.match(reason)):  # or reasons would cluster by score
        rest = reason[opening.end() :]
        return Verdict(grader, passed, score, rest[0].upper() + rest[1:], reason)
    return Verdict(grader, passed, score, reason)
