"""A category's name, definition and question with no LLM: from the catalogue, or from its rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from misstep.schema.rows import FamilyId
from misstep.schema.taxonomy import Wording
from misstep.taxonomy.naming.catalogue import catalogue
from misstep.taxonomy.naming.examples import typical_sentences
from misstep.taxonomy.naming.keywords import Keywords
from misstep.taxonomy.naming.matching import Match, kinds_with
from misstep.taxonomy.points import Points

LEAST_SCORE, LEAST_PATTERN_SCORE = 0.5, 0.9
NEAR_BEST = 0.12  # a kind that scores this little less than the best is about as good
# The rows' own words confirm a kind if it is among this many by their likeness, or if this share
# of the rows has one of its phrases.
CONFIRMING_RANK, CONFIRMING_SHARE = 15, 0.1
DOMINANT_LIFT = 0.6  # a keyword that sets the rows apart this well is their word for the fault
CLEAR_FAMILY = 0.65


@dataclass(frozen=True)
class Name:
    name: str
    definition: str
    question: str
    family: FamilyId
    weak_family_fit: bool
    kind: str | None  # its id in the catalogue
    from_rows: tuple[Wording, ...] = ()


def suggested_kinds(match: Match, least: float, dominant: str | None = None) -> list[str]:
    """The kinds that describe the rows about equally well, the best first. There may be none."""
    ids = list(catalogue())
    alike = (match.words > 0) & (match.words >= np.sort(match.words)[-CONFIRMING_RANK])
    confirmed = alike | (match.phrases >= CONFIRMING_SHARE)
    if dominant:
        confirmed &= kinds_with(dominant) | (match.phrases >= 2 * CONFIRMING_SHARE)
    scores = np.where(confirmed, match.scores, -np.inf)
    good = np.flatnonzero(scores >= max(least, scores.max() - NEAR_BEST))
    return [ids[at] for at in good[np.argsort(-scores[good], kind="stable")]]


def category_name(rows: Points, match: Match, keywords: Keywords, taken: Collection[str]) -> Name:
    """A known kind; or one that has a category already, narrowed; or else a typical sentence."""
    telling = sorted(keywords, key=lambda phrase: -keywords[phrase])
    dominant = next((phrase for phrase in telling if keywords[phrase] >= DOMINANT_LIFT), None)
    kinds = [_of_kind(id_) for id_ in suggested_kinds(match, LEAST_SCORE, dominant)]
    options = [
        *kinds,
        *(_narrowed(kind, phrase) for kind in kinds[:1] for phrase in telling),
        *(_quoted(sentence, telling, match) for sentence in typical_sentences(rows, keywords)),
    ]
    used = {name.casefold() for name in taken}
    return next((name for name in options if name.name.casefold() not in used), options[-1])


def pattern_names(matches: Sequence[Match], taken: Collection[str | None]) -> list[str | None]:
    """A part of a category is a pattern only if it is clearly a kind that is not `taken`."""
    names: list[str | None] = []
    for match in matches:
        kinds = suggested_kinds(match, LEAST_PATTERN_SCORE) if len(matches) > 1 else []
        free = (catalogue()[id_].name for id_ in kinds if id_ not in taken)
        names.append(next((name for name in free if name not in names), None))
    return names


def _of_kind(id_: str) -> Name:
    kind = catalogue()[id_]
    return Name(kind.name, kind.definition, kind.question, kind.family, kind.weak_family_fit, id_)


def _narrowed(name: Name, phrase: str) -> Name:
    return replace(
        name,
        name=f"{name.name}: “{phrase}”",
        definition=f"{name.definition} Many of these explanations say “{phrase}”.",
        from_rows=("name", "definition"),
    )


def _quoted(sentence: str, phrases: Sequence[str], match: Match) -> Name:
    words = ", ".join(f"“{phrase}”" for phrase in phrases[:3])
    return Name(
        f"“{sentence}”",
        f"The text has a fault of the same kind as in “{sentence}”, on whatever subject."
        + f" Typical words are {words}." * bool(words),
        f"Does the text have a fault of the same kind as in “{sentence}”?",
        "grounding" if match.grounding > 0.5 else "inference",
        max(match.grounding, 1 - match.grounding) < CLEAR_FAMILY,
        None,
        ("name", "definition", "annotator_question"),
    )
