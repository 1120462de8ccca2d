"""Families, categories and patterns in one picture."""

from typing import Any, NamedTuple

import polars as pl

from misstep.reports.study import Study
from misstep.reports.style import GRID, Figure, colour_of, figure, ink_on, label, tint
from misstep.reports.words import percent, shortened
from misstep.schema.taxonomy import FAMILY_NAMES

HEIGHT, HEADING_HEIGHT, LEAST_AREA = 560, 24, 280_000  # in pixels
LEAST_WIDTH, LEAST_HEIGHT = 0.25, 0.16  # of a family, as parts of the figure's
ALL = "all"  # in place of the families, where they do not fit


class Tile(NamedTuple):
    path: tuple[str, ...]  # the family, and any category and pattern
    name: str
    rows: int
    colour: str

    @property
    def id(self) -> str:
        return "/".join(self.path)

    @property
    def filters(self) -> dict[str, str]:
        filters = dict(zip(("family", "category", "pattern"), self.path, strict=False))
        return {name: id_ for name, id_ in filters.items() if (name, id_) != ("family", ALL)}


def treemap(study: Study, categories: pl.DataFrame, patterns: pl.DataFrame | None) -> Figure:
    """Each family is a band. A small one gets shorter, since a sliver holds no names."""
    total, tiles = len(study.assigned), _tiles(study, categories, patterns)
    traces, top = [], 1.0
    for family in (tile for tile in tiles if len(tile.path) == 1):
        share = family.rows / total
        height = min(max(share, LEAST_HEIGHT), 1 - LEAST_HEIGHT * (share < 1))
        width = min(max(share / height, LEAST_WIDTH), 1)
        domain = {"x": [0, width], "y": [max(top - height, 0), top - 0.01 * (top < 1)]}
        own = [tile for tile in tiles if tile.path[0] == family.path[0]]
        traces.append(_trace(own, total) | {"domain": domain})
        top -= height
    names = {tile.id: shortened(tile.name, 200) for tile in tiles}
    return figure(
        traces,
        HEIGHT,
        margin=dict.fromkeys("lrtb", 0),
        fit={
            "way": "tiles",
            "names": names,
            "heading_height": HEADING_HEIGHT,
            "least_area": LEAST_AREA,
        },
    )


def _trace(tiles: list[Tile], total: int) -> dict[str, Any]:
    return {
        "type": "treemap",
        "ids": [tile.id for tile in tiles],
        "parents": ["/".join(tile.path[:-1]) for tile in tiles],
        "labels": [
            label(tile.name, 14, 3) if tile.path[2:] else label(tile.name, 40, 1) for tile in tiles
        ],
        "textfont": {"size": 12, "color": [ink_on(tile.colour) for tile in tiles]},
        "values": [tile.rows for tile in tiles],
        "branchvalues": "total",
        "sort": False,
        "marker": {
            "colors": [tile.colour for tile in tiles],
            "line": {"width": 0},
            "pad": {"t": HEADING_HEIGHT, "l": 3, "r": 3, "b": 3},
        },
        "tiling": {"pad": 2},
        "pathbar": {"visible": False},
        "hovertext": [
            f"<b>{label(name)}</b><br>" + label(f"{rows:,} of {total:,}: {percent(rows / total)}")
            for _, name, rows, _ in tiles
        ],
        "customdata": [tile.filters for tile in tiles],
    }


def _tiles(study: Study, categories: pl.DataFrame, patterns: pl.DataFrame | None) -> list[Tile]:
    """The largest first, which packs them best. Rows in no pattern leave their category bare."""
    families = [*FAMILY_NAMES.items(), (ALL, "All labelled errors")]
    if not study.families_fit:
        categories = categories.with_columns(family=pl.lit(ALL))
    tiles = [
        Tile((family,), name, int(categories.filter(family=family)["count"].sum()), GRID)
        for family, name in families
    ]
    for row in categories.to_dicts():
        path, colour = (row["family"], row["category"]), colour_of(study, row["category"])
        name = row["name"] + " (not a root cause)" * row["carried_forward"]
        tiles.append(Tile(path, name, row["count"], colour))
        if patterns is not None:
            own = patterns.filter(category=row["category"])["pattern", "name", "count"].rows()
            tiles += [Tile((*path, id_), name, rows, tint(colour, 0.25)) for id_, name, rows in own]
    return sorted((tile for tile in tiles if tile.rows), key=lambda tile: -tile.rows)
