"""Whether one batch's mistakes differ from those of the batches before it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from misstep.reports import counts
from misstep.reports.counts import Moments
from misstep.reports.words import NOT_GIVEN, percent

STRATA = ("dataset", "model")
# Counted like a category, as a new kind of mistake shows there first. No id has brackets.
FITS_NOTHING = "(fits nothing)"
# The categories and the mix divide one allowance of false alarms between them.
CATEGORY_ALLOWANCE, MIX_ALLOWANCE = 0.8, 0.2


@dataclass(frozen=True)
class Drift:
    """Both tables have `count`, `share`, `earlier_share`, `difference`, `low`, `high`,
    `p_adjusted` and `change` ("rose", "fell" or null)."""

    categories: pl.DataFrame  # by `category`; the difference is within dataset and model
    mix: pl.DataFrame  # by `dataset` and `model`: their shares of the rows
    rows_not_compared: int  # from a dataset and model that no earlier batch has

    @property
    def alarm(self) -> bool:
        """True if a category rose or fell. A changed mix alone is no alarm."""
        return self.categories["change"].count() > 0

    @property
    def mix_changed(self) -> bool:
        return self.mix["change"].count() > 0

    def sentences(self, names: Mapping[str, str]) -> list[str]:
        """The findings in plain words, given each category id's name. Empty if there are none."""
        found = [
            f"{names.get(row['category'], row['category'])} {row['change']} by "
            f"{abs(row['difference']) * 100:.1f} points within the same dataset and model "
            f"({percent(row['share'])} of this batch, {percent(row['earlier_share'])} before)."
            for row in _changes(self.categories).to_dicts()
        ]
        shifts = [
            f"{' / '.join(row[key] for key in STRATA if row[key]) or NOT_GIVEN} went from "
            f"{percent(row['earlier_share'])} to {percent(row['share'])} of the rows"
            for row in _changes(self.mix).head(3).to_dicts()
        ]
        if shifts:
            found.append(f"The mix of datasets and models changed: {'; '.join(shifts)}.")
        if self.rows_not_compared:
            found.append(
                f"Not compared, as their dataset or model is new: {self.rows_not_compared:,} "
                "of the rows."
            )
        return found


def batch_counts(fields: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
    """All that `find_drift` needs of one batch: a small table, to store beside its labels."""
    rows = fields.select(*STRATA, *counts.cluster_ids())
    rows = rows.hstack(labels["category", "unassigned_reason"])
    found = counts.tally(diagnosed(rows.cast({pl.String: pl.Categorical})), STRATA)  # less to copy
    return found.drop("texts").cast({pl.Categorical: pl.String})


def diagnosed(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows that describe a mistake, whether or not a category fits it."""
    misfit = pl.when(unassigned_reason="fits_nothing").then(pl.lit(FITS_NOTHING))
    return rows.with_columns(pl.col("category").fill_null(misfit)).drop_nulls("category")


def find_drift(batch: pl.DataFrame, earlier: Sequence[pl.DataFrame]) -> Drift:
    """Test one batch's `batch_counts` against those of the earlier batches, taken together."""
    # Only the intervals of shares read `texts`, so the stored tables do without it.
    batch, *earlier = (tally.with_columns(texts="count") for tally in (batch, *earlier))
    sides = [batch, counts.add_up([batch.clear(), *earlier], STRATA)]
    both = pl.concat(sides)
    strata = both.select(STRATA).unique().sort(STRATA)
    categories = both.select("category").unique().sort("category")
    numbered = strata.with_row_index("stratum")
    now, before = (
        counts.moments(
            side.join(numbered, on=STRATA, nulls_equal=True),
            stratum=range(len(strata)),
            category=categories["category"].to_list(),
        )
        for side in sides
    )
    is_new = (before.size == 0) & before.size.any()
    return Drift(
        _tested(categories, now, before, CATEGORY_ALLOWANCE),
        _tested(strata, _mix(now), _mix(before), MIX_ALLOWANCE),
        int(now.hits[is_new].sum()),
    )


def _mix(side: Moments) -> Moments:
    """The strata in the categories' place. No cluster spans two strata."""
    sizes, squares = side.hits.sum(axis=1)[None], side.products.sum(axis=1)[None]
    whole = (np.full_like(sizes, part.sum()) for part in (sizes, squares, side.texts[:, :1]))
    return Moments(sizes, squares, squares, *whole)


def _tested(names: pl.DataFrame, now: Moments, before: Moments, allowance: float) -> pl.DataFrame:
    difference, error, p = counts.contrast(now, before)
    difference = np.where(np.isnan(p), np.nan, difference)
    columns = {
        "count": now.hits.sum(axis=0).astype(np.int64),
        "share": counts.ratio(now.hits.sum(axis=0), now.size.sum(axis=0)),
        "earlier_share": counts.ratio(before.hits.sum(axis=0), before.size.sum(axis=0)),
        "difference": difference,
        "low": difference - counts.Z_95 * error,
        "high": difference + counts.Z_95 * error,
        "p_adjusted": np.minimum(counts.holm(p) / allowance, 1),
    }
    tested = names.hstack(pl.DataFrame(columns, nan_to_null=True))
    return tested.with_columns(change=counts.verdict("rose", "fell"))


def _changes(tested: pl.DataFrame) -> pl.DataFrame:
    changed = tested.drop_nulls("change")
    return changed.sort(pl.col("difference").abs(), descending=True, maintain_order=True)
