"""Everything that a report counts and says, before any of it is drawn."""

from dataclasses import dataclass

import polars as pl

from misstep.reports import overview, traces
from misstep.reports.comparisons import comparison_table
from misstep.reports.findings import findings
from misstep.reports.judged import judged_steps
from misstep.reports.options import column_named
from misstep.reports.rates import match_totals
from misstep.reports.study import Study
from misstep.reports.timeline import Arrival, timeline


@dataclass(frozen=True)
class Contents:
    study: Study
    tables: dict[str, pl.DataFrame]  # only those with data behind them
    arrivals: list[Arrival]
    findings: list[str]
    notes: list[str]  # options that could not be followed


def count_contents(study: Study, table: pl.DataFrame) -> Contents:
    """`table` has the input's own columns."""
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
    tables = {name: rows for name, rows in tables.items() if len(rows)}
    notes = [
        f"There is no comparison by {name!r}: the rows have no such column."
        for name in study.options.by
        if column_named(table, name) is None and name not in study.groupings
    ]
    notes += totals.notes + rate_notes
    return Contents(study, tables, arrivals, findings(study, tables, arrivals), notes)
