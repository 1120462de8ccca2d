"""`misstep review`."""

import signal
from typing import Annotated

from typer import Option

import misstep
from misstep.cli import options


def review(
    folder: options.Folder,
    port: Annotated[int, Option(min=0, max=65535, help="On 127.0.0.1. 0 takes any.")] = 0,
    browser: Annotated[bool, Option(help="Open the page, as well as print its address.")] = True,
) -> None:
    """Open the report with editing on. Each change makes a version, and can be undone."""
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)  # it stops as at Ctrl-C
    try:
        misstep.review(folder, port=port, browser=browser)
    finally:
        signal.signal(signal.SIGTERM, usual)
