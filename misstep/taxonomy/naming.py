"""Names, definitions and families for clusters, with no LLM."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from misstep.embeddings.encoder import Encoder
from misstep.schema.arrays import Bools, Floats, unit
from misstep.schema.rows import FamilyId
from misstep.schema.taxonomy import FAMILY_NAMES, Category, Family, Pattern
from misstep.taxonomy.catalogue import KindVectors, catalogue
from misstep.taxonomy.centres import Centres
from misstep.taxonomy.clustering import Clusters
from misstep.taxonomy.keywords import lifts, phrases_in, topic_words, varied
from misstep.taxonomy.matching import Match, match_kind
from misstep.taxonomy.points import Points
from misstep.taxonomy.vocabulary import phrase_weights
from misstep.taxonomy.wording import vetted, word

KEYWORDS, PATTERN_KEYWORDS, CANDIDATES = 8, 5, 30
EXAMPLES, PATTERN_EXAMPLES = 5, 2
PATTERN_SHARE = 0.55  # a few rows agree on a kind more easily by chance
READABLE_CHARS = (30, 400)


@dataclass(frozen=True)
class Draft:
    """A category, before it is filed."""

    category: Category
    family: FamilyId
    mixed: bool = False  # no one kind of mistake prevails in its rows

    def updated(self, **changes: object) -> "Draft":
        return replace(self, category=self.category.model_copy(update=changes))


def filed(drafts: Collection[Draft]) -> list[Family]:
    return [
        Family(id=id_, name=name, categories=[d.category for d in drafts if d.family == id_])
        for id_, name in FAMILY_NAMES.items()
    ]


def name_clusters(
    points: Points,
    clusters: Clusters,
    encoder: Encoder,
    kinds: KindVectors,
    earlier: Collection[Category] = (),
) -> tuple[list[Draft], Centres]:
    """A draft for each of the clusters' categories, in their order, and the centres with their ids.

    No id, name or colour of an `earlier` category is used again.
    """
    phrases, row_categories = phrases_in(points.rows["text"]), clusters.row_categories
    weights = phrase_weights(phrases["phrase"].unique(), points.rows["text"], points.rows["step"])
    category_words = topic_words(phrases, row_categories, weights, CANDIDATES)
    pattern_words = topic_words(phrases, clusters.members, weights, CANDIDATES)
    parts = [points.take(row_categories == number) for number in range(len(category_words))]
    matches = [match_kind(part.meanings, kinds) for part in parts]
    taken = list(earlier)
    drafts: dict[int, Draft] = {}
    by_size = np.argsort(-np.bincount(clusters.members[clusters.members >= 0]), kind="stable")
    pattern_ids = [""] * len(clusters.categories)
    # Of two that want one name, the larger gets it.
    for number in sorted(range(len(parts)), key=lambda number: -len(parts[number])):
        keywords = _keywords(category_words[number], parts[number].meanings, encoder)
        lifted = lifts(phrases, row_categories == number, list(category_words[number]))
        scores = {p: lift * _worth_as_name(p, weights[p]) for p, lift in lifted.items()}
        marks = {phrase: scores[phrase] for phrase in varied(scores, 3)}
        match = vetted(matches[number], marks, encoder, kinds)
        draft = _draft(parts[number], match, keywords, marks, taken)
        own = draft.category.sub_flags
        for at in by_size[clusters.categories[by_size] == number]:
            pattern = _pattern(points.take(clusters.members == at), pattern_words[at], draft, kinds)
            own.append(pattern)
            pattern_ids[at] = pattern.id
        drafts[number] = draft
        taken.append(draft.category)
    centres = replace(clusters.centres, patterns=np.array(pattern_ids))
    return [drafts[number] for number in sorted(drafts)], centres


def slug(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", name.lower()))[:48] or "unnamed"


def unused(name: str, taken: Collection[str], gap: str) -> str:
    """The name, with a number after it if need be."""
    lowered = {other.casefold() for other in taken}
    tries = (name, *(f"{name}{gap}{number}" for number in range(2, len(taken) + 3)))
    return next(one for one in tries if one.casefold() not in lowered)


def typical(points: Points, count: int) -> list[str]:
    """The explanations nearest their mean, those of a readable length first."""
    texts = points.rows["explanation"]
    readable: Bools = texts.str.len_chars().is_between(*READABLE_CHARS).to_numpy()
    nearness = points.vectors @ points.vectors.mean(axis=0) + readable
    return (
        texts.gather(np.argsort(-nearness, kind="stable"))
        .unique(maintain_order=True)[:count]
        .to_list()
    )


def _worth_as_name(phrase: str, weight: float) -> float:
    """With no word for a fault, a phrase is often a subject, and a single word nearly always."""
    if weight > 1:
        return weight * (1.6 if " " in phrase else 1)
    return weight * (0.7 if " " in phrase or not phrase.isascii() else 0.12)


def _keywords(scored: dict[str, float], meanings: Floats, encoder: Encoder) -> list[str]:
    """The encoder ignores subjects, so the phrases it finds near the rows tell of the mistake."""
    if not scored:
        return []
    nearness = encoder.embed(list(scored)) @ unit(meanings.mean(axis=0))
    weights = np.maximum(nearness, 0.05) ** 2
    return varied({p: s * w for (p, s), w in zip(scored.items(), weights, strict=True)}, KEYWORDS)


def _draft(
    points: Points,
    match: Match,
    keywords: list[str],
    marks: dict[str, float],
    taken: list[Category],
) -> Draft:
    kind, names = catalogue()[match.kind], [category.name for category in taken]
    likeliest = kind.family if match.strong else match.family
    family = points.rows["family"][0] or likeliest
    loose = kind.weak_family_fit if match.strong else not match.clear_family
    wording = word(match, marks, names)
    id_ = slug(wording.name.partition(" / ")[0])
    if match.strong and wording.name == kind.name:
        id_ = match.kind
    elif id_ in catalogue():  # those ids promise the catalogue's meaning
        id_ = f"other_{id_}"
    category = Category(
        id=unused(id_, [category.id for category in taken], "_"),
        name=unused(wording.name, names, " "),
        definition=wording.definition,
        annotator_question=wording.question,
        keywords=keywords,
        examples=typical(points, EXAMPLES),
        colour=max((category.colour + 1 for category in taken), default=0),
        sub_flags=[],
        named_by=wording.source,
        catalogue_kind=match.kind if match.strong else None,
        weak_family_fit=loose or family != likeliest,
    )
    return Draft(category, family, wording.mixed)


def _pattern(points: Points, scored: dict[str, float], draft: Draft, kinds: KindVectors) -> Pattern:
    category, keywords = draft.category, varied(scored, PATTERN_KEYWORDS)
    match = match_kind(points.meanings, kinds)
    leading = {
        sibling.name.lower().split(", ")[0].split(": ")[-1] for sibling in category.sub_flags
    }
    fresh = [keyword for keyword in keywords if keyword not in leading] or keywords
    name = ", ".join(fresh[:2]) or category.name
    if match.strong and match.share >= PATTERN_SHARE and match.kind != category.catalogue_kind:
        name = ": ".join([catalogue()[match.kind].name, *fresh[:1]])
    name = unused(name[0].upper() + name[1:], [p.name for p in category.sub_flags], " ")
    return Pattern(
        id=unused(f"{category.id}/{slug(name)}", [p.id for p in category.sub_flags], "_"),
        name=name,
        keywords=keywords,
        examples=typical(points, PATTERN_EXAMPLES),
    )
