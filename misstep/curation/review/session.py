"""A folder under review: what its pages show, and the edits that they ask for."""

import logging
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from threading import RLock, Timer
from typing import Annotated, Any

from pydantic import Field, validate_call

from misstep.curation.changes import Edited, deferring_outputs, write_deferred_outputs
from misstep.curation.review.snapshot import Snapshot, stamp_of, take_snapshot
from misstep.schema.errors import MisstepError
from misstep.schema.taxonomy import Taxonomy
from misstep.store.folder import open_taxonomy

log = logging.getLogger(__name__)

IDLE_SECONDS = 10  # without an edit, before labels.parquet and report.html are written
Verbs = Mapping[str, Callable[..., Edited]]
RowNumber = Annotated[int, Field(ge=0, lt=2**32)]
Argument = str | list[RowNumber] | None  # row numbers stand for those rows' explanations


class StalePageError(MisstepError):
    """An edit came from a page that does not show the folder as it now is."""


class Session:
    def __init__(self, folder: Path, verbs: Verbs) -> None:
        self.folder = folder
        self._verbs = {name: validate_call(verb) for name, verb in verbs.items()}
        self._lock = RLock()
        self._latest = take_snapshot(folder, open_taxonomy(folder), None)
        self._writer: Timer | None = None

    def snapshot(self, taxonomy: Taxonomy | None = None) -> Snapshot:
        """A snapshot of the given taxonomy, or by default of the folder's current one."""
        with self._lock:
            taxonomy = taxonomy or open_taxonomy(self.folder)
            if stamp_of(taxonomy) != self._latest.stamp:
                self._latest = take_snapshot(self.folder, taxonomy, self._latest)
            return self._latest

    def update(self, stamp: str) -> dict[str, Any]:
        """The data that updates a page showing the snapshot `stamp`."""
        shown = self._latest
        return self.snapshot().update_from(shown if shown.stamp == stamp else None)

    def news(self, stamp: str) -> str | None:
        """How the folder differs from the page with that stamp, if it does."""
        return _news(open_taxonomy(self.folder), stamp)

    def edit(
        self, stamp: str, verb: str, arguments: Sequence[Argument], options: Mapping[str, str]
    ) -> dict[str, Any]:
        """Make one edit, and return it with the page's update."""
        if verb not in self._verbs:
            raise MisstepError(f"There is no edit called {verb[:40]!r}.")

        def check(taxonomy: Taxonomy) -> None:
            if news := _news(taxonomy, stamp):
                raise StalePageError(news)

        with self._lock:
            shown = self.snapshot()
            check(shown.study.taxonomy)  # row numbers mean something only in the page's snapshot
            given = [shown.explanations(a) if isinstance(a, list) else a for a in arguments]
            with deferring_outputs(check):
                edited = self._verbs[verb](*given, **options)
            log.info("Version %d: %s", edited.change.version, edited.change.summary)
            self._write_when_idle()
            update = self.snapshot(edited.taxonomy).update_from(shown)
        return update | {"change": edited.change, "notes": edited.notes}

    def close(self) -> None:
        with self._lock:
            if self._writer:
                self._writer.cancel()
                write_deferred_outputs(self.folder)

    def _write_when_idle(self) -> None:
        if self._writer:
            self._writer.cancel()
        self._writer = Timer(IDLE_SECONDS, self._write)
        self._writer.start()

    def _write(self) -> None:
        try:
            write_deferred_outputs(self.folder)
        except MisstepError as error:  # the edits are stored, and `close` tries again
            log.warning("%s", error)


def _news(taxonomy: Taxonomy, stamp: str) -> str | None:
    if stamp_of(taxonomy) == stamp:
        return None
    latest = "".join(f" Its latest edit: {c.summary}" for c in taxonomy.history[1:][-1:])
    return (
        f"The folder was changed from outside this page. It now has {taxonomy.rows:,} rows, at "
        f"version {taxonomy.version}.{latest}"
    )
