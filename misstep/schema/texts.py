"""Columns of text that take little memory."""

import polars as pl


def gathered(frame: pl.DataFrame, rows: pl.Series) -> pl.DataFrame:
    """Those rows. Gathering from a column of several chunks would copy every text."""
    return pl.DataFrame([column.rechunk().gather(rows) for column in frame])


def sharing_memory(changed: pl.Series, original: pl.Series) -> pl.Series:
    """Equal to `changed`, but each row that equals the `original`'s points to the same bytes."""
    differing = changed.ne_missing(original).arg_true()
    own = changed.gather(differing) + ""  # a copy, or it would keep all of `changed` alive
    return original.clone().scatter(differing, own).alias(changed.name)
