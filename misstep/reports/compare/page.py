"""Fills the comparison's template. The page has no script."""

from misstep.reports.compare import summary
from misstep.reports.compare.model import Changes
from misstep.reports.templates import asset, render


def render_comparison(changes: Changes) -> str:
    return render(
        "compare.html",
        changes=changes,
        summary=summary,
        names={shift.id: shift.name for shift in changes.categories},
        styles=asset("page.css") + asset("compare.css"),
    )
