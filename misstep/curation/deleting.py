"""Take a category out of the taxonomy and the classifier."""

from pathlib import Path

from misstep.curation.changes import next_version
from misstep.curation.relabelling import following, relabelled
from misstep.curation.teaching import keep_taught
from misstep.schema.taxonomy import Taxonomy
from misstep.store.folder import load_classifier, load_corrections
from misstep.taxonomy import editing


def deleted(folder: Path, before: Taxonomy, asked: str) -> Taxonomy:
    """The next version, in which its rows have their next best category, or none."""
    after, old = before.model_copy(deep=True), load_classifier(folder, before)
    editing.delete(after, gone := editing.find_category(after, asked))
    rest = old.among([category.id for category in after.categories])
    new = keep_taught(folder, after, rest, load_corrections(folder, before))
    after = relabelled(folder, after, following(folder, old, new))
    after = next_version(folder, before, after, "delete", f"Deleted {gone.name!r}.", [gone.id])
    next(r for r in after.retired if r.category.id == gone.id).rejected = True
    return after
