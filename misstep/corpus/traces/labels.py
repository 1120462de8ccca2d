"""The labels and scores that a trace or a step carries, whether gold or predicted."""

import math
from collections.abc import Iterable
from typing import Any

from misstep.corpus.traces.cells import Names, filled_name, has_column, matching, text_of, value_of
from misstep.corpus.vocabulary import NAMES, TRUTHS, verdict_words, word_key
from misstep.schema.errors import MisstepError
from misstep.schema.traces import Record, Trace

CLEAN = -1  # the first faulty step of a trace that has none

PREDICTED_VERDICT = ("predicted_faithfulness", "pred_faithfulness", "pred_verdict", "pred_label")
PREDICTED_CATEGORY = ("pred_error_category", "predicted_error_category")
VERDICT = (*NAMES["faithful"], *NAMES["unfaithful"], *NAMES["verdict"])
CATEGORY = ("error_category", "category")
PREDICTED_FIRST_ERROR = ("prediction", "predicted_annotation")  # from 0; null for no answer
FIRST_ERROR = ("annotation", "first_error_step")  # from 0, and from 1; null for a clean trace
SCORE = ("score", "faithfulness_score", "metric_score")
STEP_SCORES = ("step_scores", "scores", "rewards")
EVERY_LABEL = (
    *(PREDICTED_VERDICT, VERDICT, PREDICTED_CATEGORY, CATEGORY),
    *(PREDICTED_FIRST_ERROR, FIRST_ERROR, SCORE, STEP_SCORES),
)


WORDS = {truth: verdict_words(truth) for truth in (True, False)}


def is_faithful(record: Record, names: Names = VERDICT) -> bool | None:
    """The verdict in the first of `names` that the record has, even if that one is empty."""
    column = matching(tuple(record), names)[:1]
    word = word_key(text_of(record, column))
    if word in TRUTHS and matching(column, (*NAMES["verdict"], "pred_verdict", "pred_label")):
        raise MisstepError(
            f"true or 1 in {column[0]!r} could mean faithful or faulty. "
            "Rename the column `faithful` or `unfaithful`."
        )
    return WORDS[not matching(column, NAMES["unfaithful"])].get(word)


def predicted_faithful(record: Record) -> bool | None:
    """The predicted verdict. With no verdict column, a step with a category is unfaithful."""
    if has_column(record, PREDICTED_CATEGORY) and not has_column(
        record, PREDICTED_VERDICT + VERDICT
    ):
        return category_of(record, PREDICTED_CATEGORY) is None
    return is_faithful(record, PREDICTED_VERDICT + VERDICT)


def unknown_verdicts(traces: Iterable[Trace]) -> list[str]:
    """The values in verdict columns that `is_faithful` does not recognise."""
    words = {
        text_of(record, matching(tuple(record), PREDICTED_VERDICT + VERDICT)[:1])
        for trace in traces
        for record in (trace.record, *(step.record for step in trace.steps))
    }
    return sorted(word for word in words if word and word_key(word) not in WORDS[True])


def category_of(record: Record, names: Names = CATEGORY) -> str | None:
    text = text_of(record, names)
    return None if word_key(text) in ("", "none", "null") else text


def predicted_category(record: Record, is_labels_file: bool = False) -> str | None:
    """A labels file or a judge's file may carry a gold `error_category`. That is skipped."""
    if is_labels_file:
        return category_of(record, ("category",))
    return category_of(record, matching(tuple(record), PREDICTED_CATEGORY) or CATEGORY)


def number_of(record: Record, names: Names) -> float | None:
    return as_number(value_of(record, names), filled_name(record, names))


def as_number(value: Any, column: str | None) -> float | None:
    try:
        number = math.nan if str(value).lower() in ("none", "", "na", "n/a") else float(value)
    except (TypeError, ValueError):
        raise MisstepError(
            f"{column!r} holds {str(value)[:60]!r}. Write numbers as 0.5 or -1, or leave a gap."
        ) from None
    return None if math.isnan(number) else number


def marked_first_error(trace: Trace) -> int:
    """The position, from 0, that `annotation` or `first_error_step` gives."""
    for name, first in zip(FIRST_ERROR, (0, 1), strict=True):
        if (number := number_of(trace.record, (name,))) is not None:
            return position_of(number - first, name)
    return CLEAN


def position_of(number: float, column: str) -> int:
    if not number.is_integer():
        raise MisstepError(f"{column!r} holds a number that is not a step's position.")
    return max(int(number), CLEAN)
