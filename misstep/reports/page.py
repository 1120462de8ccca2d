"""Puts the page together: its sections, its rows, and the scripts that link them."""

from dataclasses import dataclass

from plotly.offline import get_plotlyjs
from pydantic_core import to_json

from misstep.reports.contents import Contents
from misstep.reports.sample import packed, packed_rows, sampled_rows
from misstep.reports.sections import Sections, lookups, page_charts, render_sections
from misstep.reports.study import Study
from misstep.reports.templates import asset, render

# With Plotly's 4.7 MB, the maps and the cards, the page stays under 15 MB.
MOST_DATA_BYTES, LEAST_ROW_BYTES = 8_800_000, 1_000_000
SCRIPTS = ("data.js", "evidence.js", "fit.js", "charts.js", "csv.js", "address.js", "rows.js")


@dataclass(frozen=True)
class Controls:
    """What a server adds to the page. The script shares a module with the page's own."""

    styles: str
    markup: str
    script: str


def static_page(contents: Contents) -> str:
    study, charts = contents.study, page_charts(contents)
    room = max(MOST_DATA_BYTES - len(packed_json(charts)), LEAST_ROW_BYTES)
    sample = sampled_rows(study)
    rows, listed = packed_rows(study, sample, room)
    sections = render_sections(contents, charts, sample.head(listed))
    return render_page(study, sections, rows, listed)


def render_page(
    study: Study, sections: Sections, rows: str, listed: int, controls: Controls | None = None
) -> str:
    """`rows` holds the columns of `listed` rows, packed."""
    added = [controls.script] if controls else []
    return render(
        "page.html",
        study=study,
        sections=sections,
        rows=rows,
        listed=listed,
        controls=controls,
        data=packed_json({"figures": sections.figures, **lookups(study, listed)}),
        styles=asset("page.css"),
        script="\n".join([*map(asset, SCRIPTS), *added, asset("start.js")]),
        plotly=get_plotlyjs(),
    )


def packed_json(value: object) -> str:
    return packed(to_json(value, inf_nan_mode="null"))
