"""Denominators from the user's totals: how many steps were checked in each group."""

from dataclasses import dataclass

import polars as pl

from misstep.corpus.tables import listed
from misstep.reports import counts
from misstep.reports.study import Study


@dataclass(frozen=True)
class Totals:
    """The user's totals, for the groups that they fit."""

    groups: pl.DataFrame  # `keys`, and `spare`: how many of the group's steps are no error
    keys: list[str]
    notes: list[str]

    def cover(self, column: str) -> bool:
        return column in self.keys and not self.groups.is_empty()

    def tally(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A tally of the errors among `rows`, with the spare steps filling each group up."""
        found = _errors(rows, self.keys).join(self.groups, on=self.keys, how="semi")
        # Nothing shows how the spare steps cluster, so take it that they do as the errors do.
        spare = pl.col("spare")
        pairs = spare * round(int(found["products"].sum()) / max(int(found["count"].sum()), 1))
        filler = self.groups.select(
            *self.keys, category=pl.lit(None, pl.String), count=spare, squares=pairs, products=pairs
        )
        return pl.concat([found, filler.with_columns(texts="count")])


def match_totals(study: Study) -> Totals:
    """Totals that do not fit are noted, not refused: a folder's totals outlive its first batch."""
    totals = study.options.totals
    if not totals:
        return Totals(pl.DataFrame(), [], [])
    names = list(totals[0].group)
    if missing := [name for name in names if name not in study.groupings]:
        note = f"The totals were not used: the rows have no {missing[0]!r} column."
        return Totals(pl.DataFrame(), [], [note])
    keys = [study.groupings[name] for name in names]
    given = pl.DataFrame(
        [(*(total.group[name] for name in names), total.steps) for total in totals],
        [*keys, "steps"],
        orient="row",
    )
    # A step that the grader failed on was not checked, so it is neither an error nor spare.
    not_spare = study.rows.filter(pl.col("faulty") | pl.col("grader_failed"))
    groups = (
        not_spare.group_by(pl.col(keys).cast(pl.String))
        .agg(count=pl.len().cast(pl.Int64))
        .join(given, on=keys, how="full", coalesce=True)
        .with_columns(spare=pl.col("steps") - pl.col("count").fill_null(0))
        .sort(keys)
    )
    # A total under a name that no row has is more likely a misspelling than a flawless model.
    known = pl.all_horizontal(
        pl.col(key).is_in(study.rows[key].unique().cast(pl.String).implode()) for key in keys
    )
    faults = {
        "No rate for {}: the totals leave it out.": pl.col("steps").is_null(),
        "No rate for {}: its total is less than its number of errors.": pl.col("spare") < 0,
        "The total for {} matches no row.": ~known,
    }
    notes = [
        note.format(listed((" / ".join(group) for group in faulty.select(keys).rows()), 5))
        for note, fault in faults.items()
        if len(faulty := groups.filter(fault))
    ]
    return Totals(groups.filter(known, pl.col("spare") >= 0), keys, notes)


def _errors(rows: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    return counts.tally(rows.filter("faulty"), keys).cast(dict.fromkeys(keys, pl.String))
