"""Take a category out of the taxonomy and the classifier."""

from pathlib import Path

from misstep.curation.changes import next_version
from misstep.curation.relabelling import relabel_from_stored, store_new_labels
from misstep.schema.taxonomy import Taxonomy
from misstep.store.classifiers import (
    keep_classifier,
    keep_corrections,
    load_classifier,
    load_corrections,
)
from misstep.taxonomy import editing
from misstep.taxonomy.labelling.corrections import standing


def deleted(folder: Path, before: Taxonomy, asked: str) -> Taxonomy:
    """The next version, in which its rows have their next best category, or none."""
    after, old = before.model_copy(deep=True), load_classifier(folder, before)
    editing.delete(after, gone := editing.find_category(after, asked))
    new = old.among([category.id for category in after.categories])
    after.labeller = keep_classifier(folder, new)
    corrections = standing(load_corrections(folder, before), new.owners)
    after.corrections = keep_corrections(folder, corrections)
    after = store_new_labels(folder, after, relabel_from_stored(folder, old, new))
    after = next_version(folder, before, after, "delete", f"Deleted {gone.name!r}.", [gone.id])
    next(r for r in after.retired if r.category.id == gone.id).rejected = True
    return after
