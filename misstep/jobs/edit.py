"""Curate a taxonomy. Each edit makes a version, and relabels the rows that it touches."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from misstep.curation import spot_check
from misstep.curation.adding import added, entry_for
from misstep.curation.changes import Edited, changing, next_version, save_edit
from misstep.curation.deleting import deleted
from misstep.curation.growth import adopt_proposals
from misstep.curation.llm_choice import namer_for
from misstep.curation.relabelling import relabel_by_cluster, store_new_labels
from misstep.curation.result import Result
from misstep.curation.splitting import halved
from misstep.curation.spot_check_rows import write_sample
from misstep.curation.stored_points import sample_points
from misstep.curation.stored_samples import stored_samples
from misstep.curation.teaching import assign_rows
from misstep.curation.undo import undone
from misstep.schema.errors import MisstepError
from misstep.schema.taxonomy import FAMILY_NAMES, Action, Category, Proposal, Retired, Taxonomy
from misstep.store.classifiers import load_classifier
from misstep.store.folder import open_taxonomy
from misstep.taxonomy import editing
from misstep.taxonomy.drafts import Draft
from misstep.taxonomy.editing import find_category
from misstep.taxonomy.naming import llm_naming

# Changes a copy of the taxonomy. Returns a summary, and the categories that it touched.
Alteration = Callable[[Taxonomy], tuple[str, Sequence[Category]]]


def edit(folder: str | os.PathLike[str] | Result) -> "Editor":
    """The edits that can be made to a taxonomy's folder, as in `edit(folder).rename(id, name)`.

    It may be given what `discover` returned. If that has no folder, its `save` keeps the edits.
    """
    return Editor(folder.home if isinstance(folder, Result) else Path(folder).expanduser())


class Editor:
    """Each call commits by itself. A category is named by its id or its name."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def rename(self, category: str, name: str) -> Edited:
        """Give a category another name. Its id stays."""

        def alter(taxonomy: Taxonomy) -> tuple[str, Sequence[Category]]:
            found = find_category(taxonomy, category)
            old = found.name
            editing.rename(taxonomy, found, name)
            return f"Renamed {old!r} to {found.name!r}.", [found]

        return self._apply("rename", alter)

    def rename_all(self, llm: str | None = None) -> Edited:
        """Have an LLM (by default the folder's) name every category that no person has named."""
        notes: list[str] = []

        def alter(taxonomy: Taxonomy) -> tuple[str, Sequence[Category]]:
            renamed = _named_by_llm(self.folder, taxonomy, llm, notes)
            return f"An LLM renamed {len(renamed)} categories.", renamed

        return self._apply("rename", alter, notes)

    def redefine(
        self, category: str, definition: str | None = None, *, question: str | None = None
    ) -> Edited:
        """Reword a category's definition, or the question that annotators ask. No row moves."""
        if definition is None and question is None:
            raise MisstepError("Give a definition, a --question, or both.")

        def alter(taxonomy: Taxonomy) -> tuple[str, Sequence[Category]]:
            found = find_category(taxonomy, category)
            editing.redefine(found, definition, question)
            return f"Redefined {found.name!r}.", [found]

        return self._apply("redefine", alter)

    def merge(self, category: str, *others: str, name: str | None = None) -> Edited:
        """Give the rows of the `others` to `category`, which keeps its id and family."""

        def alter(taxonomy: Taxonomy) -> tuple[str, Sequence[Category]]:
            heir, *gone = (find_category(taxonomy, asked) for asked in (category, *others))
            editing.merge(taxonomy, heir, gone)
            if name is not None:
                editing.rename(taxonomy, heir, name)
            return f"Merged {_names(gone)} into {heir.name!r}.", [heir, *gone]

        return self._apply("merge", alter)

    def split(self, category: str, *patterns: str, name: str | None = None) -> Edited:
        """Make some of a category's patterns a new one. With none, cluster its rows into two."""
        if not patterns:
            with changing(self.folder) as before:
                return save_edit(self.folder, halved(self.folder, before, category, name))

        def alter(taxonomy: Taxonomy) -> tuple[str, Sequence[Category]]:
            old = find_category(taxonomy, category)
            new = editing.split(taxonomy, old, editing.find_patterns(old, patterns), name)
            return f"Split {new.name!r} from {old.name!r}.", [old, new]

        return self._apply("split", alter)

    def move(self, category: str, family: str) -> Edited:
        """File a category, with its rows, under "inference" or "grounding"."""
        home = editing.family_named(family)

        def alter(taxonomy: Taxonomy) -> tuple[str, Sequence[Category]]:
            found = find_category(taxonomy, category)
            if taxonomy.family_of(found.id) == home:
                raise MisstepError(f"{found.id} is under {FAMILY_NAMES[home]} already.")
            editing.move(taxonomy, found, home)
            return f"Moved {found.name!r} to {FAMILY_NAMES[home]}.", [found]

        return self._apply("move", alter)

    def move_pattern(self, pattern: str, category: str) -> Edited:
        """File a pattern, with its rows, under another category. Its id stays."""

        def alter(taxonomy: Taxonomy) -> tuple[str, Sequence[Category]]:
            source, found = editing.find_pattern(taxonomy, pattern)
            editing.move_pattern(source, found, target := find_category(taxonomy, category))
            return f"Moved the pattern {found.name!r} to {target.name!r}.", [source, target]

        return self._apply("move", alter)

    def rename_pattern(self, pattern: str, name: str) -> Edited:
        """Give a pattern another name. Its id stays."""

        def alter(taxonomy: Taxonomy) -> tuple[str, Sequence[Category]]:
            category, found = editing.find_pattern(taxonomy, pattern)
            old = found.name
            editing.rename_pattern(category, found, name)
            return f"Renamed the pattern {old!r} to {found.name!r}.", [category]

        return self._apply("rename", alter)

    def triage(
        self, category: str, severity: str | None = None, remedy: str | None = None
    ) -> Edited:
        """Rate a category low, medium, high or critical, and note its remedy. "" clears either."""
        if severity is None and remedy is None:
            raise MisstepError("Give a --severity, a --remedy, or both.")

        def alter(taxonomy: Taxonomy) -> tuple[str, Sequence[Category]]:
            editing.triage(found := find_category(taxonomy, category), severity, remedy)
            return f"Triaged {found.name!r}.", [found]

        return self._apply("triage", alter)

    def add(
        self,
        name: str,
        examples: Sequence[str] = (),
        *,
        definition: str | None = None,
        question: str | None = None,
        family: str | None = None,
    ) -> Edited:
        """Add a category from a definition, or three or more explanations. Rows like them join."""
        entry = entry_for(name, _listed(examples), definition, family)
        with changing(self.folder) as before:
            return save_edit(self.folder, added(self.folder, before, entry, question))

    def delete(self, category: str) -> Edited:
        """Remove a category for good. Its rows go to their next best category, or to none."""
        with changing(self.folder) as before:
            return save_edit(self.folder, deleted(self.folder, before, category))

    def assign(self, explanations: Sequence[str], category: str | None) -> Edited:
        """Put explanations in a category, or with None in none. Rows like them may follow."""
        with changing(self.folder) as before:
            return save_edit(
                self.folder, assign_rows(self.folder, before, _listed(explanations), category)
            )

    def warm_up(self) -> None:
        """Load the encoder, the solver and the rows' features ahead of the first correction."""
        import scipy.optimize  # noqa: F401

        taxonomy = open_taxonomy(self.folder)
        classifier = load_classifier(self.folder, taxonomy)
        classifier.encoder.embed([taxonomy.categories[0].name])
        sample_points(self.folder, taxonomy, classifier)

    def approve(self, *categories: str) -> Edited:
        """Make pending categories part of the taxonomy: those named, or else all."""
        with changing(self.folder) as before:
            chosen, classifier = _pending(before, categories), load_classifier(self.folder, before)
            after = adopt_proposals(self.folder, before, chosen, classifier, "approve")
            return save_edit(self.folder, after)

    def reject(self, *categories: str) -> Edited:
        """Turn down pending categories, those named or else all. They are not proposed again."""

        def alter(taxonomy: Taxonomy) -> tuple[str, Sequence[Category]]:
            chosen = [proposal.category for proposal in _pending(taxonomy, categories)]
            taxonomy.pending = [p for p in taxonomy.pending if p.category not in chosen]
            taxonomy.retired += [Retired(category=c, successor=None, rejected=True) for c in chosen]
            return f"Rejected {_names(chosen)}.", chosen

        return self._apply("reject", alter)

    def sample(
        self,
        sheet: str | os.PathLike[str],
        *,
        per_category: int = 20,
        seed: int = 0,
        overwrite: bool = False,
    ) -> int:
        """Write some rows of each category to an .xlsx or .csv file to check. Returns how many."""
        return write_sample(self.folder, Path(sheet).expanduser(), per_category, seed, overwrite)

    def correct(
        self, sheet: str | os.PathLike[str], *, encoding: str | None = None, dry_run: bool = False
    ) -> spot_check.SpotCheck:
        """Read a checked sample, or the report's CSV: measure precision, and learn the answers."""
        return spot_check.read_back(self.folder, Path(sheet).expanduser(), encoding, dry_run)

    def undo(self) -> Edited:
        """Take back the latest change that still stands. Later batches stay."""
        with changing(self.folder) as before:
            return save_edit(self.folder, undone(self.folder, before))

    def _apply(self, action: Action, alter: Alteration, notes: Sequence[str] = ()) -> Edited:
        with changing(self.folder) as before:
            after = before.model_copy(deep=True)
            summary, touched = alter(after)
            after = store_new_labels(self.folder, after, relabel_by_cluster(after))
            ids = [category.id for category in touched]
            after = next_version(self.folder, before, after, action, summary, ids)
            return save_edit(self.folder, after, notes)


def _named_by_llm(
    folder: Path, taxonomy: Taxonomy, llm: str | None, notes: list[str]
) -> list[Category]:
    if not (namer := namer_for(taxonomy.taxonomy_id, taxonomy.made.settings, llm, notes)):
        raise MisstepError(
            notes[0] if notes else "Name an LLM with --llm, or give an id and a name."
        )
    theirs = [category for category in taxonomy.categories if category.named_by == "person"]
    if not (free := [category for category in taxonomy.categories if category not in theirs]):
        raise MisstepError(
            "Every category was named by a person, and an LLM changes none of those."
        )
    centroids = load_classifier(folder, taxonomy).centroids
    samples = stored_samples(folder, taxonomy)
    drafts = [
        Draft(
            c,
            taxonomy.family_of(c.id),
            centroids.of(c.clusters),
            {id_: samples[id_] for id_ in c.clusters if id_ in samples},
        )
        for c in free
    ]
    taken = theirs + [proposal.category for proposal in taxonomy.pending]
    renamed = llm_naming.rename(drafts, namer, [category.name for category in taken])
    if all(category.naming_error for category in free):
        raise MisstepError(namer.warnings[0])
    notes += namer.warnings
    return renamed


def _pending(taxonomy: Taxonomy, asked: Sequence[str]) -> list[Proposal]:
    waiting = {proposal.category.id: proposal for proposal in taxonomy.pending}
    if not waiting:
        raise MisstepError("No category waits for approval.")
    for id_ in (id_ for id_ in asked if id_ not in waiting):
        raise MisstepError(f"{id_!r} does not wait for approval. These do: {', '.join(waiting)}.")
    return [proposal for id_, proposal in waiting.items() if id_ in asked or not asked]


def _listed(texts: Sequence[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def _names(categories: Sequence[Category]) -> str:
    return ", ".join(repr(category.name) for category in categories)
