"""The batches in order of arrival: their shares, and how each differed from those before."""

from dataclasses import dataclass

import polars as pl

from misstep.reports import counts
from misstep.reports.drift import FITS_NOTHING, STRATA, Drift, diagnosed, find_drift
from misstep.reports.study import Study
from misstep.schema.taxonomy import Batch


@dataclass(frozen=True)
class Arrival:
    number: int  # from 1
    batch: Batch
    drift: Drift
    new: list[str]  # the categories that it brought, or that no earlier batch has a row of


def present_batches(study: Study) -> list[Batch]:
    present = set(study.rows["batch"].unique())
    return [batch for batch in study.taxonomy.batches if batch.id in present]


def timeline(study: Study) -> tuple[list[Arrival], dict[str, pl.DataFrame]]:
    """Nothing, unless the rows come from two of the taxonomy's batches or more."""
    batches = present_batches(study)
    if len(batches) < 2:
        return [], {}
    tally = counts.tally(diagnosed(study.rows), ["batch", *STRATA])
    parts = tally.partition_by("batch", as_dict=True, include_key=False)
    earlier = nothing = tally.drop("batch").clear()
    arrivals = []
    for number, batch in enumerate(batches, 1):
        own = parts.get((batch.id,), nothing)
        unseen = set(own["category"]) - set(earlier["category"]) if len(earlier) else set()
        grown = (c for c in study.taxonomy.history if (c.action, c.batch) == ("grow", batch.id))
        unseen.update(*(change.categories for change in grown))
        new = [id_ for id_ in study.categories if id_ in unseen]
        arrivals.append(Arrival(number, batch, find_drift(own, [earlier]), new))
        earlier = counts.add_up([earlier, own], STRATA)

    ids, batch_ids = [*study.categories, FITS_NOTHING], [batch.id for batch in batches]
    cells = counts.moments(
        tally.filter(pl.col("batch").is_in(batch_ids)), batch=batch_ids, category=ids
    )
    shares = pl.DataFrame(
        [(a.number, a.batch.id, a.batch.date, id_) for a in arrivals for id_ in ids],
        ["number", "batch", "date", "category"],
        orient="row",
    ).hstack(pl.DataFrame(counts.estimates(cells)))

    def stacked(tables: list[pl.DataFrame]) -> pl.DataFrame:
        named = zip(batch_ids[1:], tables[1:], strict=True)
        return pl.concat(table.select(pl.lit(id_).alias("batch"), pl.all()) for id_, table in named)

    return arrivals, {
        "batches": shares.filter(pl.col("of") > 0),
        "drift": stacked([arrival.drift.categories for arrival in arrivals]),
        "mix": stacked([arrival.drift.mix for arrival in arrivals]),
    }
