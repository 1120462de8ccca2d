"""Fills the comparison's template. The page has no script."""

from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from misstep.reports import words
from misstep.reports.compare import summary
from misstep.reports.compare.model import Changes


def render_comparison(changes: Changes) -> str:
    assets = files("misstep.reports") / "assets"
    template, *styles = (
        (assets / name).read_text("utf-8") for name in ("compare.html", "page.css", "compare.css")
    )
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(
        percent=words.percent, shortened=words.shortened, number="{:,}".format
    )
    return environment.from_string(template).render(
        changes=changes,
        summary=summary,
        names={shift.id: shift.name for shift in changes.categories},
        styles="".join(styles),
    )
