"""Open a folder's report on loopback, with editing."""

import os
from contextlib import suppress
from threading import Thread

from misstep.curation.result import Result
from misstep.curation.review.server import Review as Review
from misstep.curation.review.session import Session
from misstep.jobs.edit import Editor, edit
from misstep.schema.errors import MisstepError

# The editor's methods that the page may call. None of them takes a path or an LLM.
VERBS = (
    *("assign", "add", "rename", "redefine", "triage", "move", "merge", "split", "delete"),
    *("rename_pattern", "move_pattern", "approve", "reject", "undo"),
)


def review(
    folder: str | os.PathLike[str] | Result,
    *,
    port: int = 0,
    browser: bool = True,
    wait: bool = True,
) -> Review:
    """Serve the report with editing on, print its secret address, and run until Ctrl-C.

    With `wait=False` it returns at once, and runs until the result is closed.
    """
    editor = edit(folder)
    running = Review(Session(editor.folder, {verb: getattr(editor, verb) for verb in VERBS}), port)
    Thread(target=_warm_up, args=(editor,)).start()
    if browser:
        running.open_browser()
    if wait:
        print(f"Reviewing {editor.folder}. Press Ctrl-C to stop.\n{running.url}", flush=True)
        running.wait()
    return running


def _warm_up(editor: Editor) -> None:
    with suppress(MisstepError):  # an edit that needs the classifier shows the same error
        editor.warm_up()
