"""What the jobs that label rows return."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import polars as pl

from misstep.reports import Report, build_report
from misstep.schema.rows import Labelled
from misstep.schema.taxonomy import ReportOptions, Taxonomy
from misstep.store.views import labels_table
from misstep.taxonomy.labelling.classifier import Classifier
from misstep.taxonomy.labelling.corrections import NO_CORRECTIONS


@dataclass(frozen=True)
class Result:
    """A taxonomy, counted over some rows, and those rows with their labels."""

    taxonomy: Taxonomy = field(repr=False)
    folder: Path | None  # where the files are, if any were written
    notes: tuple[str, ...]  # how the input was read, and anything that went amiss
    rows: Labelled = field(repr=False)
    classifier: Classifier = field(repr=False)
    options: ReportOptions = field(repr=False)
    corrections: pl.DataFrame = field(default_factory=NO_CORRECTIONS.clone, repr=False)

    @cached_property
    def labels(self) -> pl.DataFrame:
        """The table in labels.parquet."""
        return labels_table(self.rows)

    @cached_property
    def report(self) -> Report:
        """The report's findings, tables, Plotly figures and page."""
        return build_report(self.taxonomy, self.rows, self.options)
