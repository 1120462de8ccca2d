"""A category before it is filed, and the ids that it and its clusters get."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np

from misstep.schema.arrays import Floats, unit
from misstep.schema.rows import FamilyId
from misstep.schema.taxonomy import FAMILY_NAMES, Category, Family, Pattern
from misstep.taxonomy.labelling.centroids import Centroids
from misstep.taxonomy.labelling.classifier import Owners, owners_of
from misstep.taxonomy.naming.catalogue import catalogue


@dataclass(frozen=True)
class Draft:
    category: Category
    family: FamilyId
    centroids: Centroids  # of its clusters
    # Some of each cluster's evidence, in no particular order, for an LLM to read.
    samples: dict[str, list[str]] = field(default_factory=dict)
    loose: bool = False  # its offline name describes few of its rows
    repeated: bool = False  # another category has the kinds of its offline name

    @property
    def owners(self) -> Owners:
        return owners_of(self.category, self.family)

    @property
    def meaning(self) -> Floats:
        """The direction of its clusters' embeddings."""
        return unit(self.centroids.embeddings.mean(axis=0))

    def only(self, cluster: str) -> "Draft":
        samples = {id_: texts for id_, texts in self.samples.items() if id_ == cluster}
        return replace(self, centroids=self.centroids.of([cluster]), samples=samples)


def filed(drafts: Collection[Draft]) -> list[Family]:
    return [
        Family(id=id_, name=name, categories=[d.category for d in drafts if d.family == id_])
        for id_, name in FAMILY_NAMES.items()
    ]


def identified(draft: Draft, earlier: Collection[Category]) -> Draft:
    """With an id from its name and a colour, which no `earlier` category has."""
    category = emptied(draft.category)
    give_identity(category, earlier)
    return filed_under(category, draft)


def filed_under(category: Category, draft: Draft, taken: Collection[str] = ()) -> Draft:
    """Add the draft's clusters to `category`, under ids of that one's. Returns them as a draft."""
    patterns = {pattern.id: pattern for pattern in draft.category.sub_flags}
    ids = {old: add_cluster(category, patterns.get(old), taken) for old in draft.centroids.ids}
    centroids = replace(draft.centroids, ids=np.array(list(ids.values())))
    samples = {ids[old]: texts for old, texts in draft.samples.items()}
    return replace(draft, category=category, centroids=centroids, samples=samples)


def give_identity(category: Category, earlier: Collection[Category]) -> None:
    kind = catalogue().get(category.catalogue_kind or "")
    id_ = slug(category.name)
    if kind and kind.name == category.name:
        id_ = str(category.catalogue_kind)
    elif id_ in catalogue() and id_ != category.catalogue_kind:  # it would promise that meaning
        id_ = f"other_{id_}"
    category.reword("name" in category.from_rows, id=unused(id_, [c.id for c in earlier], "_"))
    category.colour = max((other.colour + 1 for other in earlier), default=0)


def take_measures(category: Category, source: Category) -> None:
    """Give a category what was measured on the rows of `source`, which are now its own."""
    for name in ("keywords", "examples", "stability", "dataset_tie"):
        setattr(category, name, getattr(source, name))


def emptied(category: Category) -> Category:
    return category.model_copy(update={"sub_flags": [], "unnamed_clusters": []})


def add_cluster(category: Category, pattern: Pattern | None, taken: Collection[str] = ()) -> str:
    """Give a category one more cluster, and return its id. A repeated pattern stays unnamed."""
    if pattern and pattern.name in [category.name, *(other.name for other in category.sub_flags)]:
        pattern = None
    stem = f"{category.id}/{slug(pattern.name) if pattern else 'rest'}"
    id_ = unused(stem, [*category.clusters, *taken], "_")
    if pattern:
        category.sub_flags.append(pattern.model_copy(update={"id": id_}))
    else:
        category.unnamed_clusters.append(id_)
    return id_


def slug(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", name.lower()))[:48].rstrip("_") or "unnamed"


def unused(name: str, taken: Collection[str], gap: str) -> str:
    """The name, with a number after it if need be."""
    lowered = {other.casefold() for other in taken}
    tries = (name, *(f"{name}{gap}{number}" for number in range(2, len(taken) + 3)))
    return next(one for one in tries if one.casefold() not in lowered)
