"""How every command writes to the terminal, a pipe or a file."""

import io
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from typer import echo

if TYPE_CHECKING:
    from rich.console import Console


def print_utf8() -> None:
    """Force UTF-8. On Windows, a pipe's legacy code page cannot encode every category's name."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def console() -> "Console":
    """A console that treats users' text as plain text, and does not truncate piped output."""
    from rich.console import Console

    width = None if sys.stdout.isatty() else 200
    return Console(markup=False, emoji=False, highlight=False, width=width)


def show_notes(notes: Iterable[str]) -> None:
    for note in notes:
        echo(f"Note: {note}", err=True)
