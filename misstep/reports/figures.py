"""Which figures a report has, and their names."""

from dataclasses import dataclass

import polars as pl

from misstep.reports import charts
from misstep.reports.study import Study
from misstep.reports.style import Figure
from misstep.reports.treemap import treemap


@dataclass(frozen=True)
class View:
    """One figure's part of the comparisons."""

    by: str
    measure: str
    dataset: str | None
    table: pl.DataFrame

    @property
    def is_stratified(self) -> bool:
        return self.table["within_datasets"].any()

    @property
    def name(self) -> str:
        return f"{self.measure} by {self.by}" + (f" in {self.dataset}" if self.dataset else "")


def comparison_views(tables: dict[str, pl.DataFrame]) -> list[View]:
    if "comparisons" not in tables:
        return []
    parts = tables["comparisons"].partition_by("by", "measure", "dataset", as_dict=True)
    return [View(by, measure, dataset, part) for (by, measure, dataset), part in parts.items()]


def table_figures(study: Study, tables: dict[str, pl.DataFrame]) -> dict[str, Figure]:
    if study.assigned.is_empty():
        return {}
    figures = {"shares": charts.share_bars(study, tables["categories"].filter(pl.col("count") > 0))}
    figures["treemap"] = treemap(study, tables["categories"], tables.get("patterns"))
    figures |= {v.name: charts.comparison_bars(study, v.table) for v in comparison_views(tables)}
    if "positions" in tables:
        figures["positions"] = charts.position_bars(study, tables["positions"])
    if "first_errors" in tables:
        figures["first errors"] = charts.share_bars(study, tables["first_errors"])
    if "drift" in tables:
        figures["batches"] = charts.batch_lines(study, tables["batches"], tables["drift"])
    return figures
