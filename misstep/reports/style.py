"""What every figure shares: colours, layout, and labels that stay text."""

import html
import textwrap
from collections.abc import Sequence
from typing import Any, TypeVar

from misstep.reports.study import Study

# Plain dicts: Plotly's own classes validate every value, which takes longer than all the rest.
Figure = dict[str, Any]
Choice = TypeVar("Choice")

INK, MUTED, GRID, GREY = "#1c2430", "#5a6472", "#e6e9ee", "#a3abb6"
# Okabe and Ito's colours, then Paul Tol's, all made for colour-blind readers.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#332288", "#999933"),
    *("#882255", "#44aa99", "#ddcc77", "#aa4499", "#117733", "#ee8866", "#77aadd", "#663333"),
    *("#bbcc33", "#cc6677", "#225555", "#ffaabb"),
)
SYMBOLS = (  # Plotly's name, the same shape as a character, and the scale that evens their areas
    ("circle", "●", 1.0),
    ("square", "■", 0.9),
    ("diamond", "◆", 1.0),
    ("triangle-up", "▲", 1.35),
    ("cross", "✚", 1.1),
    ("triangle-down", "▼", 1.35),
    ("x", "✖", 1.1),
)
TEXTURES = ("", ".", "|", "-", "+", "x", "\\")  # for areas that touch
# For each colour, a symbol and a texture that no colour has which someone could take for it.
SYMBOL_OF = (0, 1, 2, 3, 4, 5, 6, 6, 4, 5, 0, 1, 3, 4, 6, 0, 2, 0, 5, 3)
TEXTURE_OF = (0, 0, 1, 2, 1, 0, 0, 1, 0, 3, 0, 2, 2, 4, 3, 1, 1, 5, 3, 2)


def marker(slot: int | None, size: float) -> dict[str, Any]:
    symbol, _, scale = _backing(slot, SYMBOLS, SYMBOL_OF)
    return {"color": _colour(slot), "symbol": symbol, "size": round(size * scale, 1)}


def glyph(slot: int | None) -> str:
    return _backing(slot, SYMBOLS, SYMBOL_OF)[1]


def texture(slot: int | None) -> str:
    return _backing(slot, TEXTURES, TEXTURE_OF)


def _backing(slot: int | None, choices: Sequence[Choice], places: Sequence[int]) -> Choice:
    """Each time the colours come round again, they take the next choice."""
    lap, colour = divmod(slot or 0, len(PALETTE))
    return choices[(places[colour] + lap) % len(choices)]


def slot_of(study: Study, category_id: str) -> int | None:
    return category.colour if (category := study.categories.get(category_id)) else None


def spare_slots(study: Study, number: int) -> list[int]:
    """Slots for things that are no category: first the colours that no category has."""
    size = len(PALETTE)
    taken = {category.colour % size for category in study.categories.values()}
    return sorted(range(max(number, size)), key=lambda s: (s // size, s % size in taken))[:number]


def colour_of(study: Study, category_id: str) -> str:
    return _colour(slot_of(study, category_id))


def _colour(slot: int | None) -> str:
    return GREY if slot is None else PALETTE[slot % len(PALETTE)]


def tint(colour: str, strength: float) -> str:
    """The colour mixed with white, to carry dark text."""
    channels = (round(255 - (255 - channel) * strength) for channel in bytes.fromhex(colour[1:]))
    return "#" + bytes(channels).hex()


def ink_on(colour: str) -> str:
    """Black or white, whichever has the more contrast with a fill."""
    red, green, blue = ((channel / 255) ** 2.2 for channel in bytes.fromhex(colour[1:]))
    return "black" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18 else "white"


def label(text: str, width: int = 60, lines: int = 2) -> str:
    """Wrapped, shortened and escaped: Plotly reads tags in every label."""
    wrapped = [text]
    if len(text) > width:
        wrapped = textwrap.wrap(text[: 2 * width * lines], width, max_lines=lines, placeholder="…")
    return "<br>".join(html.escape(line, quote=False) for line in wrapped)


def axis(**settings: object) -> dict[str, object]:
    return {
        "automargin": True,
        "fixedrange": True,
        "gridcolor": GRID,
        "zeroline": False,
        **settings,
    }


def figure(
    traces: list[dict[str, Any]],
    height: int,
    fit: dict[str, object] | None = None,
    **layout: object,
) -> Figure:
    """A point's `customdata` holds the filters that a click on it sets.

    `fit` is the page's alone. It says how to suit the figure to a width: see assets/fit.js.
    """
    shared = {
        "height": height,
        "font": {
            "family": "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif",
            "size": 13,
            "color": INK,
        },
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "hovermode": "closest",
        "dragmode": False,  # or Plotly takes the swipe that would scroll the page
        "hoverlabel": {
            "bgcolor": "white",
            "bordercolor": GREY,
            "font": {"color": INK},
            "align": "left",
        },
        "showlegend": False,
        "template": {},
    }
    data = [{"hoverinfo": "text", **trace} for trace in traces]
    return {"data": data, "layout": shared | layout, "fit": fit}
