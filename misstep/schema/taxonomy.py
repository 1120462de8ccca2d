"""The model of taxonomy.json. The published JSON Schema is generated from it."""

import datetime
from typing import Annotated, Literal, get_args

from pydantic import BaseModel, Field

from misstep.schema.rows import Columns, FamilyId, Reason

FORMAT_VERSION = 2
SHAKY = 0.5  # a category that is less stable is not to be relied on
FAMILY_NAMES: dict[FamilyId, str] = {"inference": "Inference", "grounding": "Grounding"}

NamedBy = Literal["catalogue", "phrases", "llm", "person"]
Severity = Literal["low", "medium", "high", "critical"]
Wording = Literal["id", "name", "definition", "annotator_question"]
Action = Literal[
    "discover",
    "grow",
    "refit",
    "rename",
    "redefine",
    "merge",
    "split",
    "move",
    "add",
    "delete",
    "triage",
    "approve",
    "reject",
    "correct",
    "replace",
    "undo",
]
# A file in the folder's `store`, named after its content.
StoredFile = Annotated[str, Field(pattern=r"^[0-9a-f]{32}\.[a-z]+$")]


class Pattern(BaseModel):
    """A narrower fault within a category."""

    id: str = Field(description="Unique in the taxonomy; the `pattern` column of the labels.")
    name: str
    keywords: list[str]
    examples: list[str]
    count: int = 0
    edited: bool = Field(default=False, description="A person shaped it: `refit` keeps its name.")


class Precision(BaseModel):
    """What a spot check found in the rows that it drew at random."""

    checked: int
    right: int
    estimate: float = Field(description="The share of the labelled rows whose label is right.")
    low: float = Field(description="The lower end of its 95% Wilson interval.")
    high: float
    version: int = Field(description="Whose labels were checked, before the answers moved any.")


class Category(BaseModel):
    """One kind of mistake."""

    id: str = Field(pattern=r"^\w+$", description="A readable slug that never changes.")
    name: str
    definition: str
    annotator_question: str
    keywords: list[str]
    examples: list[str] = Field(description="Typical explanations from the input, word for word.")
    count: int = Field(default=0, description="Rows labelled with this category.")
    colour: int = Field(default=0, ge=0, description="Its slot in the palette, never reused.")
    sub_flags: list[Pattern] = Field(description="Its patterns. They need not hold all its rows.")
    unnamed_clusters: list[str] = Field(
        default=[], description="The ids of its clusters that are no patterns, for the classifier."
    )
    from_rows: list[Wording] = Field(
        default=[], description="The fields that hold words of the rows, which `--no-texts` hides."
    )
    named_by: NamedBy = Field(
        description="Where the name came from: the reference catalogue, the category's own "
        "phrases, an LLM or a person."
    )
    edited: bool = Field(default=False, description="A person shaped it, so `refit` keeps it.")
    naming_error: str | None = Field(
        default=None, description="Why the LLM's name was not used, if it was asked and failed."
    )
    catalogue_kind: str | None = Field(
        default=None, description="The reference catalogue's entry that matches, if one does."
    )
    weak_family_fit: bool = Field(
        default=False, description="True if the category suits its family only loosely."
    )
    stability: float | None = Field(
        default=None,
        description="From 0 to 1: how far the same rows come together again when the input is "
        "resampled (mean Jaccard overlap). After an edit, the classifier is fitted to each "
        "resample in place of the clustering.",
    )
    dataset_tie: float | None = Field(
        default=None,
        description="0 if spread over the datasets like all rows, 1 if confined to one. Null "
        "with fewer than two datasets.",
    )
    severity: Severity | None = Field(default=None, description="As a person rated it.")
    remedy: str | None = Field(default=None, description="A person's note on how to fix it.")
    precision: Precision | None = Field(default=None, description="From its latest spot check.")

    @property
    def clusters(self) -> list[str]:
        return [pattern.id for pattern in self.sub_flags] + self.unnamed_clusters

    def reword(self, from_rows: bool, **wording: str) -> None:
        """Set some of the `Wording` fields, and record whether they hold words of the rows."""
        for field, text in wording.items():
            setattr(self, field, text)
        self.from_rows = [
            field
            for field in get_args(Wording)
            if (from_rows if field in wording else field in self.from_rows)
        ]


class Family(BaseModel):
    """Inference or Grounding. This object is also a GRACE track taxonomy."""

    id: FamilyId
    name: str
    categories: list[Category]


class Total(BaseModel):
    """How many steps were checked in one group of rows, the faultless ones included."""

    group: dict[str, str] = Field(description="The group's model, dataset or `by` columns.")
    steps: int = Field(gt=0)


class ReportOptions(BaseModel):
    """What the report compares and shows."""

    by: list[str] = Field(default=[], description="Columns to compare, beside model and dataset.")
    totals: list[Total] = Field(default=[], description="Denominators that turn counts into rates.")
    texts: bool = Field(default=True, description="False leaves out all that is quoted from rows.")


class Settings(BaseModel):
    """What the user asked for. It never holds a key."""

    seed: int = 0
    categories: int | None = None
    encoder: str | None = Field(default=None, description="Null for misstep's own encoders.")
    llm: str | None = None
    restate: int | None = Field(default=None, description="The most rows that the LLM restates.")
    approval: bool = Field(default=False, description="New categories wait to be approved.")
    codebook: Literal["open", "closed"] | None = Field(
        default=None,
        exclude_if=lambda codebook: codebook is None,
        description="Only if it began with the user's categories. A closed one gains no others.",
    )
    columns: Columns = Columns()
    encoding: str | None = None
    sheet: str | None = None
    report: ReportOptions = ReportOptions()


class Provenance(BaseModel):
    """How the taxonomy was made."""

    settings: Settings
    misstep_version: str
    encoder: str = Field(description="The model that embedded the rows.")
    encoder_revision: str | None = None
    device: str
    umap_layout: str
    rows_clustered: int = Field(description="Distinct explanations that were clustered.")
    llm_calls: int = 0
    warnings: list[str] = []


class Delivery(BaseModel):
    """One lot of input rows, as it arrived."""

    id: str = Field(description="A hash of the content; the `batch` column of the labels.")
    date: datetime.date
    rows: int = Field(description="Less any that were in an earlier batch.")
    files: list[str] = Field(default=[], description="The names of the files that held it.")
    table: StoredFile = Field(description="The input's own columns.")
    fields: StoredFile = Field(description="What misstep read from them.")


class Batch(Delivery):
    """One lot of input rows, with their labels."""

    labels: StoredFile
    counts: StoredFile | None = Field(default=None, description="What the drift test needs.")
    embeddings: StoredFile | None = Field(
        default=None, description="Those that the encoder computed, so that edits need no encoder."
    )


class Change(BaseModel):
    """What made one version."""

    version: int
    date: datetime.date = Field(description="The batch's date, or else the day of the change.")
    action: Action
    summary: str = Field(description="One sentence. It names categories, so it may quote rows.")
    categories: list[str] = Field(default=[], description="The ids that it touched.")
    batch: str | None = Field(default=None, description="The batch that brought it, if one did.")
    withdrawn: str | None = Field(default=None, description="The batch that `batch` replaced.")
    rows_moved: int = Field(default=0, description="Rows whose category it changed.")
    rows_followed: int = Field(
        default=0, description="Those of the moved rows that no person set: the classifier did."
    )
    undoes: int | None = Field(default=None, description="The version that it takes back.")
    before: StoredFile | None = Field(
        default=None, description="The previous version as it last stood, with its labels."
    )


class Retired(BaseModel):
    """A category that is no more. No other will get its id."""

    category: Category
    successor: str | None = Field(description="The living category that took its rows.")
    rejected: bool = Field(default=False, description="Turned down, so it is not found again.")


class Proposal(BaseModel):
    """A new category that waits for approval."""

    category: Category
    family: FamilyId
    centres: StoredFile


class ClassifierFiles(BaseModel):
    """What `label` needs, beside the categories."""

    tuning: StoredFile | None = Field(description="The change to the encoder's weights.")
    view: StoredFile = Field(description="How a row becomes features, frozen at discovery.")
    centres: StoredFile = Field(description="Where each cluster lies.")
    lessons: StoredFile | None = Field(default=None, description="What corrections taught it.")


class Taxonomy(BaseModel):
    """The kinds of mistake that misstep found, filed under two families."""

    format_version: int = FORMAT_VERSION
    taxonomy_id: str
    version: int = Field(default=1, description="Rises when categories change or rows go.")
    made: Provenance
    rows: int = Field(default=0, description="All input rows, labelled or not.")
    unassigned: dict[Reason, int] = Field(default={}, description="Rows with no category.")
    families: list[Family]
    precision: Precision | None = Field(
        default=None, description="Of the categories in the latest spot check, weighted by rows."
    )
    pending: list[Proposal] = []
    retired: list[Retired] = []
    history: list[Change] = Field(default=[], description="One entry a version, oldest first.")
    batches: list[Batch] = Field(default=[], description="In order of arrival.")
    replaced: dict[str, str] = Field(
        default={}, description="Each batch that was withdrawn, and the one that corrected it."
    )
    overwrote: StoredFile | None = Field(
        default=None, description="The taxonomy that `discover --overwrite` replaced, for `undo`."
    )
    corrections: StoredFile | None = Field(default=None, description="Labels that people set.")
    pool: StoredFile | None = Field(default=None, description="The latest rows that fit badly.")
    labeller: ClassifierFiles | None = Field(default=None, description="Null until it is saved.")

    @property
    def categories(self) -> list[Category]:
        """Every category of both families, the largest first."""
        every = (category for family in self.families for category in family.categories)
        return sorted(every, key=lambda category: (-category.count, category.id))

    def family(self, family_id: FamilyId) -> Family:
        return next(family for family in self.families if family.id == family_id)

    def family_of(self, category_id: str) -> FamilyId:
        """The family that holds a category."""
        return {c.id: f.id for f in self.families for c in f.categories}[category_id]

    @property
    def every_category(self) -> list[Category]:
        """The living, the pending and the retired: all whose ids are taken."""
        others: list[Proposal | Retired] = [*self.pending, *self.retired]
        return self.categories + [other.category for other in others]


class Waiting(BaseModel):
    """The model of waiting.json: batches that are as yet too small to find a taxonomy in."""

    format_version: int = FORMAT_VERSION
    id: str
    settings: Settings
    batches: list[Delivery] = []
    replaced: dict[str, str] = {}
