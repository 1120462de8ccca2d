"""The map of the rows, in each of its colourings."""

from typing import Any

import numpy as np
import polars as pl

from misstep.reports.counts import Numbers
from misstep.reports.study import Study
from misstep.reports.style import (
    GRID,
    INK,
    MUTED,
    Figure,
    axis,
    colour_of,
    figure,
    glyph,
    label,
    marker,
    slot_of,
    spare_slots,
)
from misstep.reports.words import GIST
from misstep.schema.taxonomy import FAMILY_NAMES

MOST_POINTS = 4_000  # drawn as SVG, which needs no graphics card and stays quick up to here
# Names are placed in pixels, for a map of the page's usual size.
SIZE = np.array([810, 580])
NAME_CHARS, CHAR_WIDTH, LINE_HEIGHT = 32, 7, 16
SHIFTS = np.array([(x, y) for x in range(-240, 241, 30) for y in range(-144, 145, 12)])
ALONG = np.linspace(0, 1, 12)[:, None]  # the points by which a name's line is checked
MARGIN = 0.07  # around the points, as a part of their span


def map_points(sample: pl.DataFrame) -> pl.DataFrame:
    """`place` is a point's position in the sample, by which the page finds its row."""
    placed = pl.all_horizontal(pl.col("x", "y").is_finite(), pl.col("category").is_not_null())
    points = sample.with_row_index("place").filter(placed).head(MOST_POINTS)
    return points.with_columns(pl.col("x", "y").cast(pl.Float64).round(3))


def cluster_maps(study: Study, points: pl.DataFrame, hover: bool) -> dict[str, Figure]:
    """A map for each thing worth colouring by.

    The page shows the hovered row from its own data, so it asks for no `hover` text.
    """
    if points.is_empty():
        return {}
    places = points["x", "y"].to_numpy()
    slack = MARGIN * np.maximum(np.ptp(places, axis=0), 1e-3)
    low, high = places.min(axis=0) - slack, places.max(axis=0) + slack
    across, down = (
        # With a constant `uirevision`, Plotly keeps the reader's zoom when the map is redrawn.
        axis(visible=False, fixedrange=False, range=ends, uirevision="map")
        for ends in np.c_[low, high].tolist()
    )
    names = _names(study, points, (places - low) / (high - low) * SIZE)
    others = {"family": "family", **study.groupings}
    columns = {f"map by {n}": c for n, c in others.items() if points[c].n_unique() > 1}
    return {
        title: figure(
            _traces(study, points, column, hover),
            int(SIZE[1]) + 20,
            xaxis=across,
            yaxis=down,
            dragmode="lasso",
            annotations=[
                _in_colour(study, id_, name) if column == "category" else name
                for id_, name in names.items()
            ],
            showlegend=column != "category",
            legend={"orientation": "h", "y": 0, "yanchor": "top", "itemsizing": "constant"},
            fit={"way": "map", "least_width": 680},
        )
        for title, column in {"map": "category", **columns}.items()
    }


def _in_colour(study: Study, id_: str, name: dict[str, Any]) -> dict[str, Any]:
    """A name that serves as its category's legend."""
    colour, sign = colour_of(study, id_), glyph(slot_of(study, id_))
    text = f'<span style="color:{colour}">{sign}</span> {name["text"]}'
    return name | {"text": text, "arrowcolor": colour}


def _traces(study: Study, points: pl.DataFrame, column: str, hover: bool) -> list[dict[str, Any]]:
    groups = points.partition_by(column, as_dict=True)
    if column == "category":
        styles = {id_: (name, slot_of(study, id_)) for id_, name in study.names.items()}
    else:
        names: dict[Any, str] = dict(FAMILY_NAMES) if column == "family" else {}
        values = points[column].unique().sort()
        slots = zip(values, spare_slots(study, len(values)), strict=True)
        styles = {value: (names.get(value, value), slot) for value, slot in slots}
    size = 8 if len(points) < 400 else 6 if len(points) < 2_000 else 5
    return [
        {
            "type": "scatter",
            "mode": "markers",
            "name": label(name, NAME_CHARS),
            "x": rows["x"].to_list(),
            "y": rows["y"].to_list(),
            "customdata": rows["place"].to_list(),
            "marker": marker(slot, size) | {"opacity": 0.75},
            "unselected": {"marker": {"opacity": 0.1}},
            **(
                {"hovertext": [label(text or name, 60, 6) for (text,) in rows.select(GIST).rows()]}
                if hover
                else {"hoverinfo": "none"}
            ),
        }
        for value, (name, slot) in styles.items()
        if (rows := groups.get((value,))) is not None
    ]


def _names(study: Study, points: pl.DataFrame, pixels: Numbers) -> dict[str, dict[str, Any]]:
    """Each category's name, tied to its densest spot, where it hides least."""
    taken: list[tuple[Numbers, Numbers]] = []
    names, lines = {}, np.empty((0, 2))
    for id_, name in study.names.items():
        own = np.flatnonzero((points["category"] == id_).to_numpy())[:300]
        if not len(own):
            continue
        # A category may be several islands, with nothing at its centre.
        gaps = np.linalg.norm(pixels[own, None] - pixels[own], axis=-1)
        anchor = int(own[np.exp(-gaps / 40).sum(axis=1).argmax()])
        text = label(name, NAME_CHARS)
        parts = text.split("<br>")
        half = np.array([CHAR_WIDTH * (max(map(len, parts)) + 3), LINE_HEIGHT * len(parts) + 8]) / 2
        spots, paths = pixels[anchor] + SHIFTS, pixels[anchor] + SHIFTS[:, None] * ALONG
        hidden = _within(pixels[:1_000], spots[:, None], half + 4)
        crossings = _within(lines, spots[:, None], half + 4)
        clashes = ((spots < half) | (spots > SIZE - half)).any(axis=1).astype(int)
        for spot, size in taken:
            clashes += (np.abs(spots - spot) < half + size).all(axis=1)
            crossings += _within(paths, spot, size)
        distance = np.linalg.norm(SHIFTS / (1.5, 1), axis=1)
        best = (1_000 * clashes + 40 * (crossings > 0) + 2 * hidden + distance / 6).argmin()
        lines = np.r_[lines, paths[best]]
        taken.append((spots[best], half))
        names[id_] = {
            "x": points["x"][anchor],
            "y": points["y"][anchor],
            "ax": int(SHIFTS[best, 0]),
            "ay": -int(SHIFTS[best, 1]),
            "text": text,
            "arrowhead": 0,
            "arrowwidth": 1,
            "arrowcolor": MUTED,
            "font": {"size": 12, "color": INK},
            "bgcolor": "rgba(255,255,255,0.9)",
            "bordercolor": GRID,
            "borderpad": 2,
        }
    return names


def _within(points: Numbers, centres: Numbers, half: Numbers) -> Numbers:
    """How many of the points, which lie along the last axis but one, fall in each box."""
    return np.asarray((np.abs(points - centres) < half).all(axis=-1).sum(axis=-1))
