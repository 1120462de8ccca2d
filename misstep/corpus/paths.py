"""Paths into nested records: `scores.judge.explanation`, `metricsData[].reason`."""

from collections.abc import Container, Iterator
from typing import Any

from misstep.corpus.traces.cells import decoded

EACH = "[]"  # after a list's name: each of its items


def is_path(name: str) -> bool:
    return "." in name or EACH in name


def first_key(keys: Container[str], path: str) -> str | None:
    """The longest of `keys` that the path starts with. A key may have dots of its own."""
    ends = (end for end in range(len(path), 0, -1) if path[end : end + 1] in ("", ".", "["))
    return next((path[:end] for end in ends if path[:end] in keys), None)


def value_at(value: Any, path: str) -> Any:
    """What lies at a path through objects, or None."""
    while path := path.removeprefix("."):
        value = decoded(value)
        if not isinstance(value, dict) or (key := first_key(value, path)) is None:
            return None
        value, path = value[key], path[len(key) :]
    return value


def items_at(value: Any, path: str) -> list[Any]:
    """The items of the list that a path such as `results.results[]` ends in."""
    items = decoded(value_at(value, path.removesuffix(EACH)))
    return items if isinstance(items, list) else []


def objects_at(value: Any, path: str) -> list[dict[str, Any]]:
    return [item for item in items_at(value, path) if isinstance(item, dict)]


def without(value: Any, path: str) -> Any:
    """A copy that lacks what lies at the path."""
    if not (path := path.removeprefix(".")):
        return None
    found = decoded(value)
    if not isinstance(found, dict) or (key := first_key(found, path)) is None:
        return found
    if key == path:
        return {name: inner for name, inner in found.items() if name != key}
    return found | {key: without(found[key], path[len(key) :])}


def lists_in(path: str) -> list[str]:
    """`a[].b[].c` goes through `a[]`, then `a[].b[]`."""
    return [path[: end + 2] for end in range(len(path)) if path.startswith(EACH, end)]


def texts_in(value: Any, path: str) -> Iterator[tuple[str, str]]:
    """Yield (path, string) for every string nested in a value."""
    waiting = [(path, value)]
    while waiting:
        path, value = waiting.pop()
        value = decoded(value)
        if isinstance(value, str):
            yield path, value
        elif len(path) > 200:  # too long to suggest
            continue
        elif isinstance(value, dict):
            waiting += [(f"{path}.{key}", inner) for key, inner in reversed(value.items())]
        elif isinstance(value, list):
            waiting += [(path + EACH, item) for item in value]
