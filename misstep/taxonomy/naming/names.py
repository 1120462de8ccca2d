"""A category's name, definition and question with no LLM: from the catalogue, or from its rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

from misstep.embeddings.terms import STEM_LETTERS
from misstep.schema.rows import FamilyId
from misstep.schema.taxonomy import Wording
from misstep.taxonomy.naming.catalogue import catalogue
from misstep.taxonomy.naming.choosing import (
    Kinds,
    best_kinds,
    coverage,
    narrower_kinds,
    pattern_kind,
)
from misstep.taxonomy.naming.examples import typical_sentences
from misstep.taxonomy.naming.keywords import Keywords
from misstep.taxonomy.naming.kind_words import kinds_described_with
from misstep.taxonomy.naming.matching import Match
from misstep.taxonomy.naming.phrases import fault_phrases
from misstep.taxonomy.points import Points

LOOSE_COVERAGE = 0.3  # kinds that cover less are shown with a warning
CLEAR_FAMILY = 0.65
QUOTE_CHARS, EXAMPLE_CHARS = 80, 50  # of a sentence that is quoted as the name, and after one
COMMON_WORD = 0.02  # the share of kinds that are described with it


@dataclass(frozen=True)
class Name:
    name: str
    definition: str
    question: str
    family: FamilyId
    weak_family_fit: bool
    kinds: Kinds = ()
    from_rows: tuple[Wording, ...] = ()
    loose: bool = False  # no known fault describes many of the rows
    repeated: bool = False  # another category has the same kinds

    @property
    def kind(self) -> str | None:
        return self.kinds[0] if len(self.kinds) == 1 else None


def category_name(rows: Points, match: Match, keywords: Keywords, taken: Collection[str]) -> Name:
    """The best name that is not `taken`, if there is one."""
    used = {name.casefold() for name in taken}

    def is_free(ids: Kinds) -> bool:
        return used.isdisjoint(_joined_name(order).casefold() for order in permutations(ids))

    if ranked := best_kinds(match):
        best = ranked[0]
        # To add a rare kind to a name that is taken says less than to narrow that name.
        kinds = next((ids for ids in ranked if is_free(ids) and not set(ids) > set(best)), best)
        name = replace(_of_kinds(kinds, match), repeated=not is_free(kinds))
        narrowed = _narrowed(name, match)
        if name.repeated:
            options = [*narrowed, *_set_apart(name, rows, match, keywords), name]
        else:
            options = [*narrowed, name] if catalogue()[kinds[0]].vague else [name]
    else:
        options = _own_names(rows, match, keywords)
    return next((name for name in options if name.name.casefold() not in used), options[-1])


def pattern_names(matches: Sequence[Match], taken: Collection[str]) -> list[str | None]:
    """A part of a category is a pattern only if most of it is of a kind that is not `taken`."""
    kinds: list[str | None] = []
    for match in matches:
        kind = pattern_kind(match, taken) if len(matches) > 1 else None
        kinds.append(None if kind in kinds else kind)
    return [kind and catalogue()[kind].name for kind in kinds]


def _own_names(rows: Points, match: Match, keywords: Keywords) -> list[Name]:
    """Names in the rows' own words, best first."""
    word = match.own_word
    phrases = [p for p in fault_phrases(rows.rows["evidence"]) if word and word[:STEM_LETTERS] in p]
    telling = sorted(keywords, key=lambda phrase: -keywords[phrase])
    sentences = typical_sentences(rows, keywords, QUOTE_CHARS)
    return [
        *(_of_rows(phrase.capitalize(), sentences[0], telling, match) for phrase in phrases),
        *(_of_rows(f"“{sentence}”", sentence, telling, match) for sentence in sentences),
    ]


def _set_apart(name: Name, rows: Points, match: Match, keywords: Keywords) -> list[Name]:
    """For a second category of one fault: with its rows' subject, their wording or an example."""
    # Words such as "source" and "step" describe many kinds. They mark only a writer's habit.
    subjects = [w for w in match.typical_words if kinds_described_with(w).mean() < COMMON_WORD]
    notes = [", ".join(subjects[:2])] * (len(subjects) > 1)
    phrases = [phrase for phrase in keywords if " " in phrase]
    notes += [f"worded “{words}”" for words in [*phrases, match.own_word] if words]
    notes += [f"as in “{text}”" for text in typical_sentences(rows, keywords, EXAMPLE_CHARS)]
    return [replace(name, name=f"{name.name} ({note})", from_rows=("name",)) for note in notes]


def _narrowed(name: Name, match: Match) -> list[Name]:
    narrower = (_lowered(catalogue()[id_].name) for id_ in narrower_kinds(match, name.kinds))
    return [replace(name, name=f"{name.name} (often {kind})") for kind in narrower]


def _of_kinds(ids: Kinds, match: Match) -> Name:
    first, *others = (catalogue()[id_] for id_ in ids)
    definition, question = first.definition, first.question
    for other in others:
        definition += f" Or {_lowered(other.definition)}"
        question = f"{question.removesuffix('?')}, or {_lowered(other.question)}"
    weak = first.weak_family_fit or any(other.family != first.family for other in others)
    loose = coverage(match, ids) < LOOSE_COVERAGE
    return Name(_joined_name(ids), definition, question, first.family, weak, ids, loose=loose)


def _joined_name(ids: Sequence[str]) -> str:
    first, *others = names = [catalogue()[id_].name for id_ in ids]
    gap = ", or " if any(len(name.split()) > 2 for name in names) else " or "
    return gap.join([first, *map(_lowered, others)])


def _lowered(text: str) -> str:
    """For the middle of a sentence. An opening acronym stays as it is."""
    return text if text[:2].isupper() else text[0].lower() + text[1:]


def _of_rows(name: str, sentence: str, phrases: Sequence[str], match: Match) -> Name:
    words = ", ".join(f"“{phrase}”" for phrase in phrases[:3])
    return Name(
        name,
        f"The text has a fault of the same kind as in “{sentence}”, on whatever subject."
        + f" Typical words are {words}." * bool(words),
        f"Does the text have a fault of the same kind as in “{sentence}”?",
        "grounding" if match.grounding > 0.5 else "inference",
        max(match.grounding, 1 - match.grounding) < CLEAR_FAMILY,
        from_rows=("name", "definition", "annotator_question"),
        loose=sentence in name,
    )
