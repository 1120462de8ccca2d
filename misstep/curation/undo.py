"""Take a change back, as a new version. No history is erased, and no batch."""

from pathlib import Path

from misstep.curation.changes import next_version
from misstep.curation.growth import pool_without
from misstep.curation.relabelling import relabel_by_cluster, relabel_from_text, relabelled_batch
from misstep.runner import DIRECT
from misstep.schema.errors import MisstepError
from misstep.schema.taxonomy import Batch, Change, Retired, Taxonomy
from misstep.store.classifiers import load_classifier
from misstep.store.exports import drop_export
from misstep.store.history import load_overwritten, load_version


def latest_standing(taxonomy: Taxonomy) -> Change | None:
    """The latest change that has not been taken back."""
    gone = {change.undoes for change in taxonomy.history}
    standing = (c for c in taxonomy.history[:0:-1] if c.action != "undo" and c.version not in gone)
    return next(standing, None)


def undone(folder: Path, current: Taxonomy) -> Taxonomy:
    change = latest_standing(current)
    if not change and current.overwrote:
        return _overwrite_undone(folder, current, load_overwritten(folder, current.overwrote))
    if not change:
        raise MisstepError("There is no change to undo.")
    earlier = load_version(folder, current, change.version - 1)
    kept = {name: getattr(current, name) for name in ("version", "replaced")}
    after = earlier.model_copy(update=kept, deep=True)
    fitted = earlier.made.settings.model_dump(include={"seed", "categories", "encoder"})
    after.made.settings = current.made.settings.model_copy(update=fitted)

    restored = {category.id for category in earlier.every_category}
    after.retired += [r.model_copy() for r in current.retired if r.category.id not in restored]
    if change.action != "refit":  # after a refit, the pool and proposals have other features
        after.pool = current.pool
        after.pending += [p for p in current.pending if p.category.id not in restored]
    if change.action == "grow":  # mark them rejected, or the next batch would find them again
        found = (c for c in current.categories if c.id in change.categories)
        after.retired += [Retired(category=c, successor=None, rejected=True) for c in found]

    batches = _swap_back(folder, change, earlier, current, after) if change.withdrawn else None

    same_classifier = (after.labeller, after.corrections) == (current.labeller, current.corrections)
    relabel = (
        relabel_by_cluster(after)
        if same_classifier
        else relabel_from_text(load_classifier(folder, after), DIRECT)
    )
    then = {(batch.id, batch.fields): batch for batch in earlier.batches}
    after.batches = [
        then.get((batch.id, batch.fields)) or relabelled_batch(folder, after, batch, relabel)
        for batch in batches or current.batches
    ]
    summary = f"Undid version {change.version}: {change.summary}"
    after = next_version(folder, current, after, "undo", summary, change.categories)
    after.history[-1].undoes = change.version
    return after


def _swap_back(
    folder: Path, change: Change, earlier: Taxonomy, current: Taxonomy, after: Taxonomy
) -> list[Batch]:
    """Restore the replaced batch in the list of batches, and update `after` to match."""
    old = next(batch for batch in earlier.batches if batch.id == change.withdrawn)
    new = next(batch for batch in current.batches if batch.id == change.batch)
    after.replaced = dict(earlier.replaced)
    after.pool = pool_without(folder, current, new)
    after.made.settings.columns = earlier.made.settings.columns
    return [old if batch is new else batch for batch in current.batches]


def _overwrite_undone(folder: Path, current: Taxonomy, earlier: Taxonomy) -> Taxonomy:
    """The earlier taxonomy, with its own history, and the batches ingested since."""
    known = {current.history[0].batch, *(batch.id for batch in earlier.batches), *earlier.replaced}
    after = earlier.model_copy(deep=True)
    relabel = relabel_from_text(load_classifier(folder, after), DIRECT)
    later = (batch for batch in current.batches if batch.id not in known)
    after.batches += [relabelled_batch(folder, after, batch, relabel) for batch in later]
    drop_export(folder)
    return next_version(folder, earlier, after, "undo", "Undid `discover --overwrite`.", [])
