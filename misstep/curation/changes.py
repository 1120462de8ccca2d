"""What every change to a taxonomy's folder shares: the lock, the new version and the commit."""

import datetime
import logging
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from misstep.blas import one_blas_thread
from misstep.curation.refreshing import refresh
from misstep.reports import build_report
from misstep.schema.taxonomy import Action, Change, Retired, Taxonomy
from misstep.store.batches import every_label, load_rows
from misstep.store.folder import check_current, open_taxonomy, writing_to
from misstep.store.history import keep_version, moves_between
from misstep.store.latest import NEXT
from misstep.store.outputs import commit_without_outputs, publish
from misstep.taxonomy.counting import with_counts

log = logging.getLogger(__name__)

Check = Callable[[Taxonomy], None]
_deferring: ContextVar[Check | None] = ContextVar("deferring", default=None)


@dataclass(frozen=True)
class Edited:
    """The version that an edit or a refit made."""

    change: Change
    taxonomy: Taxonomy = field(repr=False)
    notes: tuple[str, ...] = ()


@contextmanager
def changing(folder: Path) -> Iterator[Taxonomy]:
    """Lock the folder and yield its taxonomy."""
    open_taxonomy(folder)  # a mistaken path gets no lock file
    with writing_to(folder), one_blas_thread():
        taxonomy = open_taxonomy(folder)
        check_current(folder, taxonomy)
        if check := _deferring.get():
            check(taxonomy)
        else:
            recover(folder, taxonomy)
        yield taxonomy


@contextmanager
def deferring_outputs(check: Check) -> Iterator[None]:
    """Within this, an edit is committed at once, and `write_deferred_outputs` does the slow part.

    `check` is given the taxonomy once the lock is held, and may raise to refuse the edit.
    """
    token = _deferring.set(check)
    try:
        yield
    finally:
        _deferring.reset(token)


def write_deferred_outputs(folder: Path) -> None:
    """The report is drawn before the lock is taken, so that no edit has to wait for that."""
    if not (folder / NEXT).exists():
        return
    rows = load_rows(folder, taxonomy := open_taxonomy(folder))
    report = build_report(taxonomy, rows, taxonomy.made.settings.report)
    report.html()  # the report caches its page
    with writing_to(folder):
        if open_taxonomy(folder) == taxonomy:  # otherwise the later writer rebuilds them
            check_current(folder, taxonomy)
            publish(folder, taxonomy, rows, report)


def recover(folder: Path, taxonomy: Taxonomy) -> None:
    """Outputs may disagree with taxonomy.json if a run deferred them, or was killed."""
    if (folder / NEXT).exists():
        save(folder, taxonomy)


def save(folder: Path, taxonomy: Taxonomy) -> None:
    """Rebuild the outputs, and commit. This is the one step that always reads every batch."""
    if _deferring.get():
        commit_without_outputs(folder, taxonomy)
        return
    log.info("Writing")
    rows = load_rows(folder, taxonomy)
    publish(folder, taxonomy, rows, build_report(taxonomy, rows, taxonomy.made.settings.report))


def save_edit(folder: Path, taxonomy: Taxonomy, notes: Sequence[str] = ()) -> Edited:
    save(folder, taxonomy)
    return Edited(taxonomy.history[-1], taxonomy, tuple(notes))


def next_version(
    folder: Path,
    before: Taxonomy,
    after: Taxonomy,
    action: Action,
    summary: str,
    categories: Sequence[str],
    clustered: Collection[str] = (),
) -> Taxonomy:
    """Count the rows of `after`, which is already relabelled, and add the change to its history.

    The `clustered` categories have just been clustered, so their stability is up to date.
    """
    labels, moves = every_label(folder, after.batches), moves_between(folder, before, after)
    if action not in ("undo", "replace"):  # these restore or keep the categories as they stood
        refresh(folder, after, labels, moves, clustered)
    if action in ("rename", "merge", "split", "delete"):
        # Advice from discovery, such as to split a category, is stale once it has been acted on.
        old = [repr(c.name) for c in before.categories if c.id in categories]
        after.made.warnings = [w for w in after.made.warnings if not any(n in w for n in old)]
    change = Change(
        version=before.version + 1,
        date=datetime.date.today(),
        action=action,
        summary=summary,
        categories=list(categories),
        rows_moved=int(moves["old"].ne_missing(moves["new"]).sum()),
        before=keep_version(folder, before),
    )
    after = with_counts(after, labels)
    after.version, after.history = change.version, [*before.history, change]
    _retire_the_missing(before, after, moves)
    return after


def _retire_the_missing(before: Taxonomy, after: Taxonomy, moves: pl.DataFrame) -> None:
    """Retire the ids of removed categories, each with the existing category that succeeds it."""
    sizes = moves.drop_nulls().group_by("old", "new").len().sort("len", "new")
    heirs = dict(sizes.select("old", "new").rows())  # the largest destination comes last
    taken = {category.id for category in after.every_category}
    for category in (category for category in before.categories if category.id not in taken):
        # Without its catalogue kind, a later category may take that name.
        kindless = category.model_copy(update={"catalogue_kind": None})
        after.retired.append(Retired(category=kindless, successor=heirs.get(category.id)))
    living = {category.id for category in after.categories}
    successors = {retired.category.id: retired.successor for retired in after.retired}
    for retired in after.retired:
        retired.category = retired.category.model_copy(update={"count": 0, "sub_flags": []})
        if retired.successor and retired.successor not in living:
            retired.successor = successors.get(retired.successor)
