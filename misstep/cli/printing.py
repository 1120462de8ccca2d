"""How every command writes to the terminal, a pipe or a file."""

import io
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from typer import echo

if TYPE_CHECKING:
    from rich.console import Console


def print_utf8() -> None:
    """On Windows a pipe gets a legacy code page, in which a category's name may not exist."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def console() -> "Console":
    """It reads no markup into users' text, and cuts no name to fit a file or a pipe."""
    from rich.console import Console

    width = None if sys.stdout.isatty() else 200
    return Console(markup=False, emoji=False, highlight=False, width=width)


def show_notes(notes: Iterable[str]) -> None:
    for note in notes:
        echo(f"Note: {note}", err=True)
