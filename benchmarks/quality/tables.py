"""Markdown tables, printed a line at a time, so that a run that is cut short loses nothing."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

Line = Mapping[str, Any]


class Share(float):
    """Shown as a percentage."""


class Count(float):
    """A mean of whole numbers."""


def show(title: str, lines: Iterable[Line], mean: bool = False) -> list[Line]:
    """With `mean`, a last line averages each column of numbers."""
    shown: list[Line] = []
    for line in lines:
        if not shown:
            print(f"\n### {title}\n")
            _print(line)
            _print(["---"] * len(line))
        _print(line.values())
        shown.append(line)
    if mean and len(shown) > 1:
        _print(["**Mean**", *list(means(shown).values())[1:]])
    return shown


def means(lines: Sequence[Line]) -> dict[str, Any]:
    """The mean of each column of floats. Any other column keeps a value that all lines share."""
    return {name: _mean([line[name] for line in lines]) for name in lines[0]}


def _mean(cells: list[Any]) -> Any:
    if isinstance(cells[0], float):
        return type(cells[0])(fmean(cells))
    return cells[0] if len(set(cells)) == 1 else ""


def _print(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(_cell, cells)), "|", flush=True)


def _cell(value: object) -> str:
    match value:
        case Share():
            return f"{value:.1%}"
        case Count():
            return f"{round(value, 1):g}"
        case float():
            return f"{value:z.3f}"
        case bool():
            return "yes" if value else "no"
    return " ".join(str(value).split()).replace("|", r"\|")
