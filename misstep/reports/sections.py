"""The parts of the page that follow from the labels: all but the list of rows."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from misstep.reports import words
from misstep.reports.charts import beside_table
from misstep.reports.cluster_map import cluster_maps, map_points
from misstep.reports.contents import Contents
from misstep.reports.drift import FITS_NOTHING
from misstep.reports.figures import comparison_views, table_figures
from misstep.reports.findings import headlines, priorities, trace_sentences
from misstep.reports.study import Study
from misstep.reports.style import Figure, colour_of
from misstep.reports.templates import render
from misstep.reports.timeline import present_batches
from misstep.reports.traces import LAST_STEP, step_name
from misstep.schema.taxonomy import FAMILY_NAMES, SHAKY

MOST_DISPUTED = 10
GLANCE = 200  # characters
TABULATED = ("categories", "patterns", "unassigned", "grader_errors", "examples", "answers")


@dataclass(frozen=True)
class Sections:
    html: str
    menu: dict[str, str]  # the id and the title of each section that the page has
    figures: dict[str, Figure]


def page_charts(contents: Contents) -> dict[str, Figure]:
    """Every figure but the maps, which depend on the rows that the page lists."""
    charts = table_figures(contents.study, contents.tables)
    if "shares" in charts:
        charts["shares"] = beside_table(charts["shares"])
    return charts


def render_sections(
    contents: Contents, charts: dict[str, Figure], listed: pl.DataFrame
) -> Sections:
    study, tables = contents.study, contents.tables
    points = map_points(listed)
    maps = cluster_maps(study, points, hover=False)
    figures = charts | maps
    views, taxonomy = comparison_views(tables), study.taxonomy
    offered = (
        ("overview", "Overview", True),
        ("map", "Map", maps),
        ("categories", "Categories", "shares" in figures),
        ("comparisons", "Comparisons", views),
        ("traces", "Traces", "positions" in figures or "answers" in tables),
        ("time", "Over time", "batches" in figures or taxonomy.history[1:] or taxonomy.pending),
        ("rows", "Rows", len(listed)),
    )
    menu = {id_: title for id_, title, has_data in offered if has_data}
    html = render(
        "sections.html",
        study=study,
        tables={name: tables[name].to_dicts() if name in tables else [] for name in TABULATED},
        disputed=tables.get("disputed", pl.DataFrame()).head(MOST_DISPUTED).to_dicts(),
        findings=contents.findings,
        notes=contents.notes,
        headlines=_headlines(tables),
        priorities=priorities(study, tables["categories"]) if "categories" in tables else [],
        views=views,
        trace_findings=trace_sentences(study, tables),
        arrivals=contents.arrivals,
        figures=figures,
        maps=list(maps),
        points=len(points),
        menu=menu,
        shaky=SHAKY,
        **lookups(study, len(listed)),
    )
    return Sections(html, menu, figures)


def lookups(study: Study, listed: int) -> dict[str, Any]:
    """What the page's scripts need to show a row's ids as names and colours."""
    batches = enumerate(present_batches(study), 1)
    names = {
        "category": study.names,
        "second_category": {id_: f"{name}, as a second fault" for id_, name in study.names.items()},
        "pattern": {p.id: p.name for c in study.categories.values() for p in c.sub_flags},
        "family": FAMILY_NAMES,
        "unassigned_reason": words.reasons_for(study.unit),
        "batch": {batch.id: f"Batch {number} ({batch.date})" for number, batch in batches},
        "position": {str(step): f"Step {step_name(step)}" for step in range(LAST_STEP + 1)},
    }
    return {
        "names": names,
        "colours": {id_: colour_of(study, id_) for id_ in (*study.categories, words.NO_CATEGORY)},
        "groupings": {column: name for name, column in study.groupings.items()},
        "standIns": {
            "noCategory": words.NO_CATEGORY,
            "fitsNothing": FITS_NOTHING,
            "anyMistake": words.ANY_MISTAKE,
            "notGiven": words.NOT_GIVEN,
        },
        "lastStep": LAST_STEP,
        "isSample": listed < study.listable,
    }


def _headlines(tables: dict[str, pl.DataFrame]) -> list[dict[str, Any]]:
    """Each with its first typical example that is short, or else its shortest."""
    top = headlines(tables["categories"]).to_dicts() if "categories" in tables else []
    examples = tables.get("examples", pl.DataFrame()).to_dicts()
    for row in top:
        own = (e for e in examples if (e["category"], e["kind"]) == (row["category"], "typical"))
        texts = (example["evidence"] or example["explanation"] for example in own)
        row["example"] = min(texts, key=lambda text: max(len(text), GLANCE), default=None)
    return top
