"""The model of comparison.json."""

from typing import Literal

from pydantic import BaseModel, Field, computed_field

from misstep.stats.matching import Method

Outcome = Literal["fixed", "still_failing", "newly_failing"]


class Run(BaseModel):
    """One of the two runs."""

    name: str = Field(description="Its files' names.")
    models: list[str]
    rows: int
    cases: int = Field(description="Those that were compared, and that its files list.")
    lists_passes: bool = Field(description="False if its files hold only failures.")
    grader_errors: int = Field(description="Rows that are neither passes nor failures.")


class Quote(BaseModel):
    """What one run's grader said of one case."""

    case: str
    grader: str | None
    failed: bool
    category: str | None
    explanation: str | None
    evidence: str | None
    step: str | None
    input: str | None
    output: str | None


class Example(BaseModel):
    """One case in both runs, or, if they are unpaired, a case of each."""

    outcome: Outcome | None
    before: Quote | None
    after: Quote | None


class Shift(BaseModel):
    """How one kind of failure fared. All counts are of cases."""

    id: str
    name: str
    definition: str = ""
    before: int
    after: int
    fixed: int | None = Field(default=None, description="This and the next five need pairs.")
    still_failing: int | None = None
    newly_failing: int | None = None
    fail_another_way: int | None = Field(default=None, description="Among the fixed.")
    improved: int | None = Field(default=None, description="Fewer of their attempts failed.")
    worsened: int | None = Field(default=None, description="More of their attempts failed.")
    p: float | None = Field(default=None, description="Null where nothing could be tested.")
    p_adjusted: float | None = Field(default=None, description="By Holm's method.")
    change: Literal["better", "worse"] | None = Field(
        default=None, description="Null unless `p_adjusted` is below 0.05."
    )
    examples: list[Example] = []


class Changes(BaseModel):
    """What got better or worse between two runs."""

    format_version: int = 1
    method: Method
    before: Run
    after: Run
    taxonomy_id: str | None = Field(description="Null if there were too few failures to find one.")
    taxonomy_version: int | None
    overall: Shift = Field(description="Failures of any kind.")
    categories: list[Shift] = Field(description="The worse, the better, then the rest.")
    uncategorised: Shift = Field(description="Failures that have no category.")
    caveats: list[str] = Field(description="What was not compared.")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def paired(self) -> bool:
        return self.method == "paired"

    @computed_field  # type: ignore[prop-decorator]
    @property
    def better(self) -> list[str]:
        """The ids of the categories that became rarer."""
        return [shift.id for shift in self.categories if shift.change == "better"]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def worse(self) -> list[str]:
        """The ids of the categories that became commoner."""
        return [shift.id for shift in self.categories if shift.change == "worse"]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def regressed(self) -> bool:
        """Whether a category got worse, or the failures with none, or all failures together."""
        return any(shift.change == "worse" for shift in self.shifts)

    @property
    def shifts(self) -> list[Shift]:
        """The rows of a table of results."""
        found = (s for s in (*self.categories, self.uncategorised) if s.before or s.after)
        return [*found, self.overall]
