"""From clusters of rows to categories: their patterns, centroids and names."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from misstep.embeddings.encoder import Encoder
from misstep.schema.arrays import Floats, Ints
from misstep.schema.taxonomy import Category, Pattern
from misstep.taxonomy.clustering.clusters import cluster
from misstep.taxonomy.clustering.discriminants import discriminants
from misstep.taxonomy.clustering.stability import dataset_tie
from misstep.taxonomy.drafts import Draft, identified, unused
from misstep.taxonomy.labelling.centroids import fit_centroids
from misstep.taxonomy.naming.catalogue import catalogue
from misstep.taxonomy.naming.examples import typical
from misstep.taxonomy.naming.keywords import Keywords, topic_words
from misstep.taxonomy.naming.matching import matcher_for
from misstep.taxonomy.naming.names import Name, category_name, pattern_names
from misstep.taxonomy.points import Points

MOST_PATTERNS = 6
LEAST_DIVIDED = 20  # rows
EXAMPLES, PATTERN_EXAMPLES = 5, 2
PATTERN_KEYWORDS = 5
SAMPLE_ROWS = 24


def draft_categories(
    points: Points,
    groups: Ints,
    places: Floats,
    encoder: Encoder,
    earlier: Collection[Category] = (),
) -> list[Draft]:
    """A draft for each group of rows, in their order. Rows of group -1 serve only as a contrast.

    No id or colour of an `earlier` category is used again, nor the name of one that has clusters.
    """
    parts = _divided(points, groups, places)
    matcher = matcher_for(points, groups, encoder)
    keywords, part_keywords = topic_words(points.rows, groups, parts)
    names: dict[int, Name] = {}
    taken = [category.name for category in earlier if category.clusters]
    largest_first = np.argsort(-np.bincount(groups[groups >= 0]), kind="stable").tolist()
    for number in largest_first:
        inside = groups == number
        name = category_name(points.take(inside), matcher.match(inside), keywords[number], taken)
        names[number] = replace(name, name=unused(name.name, taken, " "))
        taken.append(names[number].name)
    # No pattern repeats a category's name, but each kind of a name that joins two may be one.
    named_kinds = [name.kind for name in names.values()] + [c.catalogue_kind for c in earlier]
    kinds = [id_ for id_ in named_kinds if id_ in catalogue()]

    copies = points.rows["copies"].to_numpy().astype(np.float32)
    directions = discriminants(points.features, groups, copies)
    drafts: dict[int, Draft] = {}
    for number in largest_first:
        inside, name = groups == number, names[number]
        own = points.take(inside)
        numbers, clusters = np.unique(parts[inside], return_inverse=True)
        category = _category(own, name, keywords[number])
        category.dataset_tie = dataset_tie(points.rows["dataset"], inside)
        named = pattern_names([matcher.match(parts == part) for part in numbers], kinds)
        samples = {}
        for part, pattern in zip(numbers, named, strict=True):
            rows = points.take(parts == part)
            samples[str(part)] = rows.rows["evidence"].head(SAMPLE_ROWS).to_list()
            if pattern:
                category.sub_flags.append(_pattern(str(part), rows, pattern, part_keywords[part]))
        centroids = fit_centroids(own, clusters, places[inside]).directed(directions[number])
        centroids = replace(centroids, ids=numbers.astype(str))
        family = own.rows["family"][0] or name.family
        draft = Draft(category, family, centroids, samples, name.loose, name.repeated)
        category.weak_family_fit |= draft.family != name.family
        drafts[number] = identified(draft, [*earlier, *(d.category for d in drafts.values())])
    return [drafts[number] for number in sorted(drafts)]


def naming_doubts(drafts: Collection[Draft]) -> list[str]:
    """The catalogue splits and merges nothing, so the user is told where that seems needed."""
    offline = [draft for draft in drafts if draft.category.named_by != "llm"]
    loose = [repr(draft.category.name) for draft in offline if draft.loose]
    namesakes = [repr(draft.category.name) for draft in offline if draft.repeated]
    advice = {
        "No one known fault describes {}. Consider `misstep edit split` or `rename`.": loose,
        "Another category has the same fault as {}. Consider `misstep edit merge`.": namesakes,
    }
    return [text.format(", ".join(names)) for text, names in advice.items() if names]


def _divided(points: Points, groups: Ints, places: Floats) -> Ints:
    """Each group's rows, clustered by themselves."""
    parts = np.full(len(points), -1)
    for inside in (groups == number for number in range(groups.max() + 1)):
        found = np.zeros(inside.sum(), np.int64)
        if inside.sum() >= LEAST_DIVIDED:
            found = cluster(points.take(inside), places[inside], most=MOST_PATTERNS)
        parts[inside] = found + parts.max() + 1
    return parts


def _category(rows: Points, name: Name, keywords: Keywords) -> Category:
    return Category(
        id="draft",
        name=name.name,
        definition=name.definition,
        annotator_question=name.question,
        keywords=list(keywords),
        examples=typical(rows, EXAMPLES),
        sub_flags=[],
        named_by="catalogue" if name.kinds else "phrases",
        catalogue_kind=name.kind,
        weak_family_fit=name.weak_family_fit,
        from_rows=list(name.from_rows),
    )


def _pattern(id_: str, rows: Points, name: str, keywords: Keywords) -> Pattern:
    examples = typical(rows, PATTERN_EXAMPLES)
    return Pattern(id=id_, name=name, keywords=[*keywords][:PATTERN_KEYWORDS], examples=examples)
