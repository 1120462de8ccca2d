"""Find the rows of a table that hold no data: totals, units, horizontal rules and code fences."""

import polars as pl

from misstep.corpus.tables import as_text
from misstep.corpus.vocabulary import FENCE, NUMBER, TOTAL

COUNTED = r"(rows?|records?|items?|entries|errors?|mistakes?|steps?|annotations?|explanations?)"
AMOUNT = rf"({NUMBER}( {COUNTED})?|=\w+\(.*\)|-+)"
TOTAL_LABEL = rf"^(?i:\W*{TOTAL}( (of )?{COUNTED})?\W*)$"
TOTAL_WITH_AMOUNT = rf"^(?i:\W*{TOTAL}( (of )?{COUNTED})?\W+{AMOUNT}\W*)$"
# Below the first row, only rows with a cell like this are checked.
MARKER = "|".join((TOTAL_LABEL, TOTAL_WITH_AMOUNT, FENCE))
UNIT = (
    r"(?i)^[(\[]?(units?:?|(free[ -])?text|str(ing)?|int(eger)?|float|bool(ean)?|num(ber|eric)|id"
    r"|name|category|date|count|%|m?s|sec(onds)?|min|tokens|chars|words|points|usd|eur|[$€#]"
    r"|0 ?[-–/] ?1|[01] ?[-–] ?(5|10|100)|yes/no|true/false|pass/fail)[)\]]?$"
)
BRACKETED = r"^(\([^()]{1,30}\)|\[[^\[\]]{1,30}\])$"
RULE = r"^:?[-=]{3,}:?$"


def non_data_rows(table: pl.DataFrame) -> pl.Series:
    """Their positions. A row with any cell that looks like data is never included."""
    has_marker = (pl.col(c.name).str.contains(MARKER) for c in table if c.dtype == pl.String)
    rows = table.select(pl.arg_where(pl.any_horizontal(pl.int_range(pl.len()) == 0, *has_marker)))
    return _confirmed(table, rows.to_series())


def _confirmed(table: pl.DataFrame, rows: pl.Series) -> pl.Series:
    cells = pl.DataFrame(as_text(c.gather(rows)).str.strip_chars().replace("", None) for c in table)
    lines = cells.select(pl.concat_list(pl.all()).list.drop_nulls()).to_series()
    cell, line = pl.element(), pl.col("line")

    def all_match(cells: pl.Expr, *patterns: str) -> pl.Expr:
        return cells.list.eval(pl.any_horizontal(map(cell.str.contains, patterns))).list.all()

    first, size = line.list.first(), line.list.len()
    is_total = first.str.contains(TOTAL_LABEL) & all_match(line.list.slice(1), f"(?i)^{AMOUNT}$")
    is_alone = (size == 1) & (
        first.str.contains(FENCE)
        # "Total: 45" could be a step's text, so it counts only if alone in the last row.
        | first.str.contains(TOTAL_WITH_AMOUNT) & (pl.col("row") == len(table) - 1)
    )
    has_unit = line.list.eval(cell.str.contains(UNIT)).list.any()
    is_dashes = all_match(line, "^-$") & (table.width > 1)
    is_units = all_match(line, UNIT, BRACKETED, "^-$") & (has_unit | is_dashes) & (size > 0)
    is_subheader = is_units | (size > 1) & (all_match(line, BRACKETED) | all_match(line, RULE))
    found = pl.DataFrame({"row": rows, "line": lines})
    return found.filter(is_total | is_alone | (pl.col("row") == 0) & is_subheader)["row"]
