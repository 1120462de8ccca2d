"""The report: its tables at once, its figures and its page when asked for."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from misstep.reports import overview, traces
from misstep.reports.cluster_map import cluster_maps, map_points
from misstep.reports.comparisons import comparison_table
from misstep.reports.figures import table_figures
from misstep.reports.findings import findings
from misstep.reports.judged import judged_steps
from misstep.reports.options import column_named
from misstep.reports.page import render_page
from misstep.reports.rates import match_totals
from misstep.reports.redaction import without_texts
from misstep.reports.sample import sampled_rows
from misstep.reports.study import Study, prepare
from misstep.reports.timeline import Arrival, timeline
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
    _study: Study = field(repr=False)
    _arrivals: list[Arrival] = field(repr=False)

    @property
    def unit(self) -> str:
        """What one row is: a "step", an "answer", or a "verdict" among several on an answer."""
        return self._study.unit

    @property
    def families_fit(self) -> bool:
        """False where most categories suit neither family, so that summaries leave them out."""
        return self._study.families_fit

    @cached_property
    def figures(self) -> dict[str, "Figure"]:
        """The page's charts as Plotly figures."""
        from plotly.graph_objects import Figure

        points = map_points(sampled_rows(self._study))
        plain = table_figures(self._study, self.tables) | cluster_maps(self._study, points, True)
        return {name: Figure(each["data"], each["layout"]) for name, each in plain.items()}

    def html(self) -> str:
        """The page, as one file that works offline."""
        return render_page(self._study, self.tables, self._arrivals, self.findings, self.notes)


def build_report(taxonomy: Taxonomy, rows: Labelled, options: ReportOptions) -> Report:
    """Everything is counted from `rows`, which need not be the ones the taxonomy was found in."""
    study = prepare(taxonomy, rows, options)
    if not options.texts:
        study = without_texts(study)
    totals = match_totals(study)
    judged, rate_notes = judged_steps(study, totals)
    arrivals, batch_tables = timeline(study)
    tables = {
        "categories": overview.category_table(study),
        "patterns": overview.pattern_table(study),
        "unassigned": overview.unassigned_table(study),
        "grader_errors": overview.grader_error_table(study),
        "disputed": overview.disputed_table(study),
        "examples": overview.example_table(study),
        "comparisons": comparison_table(study, totals, judged),
        "positions": traces.position_table(study, judged),
        "first_errors": traces.first_error_table(study),
        "answers": traces.answer_table(study, judged),
        **batch_tables,
    }
    tables = {name: table for name, table in tables.items() if len(table)}
    notes = [
        f"There is no comparison by {name!r}: the rows have no such column."
        for name in options.by
        if column_named(rows.table, name) is None and name not in study.groupings
    ]
    notes += totals.notes + rate_notes
    return Report(findings(study, tables, arrivals), notes, tables, study, arrivals)
