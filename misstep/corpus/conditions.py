"""`--where`: which rows of an input are to be read."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from misstep.corpus import values
from misstep.corpus.tables import listed
from misstep.schema.errors import MisstepError


class Condition(NamedTuple):
    column: str
    value: str
    equal: bool


def conditions_of(texts: Iterable[str] | None) -> list[Condition]:
    found = []
    for text in texts or ():
        if not (parts := re.fullmatch(r"(.+?)(!?)==?(.*)", text, re.DOTALL)):
            raise MisstepError(f"--where {listed([text])} must be NAME=VALUE or NAME!=VALUE.")
        found.append(Condition(parts[1].strip(), parts[3].strip(), not parts[2]))
    return found


def rows_meeting(table: pl.DataFrame, conditions: Iterable[Condition]) -> pl.Series:
    """A mask of the rows that meet every condition. A missing column counts as empty."""
    kept = pl.repeat(True, len(table), eager=True)
    for name, value, equal in conditions:
        cells = values.text(table[name]).fill_null("") if name in table else pl.Series([""])
        kept &= (cells.str.to_lowercase() == value.lower()) == equal
    return kept
