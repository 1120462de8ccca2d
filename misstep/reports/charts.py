"""The figures that draw a table of statistics."""

from typing import Any

import polars as pl

from misstep.reports.study import Study, is_carried_forward
from misstep.reports.style import (
    INK,
    MUTED,
    Figure,
    axis,
    colour_of,
    figure,
    label,
    marker,
    slot_of,
    texture,
)
from misstep.reports.traces import step_name
from misstep.reports.words import ANY_MISTAKE, percent

Row = dict[str, Any]

ROW_HEIGHT = 34  # page.css gives the table beside the shares the same
MARKS = {"higher": " ▲", "lower": " ▼", None: ""}
LINES_SHOWN = 8  # more are a tangle; the legend brings the others in
LEGEND = {
    "orientation": "h",
    "y": 1.02,
    "yanchor": "bottom",
    "traceorder": "normal",
    "valign": "top",
}
HATCHING = {"fgcolor": "white", "size": 6, "solidity": 0.3, "fgopacity": 0.8}


def share_bars(study: Study, table: pl.DataFrame) -> Figure:
    rows = table.to_dicts()
    reach = max(row["high"] for row in rows)
    places = list(range(len(rows)))
    return figure(
        _bars(study, rows, places, [0] * len(rows), 1),
        ROW_HEIGHT * len(rows) + 44,
        xaxis=axis(tickformat=".0%", range=[0, reach * 1.2], nticks=4),
        yaxis=_category_axis(study, table["category"].to_list()),
    )


def beside_table(bars: Figure) -> Figure:
    """`share_bars` with no names of its own, lined up with the rows of a table that has them."""
    layout = bars["layout"]
    changes = {
        "height": ROW_HEIGHT * (len(layout["yaxis"]["tickvals"]) + 1),
        "margin": {"l": 12, "r": 8, "t": ROW_HEIGHT, "b": 0},
        "xaxis": layout["xaxis"] | {"side": "top", "automargin": False},
        "yaxis": layout["yaxis"] | {"showticklabels": False, "automargin": False},
    }
    return bars | {"layout": layout | changes}


def comparison_bars(study: Study, table: pl.DataFrame) -> Figure:
    """A column of bars for each value, all to one scale."""
    rows = table.rename({"estimate": "share"}).to_dicts()
    sizes = {row["value"]: row["of"] for row in rows}
    values = list(sizes)
    seen = {row["category"] for row in rows if row["count"]}
    ids = [id_ for id_ in (ANY_MISTAKE, *study.categories) if id_ in seen]
    rows = [row for row in rows if row["category"] in seen]
    for row in rows:
        row["filters"] = {study.groupings[row["by"]]: row["value"]}
        if row["dataset"] is not None:
            row["filters"][study.groupings["dataset"]] = row["dataset"]
    # A tiny group's interval must not flatten every bar, so it is cut at the column's edge.
    widest = 1.25 * max((row["share"] for row in rows), default=1)
    room = 0.55 if len(values) > 4 else 0.72
    places = [ids.index(row["category"]) for row in rows]
    starts = [values.index(row["value"]) for row in rows]
    unit = f"{study.unit}s" if table["measure"][0] == "rate" else "errors"
    heading = {"yref": "paper", "y": 1, "xanchor": "left", "yanchor": "bottom", "align": "left"}
    headings = [
        {
            "x": place,
            "text": f"<b>{label(value, 14 if len(values) > 4 else 20, 3)}</b><br>{size:,} {unit}",
        }
        | heading
        | {"showarrow": False, "font": {"size": 12}}
        for place, (value, size) in enumerate(sizes.items())
    ]
    top = 28 + 16 * max(str(heading["text"]).count("<br>") for heading in headings)
    return figure(
        _bars(study, rows, places, starts, room / widest, widest),
        ROW_HEIGHT * len(ids) + top + 8,
        xaxis=axis(range=[-0.02, len(values)], dtick=1, showticklabels=False),
        yaxis=_category_axis(study, ids),
        annotations=headings,
        margin={"l": 8, "r": 8, "t": top, "b": 8},
        fit={
            "way": "columns",
            "names_width": 190,
            "column_width": 130 if len(values) > 4 else 170,
            "row_height": ROW_HEIGHT,
        },
    )


def position_bars(study: Study, table: pl.DataFrame) -> Figure:
    is_rate = "rate" in table.columns
    traces = [
        {
            "type": "bar",
            "name": _name(study, id_, 30),
            "x": [row["step_number"] for row in rows],
            "y": [row["rate" if is_rate else "count"] for row in rows],
            "marker": {
                "color": colour_of(study, id_),
                "line": {"color": "white", "width": 1},
                "pattern": HATCHING
                | {"bgcolor": colour_of(study, id_), "solidity": 0.2}
                | {"shape": _hatching(study, id_) or texture(slot_of(study, id_))},
            },
            "hovertext": [
                f"<b>{_name(study, id_)}</b><br>{row['count']:,} at this step"
                + (f", of {row['steps']:,}: {percent(row['rate'])}" if is_rate else "")
                for row in rows
            ],
            "customdata": [{"category": id_, "position": str(row["step_number"])} for row in rows],
        }
        for id_, rows in _by_category(study, table).items()
    ]
    steps = sorted(set(table["step_number"]))
    measure = {
        "text": "Steps that are faulty" if is_rate else "Errors",
        "font": {"size": 13},
        "standoff": 12,
    }
    return figure(
        traces,
        400 + 6 * len(traces),
        barmode="stack",
        xaxis=axis(
            title=measure | {"text": "Step"},
            tickvals=steps,
            ticktext=list(map(step_name, steps)),
            tickangle=0,
            showgrid=False,
        ),
        yaxis=axis(title=measure, tickformat=".0%" if is_rate else ",d"),
        showlegend=True,
        legend=LEGEND,
        fit={"way": "ticks", "tick_width": 28},
    )


def batch_lines(study: Study, shares: pl.DataFrame, drift: pl.DataFrame) -> Figure:
    changes = drift["batch", "category", "change"]
    table = shares.join(changes, on=["batch", "category"], how="left", maintain_order="left")
    table = table.filter(pl.col("count").sum().over("category") > 0)
    peaks = table.group_by("category").agg(pl.max("share"))
    shown = set(peaks.top_k(LINES_SHOWN, by=["share", "category"])["category"])
    traces = [
        {
            "type": "scatter",
            "mode": "lines+markers",
            "name": _name(study, id_, 30),
            "x": [row["number"] for row in rows],
            "y": [row["share"] for row in rows],
            "marker": marker(slot_of(study, id_), 9)
            | {"size": [18 if r["change"] else 9 for r in rows], "opacity": 1},
            "line": {"color": colour_of(study, id_), "width": 2},
            "visible": id_ in shown or any(row["change"] for row in rows) or "legendonly",
            "hovertext": [_hover(study, row) for row in rows],
            "customdata": [{"category": id_, "batch": row["batch"]} for row in rows],
        }
        for id_, rows in _by_category(study, table).items()
    ]
    dates = list(dict(table["number", "date"].iter_rows()).items())
    ticks = dict(dates[:: -(len(dates) // 10 + 1)][::-1])
    return figure(
        traces,
        420 + 6 * len(traces),
        xaxis=axis(
            tickvals=list(ticks),
            ticktext=[f"Batch {n}<br>{day}" for n, day in ticks.items()],
            ticklabeloverflow="allow",
            ticklabelstandoff=8,
            showgrid=False,
        ),
        yaxis=axis(tickformat=".0%", rangemode="tozero"),
        showlegend=True,
        legend=LEGEND,
        fit={"way": "ticks", "tick_width": 100},
    )


def _bars(
    study: Study,
    rows: list[Row],
    places: list[int],
    starts: list[int],
    scale: float,
    widest: float = 1,
) -> list[dict[str, Any]]:
    """Bars with their intervals, and each one's figure beyond the interval's end."""
    ends = [min(row["high"], widest) for row in rows]
    colours = [colour_of(study, row["category"]) for row in rows]
    shapes = [_hatching(study, row["category"]) if row["count"] else "" for row in rows]
    shared = {
        "y": places,
        "hovertext": [_hover(study, row) for row in rows],
        "customdata": [{"category": row["category"], **row.get("filters", {})} for row in rows],
    }
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": [round(row["share"] * scale, 4) for row in rows],
        "base": starts,
        "width": 0.62,
        "marker": {
            "color": colours,
            "line": {"color": colours, "width": [int(bool(shape)) for shape in shapes]},
            "pattern": HATCHING | {"bgcolor": colours, "shape": shapes},
        },
        "error_x": {
            "array": [
                round((end - row["share"]) * scale, 4) for row, end in zip(rows, ends, strict=True)
            ],
            "arrayminus": [round((row["share"] - row["low"]) * scale, 4) for row in rows],
            "color": INK,
            "thickness": 1,
            "width": 0,
        },
    }
    texts = [f" {percent(row['share'])}{MARKS[row.get('mark')]}" for row in rows]
    figures = {
        "type": "scatter",
        "mode": "text",
        "x": [round(start + end * scale, 4) for start, end in zip(starts, ends, strict=True)],
        "text": [
            f"<b>{text}</b>" if row.get("mark") else text
            for text, row in zip(texts, rows, strict=True)
        ],
        "textposition": "middle right",
        "textfont": {"size": 12, "color": [INK if row.get("mark") else MUTED for row in rows]},
        "cliponaxis": False,
    }
    return [bars | shared, figures | shared]


def _hatching(study: Study, id_: str) -> str:
    return "/" if id_ in study.categories and is_carried_forward(study.categories[id_]) else ""


def _category_axis(study: Study, ids: list[str]) -> dict[str, object]:
    return axis(
        tickvals=list(range(len(ids))),
        ticktext=[_name(study, id_, 26) for id_ in ids],
        range=[len(ids) - 0.5, -0.5],
        showgrid=False,
        ticklabelstandoff=8,
        tickfont={"size": 12},
    )


def _by_category(study: Study, table: pl.DataFrame) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {id_: [] for id_ in study.categories}
    for row in table.to_dicts():
        groups.setdefault(row["category"], []).append(row)
    return {id_: rows for id_, rows in groups.items() if rows}


def _name(study: Study, id_: str, width: int = 60, lines: int = 2) -> str:
    """What stands in for a category, such as "(no category)", has its id for a name."""
    category = study.categories.get(id_)
    return label(category.name if category else id_.strip("()").capitalize(), width, lines)


def _hover(study: Study, row: Row) -> str:
    found = row.get("mark") or row.get("change")
    return (
        f"<b>{_name(study, row['category'])}</b><br>{row['count']:,} of {row['of']:,}: "
        + label(f"{percent(row['share'])} ({percent(row['low'])} to {percent(row['high'])})")
        + (f"<br>{found.capitalize()}, beyond chance" if found else "")
    )
