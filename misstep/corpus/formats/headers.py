"""Which row of a grid is its header."""

from collections.abc import Sequence
from statistics import median_low

from misstep.corpus.tables import name_key
from misstep.corpus.vocabulary import EXPLANATION_NAMES

Cells = Sequence[str]

SEARCH_ROWS = 50


def filled(cells: Cells) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def likelihood(cells: Cells, landmarks: frozenset[str]) -> int:
    """0 for a row with no landmark. "Explanation" beats "Notes", and the user's name beats both."""
    likeliest_last = list(enumerate(reversed(EXPLANATION_NAMES), 1))
    ranks = {key: rank for rank, group in likeliest_last for key in group}
    found = landmarks.intersection(map(name_key, cells))
    return max((ranks.get(key, len(likeliest_last) + 1) for key in found), default=0)


def header_index(top: Sequence[Cells], landmarks: frozenset[str]) -> int:
    """A header has a landmark, and is fuller than the rows between it and the last empty one."""
    widths = [filled(cells) for cells in top]
    scores, above = {}, 0
    for index, width in enumerate(widths):
        rank = likelihood(top[index], landmarks) if width > above else 0
        if rank and not _is_title(top[index], widths[index + 1 :]):
            scores[index] = (width > 1, rank, width)
        above = max(above, width) if width else 0
    if scores:
        return max(scores, key=scores.__getitem__)
    usual = median_low([width for width in widths if width] or [0])
    return next(index for index, width in enumerate(widths) if width >= usual)


def _is_title(cells: Cells, widths_below: Sequence[int]) -> bool:
    """Such as "Critiques", alone in the corner above a wider table."""
    is_alone = len(cells) > 1 and not filled(cells[1:])
    return is_alone and next(filter(None, widths_below), 0) > 1
