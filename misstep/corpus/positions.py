"""Read step numbers, and convert them to positions that count from 1."""

import polars as pl

from misstep.corpus import values
from misstep.corpus.tables import as_text, name_key
from misstep.corpus.vocabulary import FROM_ZERO_NAMES, NAMES

# "3", "Step 3", or several steps, "3-4", of which the first counts.
STEP_NUMBER = r"^(?:steps?)? ?#?(-?\d{1,9})(?: ?(?:[-–—,;/& ]|to|and) ?\d+)*$"


def holds_numbers(column: pl.Series) -> bool:
    """Whether a column holds steps' numbers, and not their texts."""
    if column.dtype.is_nested():
        return column.dtype == pl.List(pl.Int64)
    # Rule out long text first, as normalising it is slow.
    if (as_text(column).str.len_bytes() > 20).sum() > column.count() / 2:
        return False
    words = values.words(column)
    return _numbers(words).count() > words.count() / 2 or not words.count()


def step_numbers(
    column: pl.Series, first_step: int | None, owners: pl.Series | None, notes: list[str]
) -> pl.Series | None:
    """Positions from 1, or None if the column holds no step numbers.

    The base comes from the column's name and not its smallest value, so that a number means the
    same in a file that has no first steps.
    """
    if name_key(column.name) in NAMES["step"] and not holds_numbers(column):
        return None
    words = values.words(column.list.min() if column.dtype == pl.List(pl.Int64) else column)
    numbers = _numbers(words)
    if not numbers.count():
        return None
    values.note_unknown_values(words.filter(numbers.is_null()).drop_nulls(), "step number", notes)
    numbers = numbers.set(numbers < 0, None)  # -1 stands for no step
    if first_step is None:
        first_step = _first_of_nested(numbers, owners)
    if first_step is None:
        first_step = 0 if name_key(column.name) in FROM_ZERO_NAMES else 1
        if first_step and (numbers == 0).any():
            notes.append(f"{column.name!r} has a step 0, which stays step 0 (see --first-step).")
    return numbers + (1 - first_step)


def order_in(owners: pl.Series) -> pl.Series:
    """Each nested step's place in its trace's list, from 1."""
    order = pl.int_range(1, pl.len() + 1, dtype=pl.Int32).over("owner")
    return owners.to_frame("owner").select(order).to_series()


def _first_of_nested(numbers: pl.Series, owners: pl.Series | None) -> int | None:
    """0 or 1, if every nested trace numbers its steps consecutively from there."""
    if owners is None or not owners.is_duplicated().any():
        return None
    starts = (numbers - order_in(owners) + 1).drop_nulls().unique().to_list()
    return starts[0] if starts in ([0], [1]) else None


def _numbers(words: pl.Series) -> pl.Series:
    return words.str.extract(STEP_NUMBER).cast(pl.Int32, strict=False)
