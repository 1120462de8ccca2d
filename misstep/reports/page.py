"""Fills the page's template."""

from importlib.resources import files
from typing import Any

import polars as pl
from jinja2 import Environment, StrictUndefined
from plotly.offline import get_plotlyjs
from pydantic_core import to_json

from misstep.reports import words
from misstep.reports.charts import beside_table
from misstep.reports.cluster_map import cluster_maps, map_points
from misstep.reports.drift import FITS_NOTHING
from misstep.reports.figures import comparison_views, table_figures
from misstep.reports.findings import headlines, trace_sentences
from misstep.reports.sample import packed, packed_rows, sampled_rows
from misstep.reports.study import Study
from misstep.reports.style import colour_of
from misstep.reports.timeline import Arrival
from misstep.reports.traces import LAST_STEP, step_name
from misstep.schema.taxonomy import FAMILY_NAMES, SHAKY

# With Plotly's 4.7 MB, the maps and the cards, the page stays under 15 MB.
MOST_DATA_BYTES, LEAST_ROW_BYTES = 8_800_000, 1_000_000
MOST_DISPUTED = 10
GLANCE = 200  # characters
SCRIPTS = ("data.js", "evidence.js", "fit.js", "charts.js", "csv.js", "address.js", "rows.js")
LISTED = ("categories", "patterns", "unassigned", "grader_errors", "examples", "answers")


def render_page(
    study: Study,
    tables: dict[str, pl.DataFrame],
    arrivals: list[Arrival],
    findings: list[str],
    notes: list[str],
) -> str:
    charts = table_figures(study, tables)
    if "shares" in charts:
        charts["shares"] = beside_table(charts["shares"])
    room = max(MOST_DATA_BYTES - len(_packed_json(charts)), LEAST_ROW_BYTES)
    sample = sampled_rows(study)
    rows, rows_listed = packed_rows(study, sample, room)
    rows_listable = len(study.rows) - int(study.rows["faithful"].sum())
    points = map_points(sample.head(rows_listed))
    maps = cluster_maps(study, points, hover=False)
    figures = charts | maps
    names = {
        "category": study.names,
        "second_category": {id_: f"{name}, as a second fault" for id_, name in study.names.items()},
        "pattern": {p.id: p.name for c in study.categories.values() for p in c.sub_flags},
        "family": FAMILY_NAMES,
        "unassigned_reason": words.reasons_for(study.unit),
        "batch": {a.batch.id: f"Batch {a.number} ({a.batch.date})" for a in arrivals},
        "position": {str(step): f"Step {step_name(step)}" for step in range(LAST_STEP + 1)},
    }
    colours = {id_: colour_of(study, id_) for id_ in (*study.categories, words.NO_CATEGORY)}
    data = {
        "figures": figures,
        "names": names,
        "colours": colours,
        "groupings": {column: name for name, column in study.groupings.items()},
        "standIns": {
            "noCategory": words.NO_CATEGORY,
            "fitsNothing": FITS_NOTHING,
            "anyMistake": words.ANY_MISTAKE,
            "notGiven": words.NOT_GIVEN,
        },
        "lastStep": LAST_STEP,
        "isSample": rows_listed < rows_listable,
    }
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(
        percent=words.percent,
        counted=words.counted,
        shortened=words.shortened,
        number="{:,}".format,
    )
    return environment.from_string(_asset("page.html")).render(
        study=study,
        tables={name: tables[name].to_dicts() if name in tables else [] for name in LISTED},
        disputed=tables.get("disputed", pl.DataFrame()).head(MOST_DISPUTED).to_dicts(),
        findings=findings,
        notes=notes,
        headlines=_headlines(tables),
        views=comparison_views(tables),
        trace_findings=trace_sentences(study, tables),
        arrivals=arrivals,
        figures=figures,
        maps=list(maps),
        points=len(points),
        names=names,
        colours=colours,
        shaky=SHAKY,
        rows=rows,
        rows_listed=rows_listed,
        rows_listable=rows_listable,
        data=_packed_json(data),
        styles=_asset("page.css"),
        script="\n".join(map(_asset, SCRIPTS)),
        plotly=get_plotlyjs(),
    )


def _headlines(tables: dict[str, pl.DataFrame]) -> list[dict[str, Any]]:
    """Each with the first of its typical examples that is read at a glance, if one is."""
    top = headlines(tables["categories"]).to_dicts() if "categories" in tables else []
    examples = tables.get("examples", pl.DataFrame()).to_dicts()
    for row in top:
        own = (e for e in examples if (e["category"], e["kind"]) == (row["category"], "typical"))
        texts = (example["evidence"] or example["explanation"] for example in own)
        row["example"] = min(texts, key=lambda text: max(len(text), GLANCE), default=None)
    return top


def _packed_json(value: object) -> str:
    return packed(to_json(value, inf_nan_mode="null"))


def _asset(name: str) -> str:
    return files("misstep.reports").joinpath("assets", name).read_text("utf-8")
