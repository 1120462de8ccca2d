"""Inspect's logs: samples, each with a score from every scorer."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from misstep.corpus.paths import items_at, objects_at, value_at
from misstep.corpus.tables import cell_text, listed
from misstep.corpus.tools.answers import Answer, Verdict, number, text_at
from misstep.corpus.vocabulary import GRADES, TRUTHS, VERDICTS, word_key
from misstep.schema.traces import Record

# A scorer that compares strings gives the model's answer as its `explanation`, alone or after this.
BEFORE_ANSWER = ("Scoring pattern not matched in output:", "Choices were shuffled before")
NO_SCORE = ("grader_failed", "scoring_failed", "excluded")  # among a score's `reason`s
ACCURACY = ("accuracy", "inspect_ai/accuracy")
MANIFESTS = ("logs.json", "eval-set.json", "listing.json")
LOG_NAME = re.compile(r".*\.eval|\d{4}-\d\d-\d\dT.*\.json")


def manifests_among(files: Sequence[Path]) -> set[Path]:
    """The index files that Inspect writes in a folder of logs."""
    has_logs = any(LOG_NAME.fullmatch(file.name) for file in files)
    return {file for file in files if has_logs and file.name in MANIFESTS}


def records(log: Record) -> list[Record] | None:
    is_log = "status" in log and value_at(log, "eval.task") and value_at(log, "eval.model")
    return objects_at(log, "samples[]") if is_log else None


def answers(log: Record, samples: list[Record], notes: list[str]) -> Iterator[Answer]:
    if (status := text_at(log, "status")) != "success":
        notes.append(f"the run's status is {status!r:.60}, so it may lack samples.")
    scored = [list(_scores(sample)) for sample in samples]
    graded = _graded_scorers(log, [each for scores in scored for each in scores], notes)
    model, task = text_at(log, "eval.model"), text_at(log, "eval.task")
    for sample, scores in zip(samples, scored, strict=True):
        output = _message_text(
            [value_at(c, "message") for c in items_at(sample, "output.choices[]")[:1]]
        )
        verdicts = [_verdict(*each, output, each[0] in graded) for each in scores]
        error = text_at(sample, "error.message", "error")
        epoch = sample.get("epoch")
        yield Answer(
            name=text_at(sample, "id"),
            question=None,
            model=model,
            task=task,
            run=text_at(log, "eval.task_id"),  # a retry keeps it
            epoch=epoch if isinstance(epoch, int) else None,
            verdicts=verdicts or [Verdict(None, error=error)],
            input=_message_text(sample.get("input")),
            output=output,
            target=sample.get("target"),
            metadata=sample.get("metadata"),
            messages=objects_at(sample, "messages[]"),
        )


def _graded_scorers(
    log: Record, scores: Sequence[tuple[str, object, object]], notes: list[str]
) -> set[str]:
    """The graders whose numbers are on a scale that the log does not explain.

    0 and 1 alone mean fail and pass. Inspect's `accuracy` metric counts 1 as correct and a
    fraction as partly correct, so a grader that it summarises passes at 1 too.
    """
    numbers = [(g, n) for g, value, _ in scores if (n := _number(value)) not in (None, 0, 1)]
    graded = {grader for grader, _ in numbers}
    off_scale = {grader for grader, n in numbers if n is not None and not 0 < n < 1}
    if partial := (graded - off_scale) & _reported_as_accuracy(log):
        notes.append(
            f"Inspect reports {listed(sorted(partial), 5)} as accuracy, so only a score of 1 "
            "passes (see --pass-at-least)."
        )
    return graded - partial


def _reported_as_accuracy(log: Record) -> set[str]:
    found = {
        text_at(scorer, "name") or ""
        for scorer in objects_at(log, "eval.scorers[]")  # an unfinished run has only these
        if any(text_at(m, "name") in ACCURACY for m in objects_at(scorer, "metrics[]"))
    }
    for score in objects_at(log, "results.scores[]"):
        if value_at(score, "metrics.accuracy"):
            scorer, name = text_at(score, "scorer"), text_at(score, "name") or ""
            found.add(name if scorer in (None, name) else f"{scorer}/{name}")
    return found


def _scores(sample: Record) -> Iterator[tuple[str, object, object]]:
    """Yield (grader, value, score). A score with a list or dict value gives several graders."""
    scores = sample.get("scores")
    for scorer, score in scores.items() if isinstance(scores, dict) else ():
        value = value_at(score, "value")
        parts = dict(enumerate(value, 1)) if isinstance(value, list) else value
        if isinstance(parts, dict):
            yield from ((f"{scorer}/{key}", part, score) for key, part in parts.items())
        else:
            yield scorer, value, score


def _verdict(grader: str, value: object, score: object, output: str, is_graded: bool) -> Verdict:
    text, reason = text_at(score, "explanation"), text_at(score, "reason")
    if value is None or value != value or reason in NO_SCORE:  # NaN means unscored
        return Verdict(grader, error=text or reason or "unscored")
    if (points := _number(value)) is not None:
        passed = None if is_graded else points == 1
    elif (word := word_key(str(value))) in GRADES:
        points, passed = GRADES[word], GRADES[word] == 1
    else:
        passed = (TRUTHS | VERDICTS).get(word)
        points = number(passed)
    echoes = (output.strip(), (text_at(score, "answer") or "").strip())
    if text and (text.strip() in echoes or text.startswith(BEFORE_ANSWER)):
        return Verdict(grader, passed, points, original_reason=text)
    return Verdict(grader, passed, points, text)


def _number(value: object) -> float | None:
    if isinstance(value, str):
        with suppress(ValueError):
            value = float(value)
    return number(value)


def _message_text(content: object) -> str:
    """The text of a message, of its parts, or of several messages."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(_message_text, content)))
    if isinstance(content, dict):
        return _message_text(content.get("content", content.get("text")))
    return cell_text(content) or ""
