"""Which row of a grid is its header."""

from collections.abc import Sequence
from statistics import median_low

from misstep.corpus.tables import name_key
from misstep.corpus.vocabulary import EXPLANATION_NAMES

Cells = Sequence[str]

SEARCH_ROWS = 50


def filled_count(cells: Cells) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def header_rank(cells: Cells, header_keys: frozenset[str]) -> int:
    """How likely the row is the header, by its best explanation column, or 0 if it has none.

    A name that the user gave ranks highest, then the groups of EXPLANATION_NAMES in order.
    """
    likeliest_last = list(enumerate(reversed(EXPLANATION_NAMES), 1))
    ranks = {key: rank for rank, group in likeliest_last for key in group}
    found = header_keys.intersection(map(name_key, cells))
    return max((ranks.get(key, len(likeliest_last) + 1) for key in found), default=0)


def header_index(top: Sequence[Cells], header_keys: frozenset[str]) -> int:
    """The best-ranked row that is wider than those above it, back to the last empty row.

    If no row names an explanation column, it is the first row of typical width.
    """
    widths = [filled_count(cells) for cells in top]
    scores, above = {}, 0
    for index, width in enumerate(widths):
        rank = header_rank(top[index], header_keys) if width > above else 0
        if rank and not _is_title(top[index], widths[index + 1 :]):
            scores[index] = (width > 1, rank, width)
        above = max(above, width) if width else 0
    if scores:
        return max(scores, key=scores.__getitem__)
    usual = median_low([width for width in widths if width] or [0])
    return next(index for index, width in enumerate(widths) if width >= usual)


def _is_title(cells: Cells, widths_below: Sequence[int]) -> bool:
    """Whether the row is a lone first cell, such as "Critiques", above a wider table."""
    is_alone = len(cells) > 1 and not filled_count(cells[1:])
    return is_alone and next(filter(None, widths_below), 0) > 1
