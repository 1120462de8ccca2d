"""The report: its tables at once, its figures and its page when asked for."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from misstep.reports.cluster_map import cluster_maps, map_points
from misstep.reports.contents import Contents, count_contents
from misstep.reports.figures import table_figures
from misstep.reports.page import static_page
from misstep.reports.redaction import without_texts
from misstep.reports.sample import sampled_rows
from misstep.reports.study import prepare
from misstep.schema.rows import Labelled
from misstep.schema.taxonomy import ReportOptions, Taxonomy

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

TABLE_NAMES = (
    *("categories", "patterns", "unassigned", "grader_errors", "disputed", "examples"),
    *("comparisons", "positions", "first_errors", "answers", "batches", "drift", "mix"),
)


@dataclass(frozen=True)
class Report:
    """What goes wrong, for which model, and whether it is changing."""

    findings: list[str]
    notes: list[str]  # options that could not be followed
    tables: dict[str, pl.DataFrame] = field(repr=False)  # only those with data behind them
    _contents: Contents = field(repr=False)

    @property
    def unit(self) -> str:
        """What one row is: a "step", an "answer", or a "verdict" among several on an answer."""
        return self._contents.study.unit

    @property
    def families_fit(self) -> bool:
        """False where most categories suit neither family, so that summaries leave them out."""
        return self._contents.study.families_fit

    @cached_property
    def figures(self) -> dict[str, "Figure"]:
        """The page's charts as Plotly figures."""
        from plotly.graph_objects import Figure

        study = self._contents.study
        points = map_points(sampled_rows(study))
        plain = table_figures(study, self.tables) | cluster_maps(study, points, True)
        return {name: Figure(each["data"], each["layout"]) for name, each in plain.items()}

    def html(self) -> str:
        """The page, as one file that works offline."""
        return self._page

    @cached_property
    def _page(self) -> str:
        return static_page(self._contents)


def build_report(taxonomy: Taxonomy, rows: Labelled, options: ReportOptions) -> Report:
    """Everything is counted from `rows`, which need not be the ones the taxonomy was found in."""
    study = prepare(taxonomy, rows, options)
    if not options.texts:
        study = without_texts(study)
    contents = count_contents(study, rows.table)
    return Report(contents.findings, contents.notes, contents.tables, contents)
