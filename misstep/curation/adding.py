"""Add a category that a person defines, or shows by examples."""

from collections.abc import Sequence
from pathlib import Path

from misstep.curation.changes import next_version
from misstep.curation.relabelling import relabel_from_stored, store_new_labels
from misstep.curation.stored_points import sample_points
from misstep.curation.teaching import count_followers, keep_taught
from misstep.schema.errors import MisstepError
from misstep.schema.taxonomy import Taxonomy
from misstep.store.classifiers import load_classifier, load_corrections
from misstep.taxonomy import editing
from misstep.taxonomy.categories import EXAMPLES
from misstep.taxonomy.codebooks.reading import Entry
from misstep.taxonomy.codebooks.seeding import added_draft, seeds_of
from misstep.taxonomy.drafts import give_identity
from misstep.taxonomy.labelling.learning import corrections_for, example_rows
from misstep.taxonomy.points import text_rows

LEAST_EXAMPLES = 3  # where there is no definition


def entry_for(
    name: str, examples: Sequence[str], definition: str | None, family: str | None
) -> Entry:
    texts = text_rows(filter(None, map(str.strip, examples)))["explanation"].to_list()
    if definition is None and len(texts) < LEAST_EXAMPLES:
        raise MisstepError(
            f"A new category takes a --definition, or at least {LEAST_EXAMPLES} different "
            f"examples. It has {len(texts)}."
        )
    return Entry(
        id="draft",
        name=editing.checked_name(name),
        definition="" if definition is None else editing.one_line(definition, "definition"),
        examples=texts,
    ).model_copy(update={"family": None if family is None else editing.family_named(family)})


def added(folder: Path, before: Taxonomy, entry: Entry, question: str | None) -> Taxonomy:
    """The next version. The category starts as one in a codebook does, and keeps its examples."""
    after, old = before.model_copy(deep=True), load_classifier(folder, before)
    points = sample_points(folder, before, old)
    (seed,) = seeds_of([entry], points, old.space, old.encoder)
    editing.rename(after, category := seed.category, entry.name)
    editing.redefine(category, None, question)
    give_identity(category, after.every_category)
    draft = added_draft(seed, points, old)
    category.examples = category.examples or entry.examples[:EXAMPLES]
    after.family(draft.family).categories.append(category)

    new = old.extended(draft.centroids, draft.owners)
    pins = corrections_for(example_rows({category.id: entry.examples}), new)
    new = keep_taught(folder, after, new, points, load_corrections(folder, before), pins)
    after = store_new_labels(folder, after, relabel_from_stored(folder, old, new))
    after = next_version(folder, before, after, "add", f"Added {category.name!r}.", [category.id])
    count_followers(folder, before, after, pins["explanation"])
    return after
