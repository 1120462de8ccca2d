"""UMAP compiles on first use. This shows its progress, and spares the command most of the work.

Importing UMAP and pynndescent compiles every function that declares its types. That takes a minute,
and a layout from given neighbours calls few of them.
"""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numba
from numba.core.event import Listener, install_listener
from numba.extending import typeof_impl

from misstep import process

log = logging.getLogger(__name__)

REPORT_SECONDS = 10


class _Progress(Listener):
    """Numba calls it only for a function that is not in its cache on disk."""

    def __init__(self) -> None:
        self.functions = 0
        self.reported: float | None = None

    def on_start(self, event: Any) -> None:
        if self.reported is None:
            log.info("UMAP is compiling. That takes up to a minute or two, on first use only")
            self.reported = time.monotonic()

    def on_end(self, event: Any) -> None:
        self.functions += 1
        if self.reported is not None and time.monotonic() > self.reported + REPORT_SECONDS:
            log.info("  functions compiled: %d", self.functions)
            self.reported = time.monotonic()


class _Deferred:
    """Stands for a function that is compiled, just as it was declared, when it is first used."""

    def __init__(self, decorator: Callable[[Any], Any], function: Any) -> None:
        self._decorator, self._function = decorator, function

    @cached_property
    def compiled(self) -> Any:
        return self._decorator(self._function)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.compiled(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.compiled, name)


@typeof_impl.register(_Deferred)
def _typeof(deferred: _Deferred, context: Any) -> Any:
    """Compiled functions call each other, so numba must be able to see through the stand-in."""
    return typeof_impl(deferred.compiled, context)


@contextmanager
def deferring_compilation() -> Iterator[None]:
    """Functions that are declared meanwhile with `numba.njit(types)` compile on first use."""
    njit = numba.njit

    def deferring_njit(*args: Any, **options: Any) -> Any:
        decorator = njit(*args, **options)
        if not args or callable(args[0]):
            return decorator  # with no types, it waits for a call anyway
        return lambda function: _Deferred(decorator, function)

    numba.njit = deferring_njit
    try:
        yield
    finally:
        numba.njit = njit


@contextmanager
def watching_compilation() -> Iterator[None]:
    """Import and call UMAP inside this. A user's own program gets the library as it is."""
    with install_listener("numba:compile", _Progress()):
        if process.is_command:
            with deferring_compilation():
                import umap  # noqa: F401
        yield
