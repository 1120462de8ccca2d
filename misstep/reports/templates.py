"""The templates, styles and scripts in assets/."""

from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from misstep.reports import words


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(**values)


def asset(name: str) -> str:
    return files("misstep.reports").joinpath("assets", name).read_text("utf-8")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("misstep.reports", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        percent=words.percent,
        counted=words.counted,
        shortened=words.shortened,
        number="{:,}".format,
    )
    return environment
