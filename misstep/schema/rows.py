"""Input rows, as every stage sees them."""

from dataclasses import dataclass
from typing import Literal

import polars as pl
from pydantic import BaseModel, ConfigDict, Field

FamilyId = Literal["inference", "grounding"]

# Why a row has no category. Reading finds the first four, the classifier the rest.
Reason = Literal[
    "faithful",
    "empty",
    "placeholder",
    "grader_error",
    "no_diagnosis",
    "no_error",
    "other_language",
    "fits_nothing",
]

# The encoders are trained on these two classes as well as the kinds of mistake.
NO_MISTAKE: tuple[Reason, ...] = ("no_diagnosis", "no_error")

REASONS: dict[Reason, str] = {
    "faithful": "the step is marked faithful, or passed",
    "empty": "the explanation is empty",
    "placeholder": "the explanation is a placeholder, such as N/A or a bare number",
    "grader_error": "the grader failed, and left only its error message",
    "no_diagnosis": "the explanation does not say what went wrong",
    "no_error": "the explanation says the step is right",
    "other_language": "the explanation is not in English, and the taxonomy's encoder is",
    "fits_nothing": "the explanation fits no category",
}

# What misstep understands of a row, whatever the input called it. Null where not given.
FIELDS = pl.Schema(
    {
        "explanation": pl.String,
        "step": pl.String,
        "id": pl.String,
        "model": pl.String,
        "dataset": pl.String,
        "family": pl.String,  # a FamilyId
        "faithful": pl.Boolean,
        "trace": pl.String,  # shared by the steps of one trace, and by no others
        "step_number": pl.Int32,  # from 1, or from 0 where the input has a step 0 before it
        "answer_correct": pl.Boolean,  # whether the trace's final answer was right
        "left_out": pl.String,  # a Reason; null for a row that is to be labelled
    }
)

# The columns that tell one verdict of an evaluation tool's log from another. They are in the
# table. Among the fields, `id` is the case and `dataset` is the task.
VERDICT_KEY = ("case", "model", "task", "grader", "epoch")
PROMPT = "prompt_label"  # beside them, for a tool that tries several prompts on each case
# The verdicts on one case share a `trace`, with one of these prefixes. LOGGED_CASE means that
# they came from a complete log, so every pass is present.
CASE, LOGGED_CASE = "case:", "case:log:"

# The one column of the table that is not the input's. It is no part of a row's content.
SOURCE_FILE = "source_file"

# What the classifier says of a row. An unassigned row has a reason, and no category.
LABELS = pl.Schema(
    {
        "family": pl.String,
        "category": pl.String,
        "pattern": pl.String,  # null where the row's cluster is no pattern
        "cluster": pl.String,
        "second_category": pl.String,  # of another fault that the row states
        "evidence": pl.String,  # the sentences that state the fault
        "confidence": pl.Float64,  # from 0 to 1
        "runner_up": pl.String,
        "unassigned_reason": pl.String,  # a Reason
        "fit": pl.Float32,  # cosine of its embedding to its category's nearest cluster
        "x": pl.Float32,  # the row's place on the cluster map
        "y": pl.Float32,
    }
)


class Columns(BaseModel):
    """The input's name for each field, and how to read its scores and step numbers.

    A name left unset is looked for among the usual ones. A name may be a path into nested data.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    explanation: str | None = None
    step: str | None = None
    id: str | None = None
    model: str | None = None
    dataset: str | None = None
    family: str | None = None
    # A verdict column: true means faithful under the first name, and faulty under the second.
    faithful: str | None = None
    unfaithful: str | None = None
    # In place of a verdict: a graded score, and one bound that a row must meet to pass.
    score: str | None = None
    pass_at_least: float | None = None
    pass_at_most: float | None = None
    first_step: int | None = Field(default=None, ge=0, le=1)  # the number of a trace's first step
    where: tuple[str, ...] | None = None  # NAME=VALUE or NAME!=VALUE, for the rows to read

    @property
    def has_threshold(self) -> bool:
        return self.pass_at_least is not None or self.pass_at_most is not None

    def names(self) -> dict[str, str]:
        """The fields that were given a column's name, or an empty one."""
        return {field: name for field, name in self if isinstance(name, str)}

    def over(self, remembered: "Columns") -> "Columns":
        """Overlay these settings on remembered ones. A new verdict option clears the old ones."""
        given = self.model_dump(exclude_none=True)
        verdict = ["faithful", "unfaithful", "score", "pass_at_least", "pass_at_most"]
        if given.keys() & verdict:
            if self.has_threshold and remembered.score:
                verdict.remove("score")  # a new threshold is for the same column
            elif self.score and self.score == remembered.score:
                verdict = []
            given = dict.fromkeys(verdict) | given
        return remembered.model_copy(update=given)


@dataclass(frozen=True)
class Corpus:
    """One batch of input. Both frames have one row per input row (or step), in input order."""

    table: pl.DataFrame  # the user's columns, as given, and SOURCE_FILE
    fields: pl.DataFrame  # FIELDS
    batch: str  # a hash of the content, the same for any file name and row order
    notes: tuple[str, ...] = ()  # what the user should be told about how it was read
    unused_scores: tuple[str, ...] = ()  # graded scores with no threshold, in rows with no verdict


@dataclass(frozen=True)
class Labelled:
    """Rows of one batch or many, with their labels. The three frames line up row for row."""

    table: pl.DataFrame  # the user's columns
    fields: pl.DataFrame  # FIELDS
    labels: pl.DataFrame  # LABELS, then `batch` and `taxonomy_version`
