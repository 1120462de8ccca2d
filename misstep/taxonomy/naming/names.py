"""A category's name, definition and question with no LLM: from the catalogue, or from its rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import polars as pl

from misstep.embeddings.terms import STEM_LETTERS
from misstep.schema.rows import FamilyId
from misstep.schema.taxonomy import Wording
from misstep.taxonomy.naming.catalogue import catalogue, held_by
from misstep.taxonomy.naming.choosing import coverage, pattern_kind, ranked_kinds
from misstep.taxonomy.naming.examples import plain_sentences, typical_sentences
from misstep.taxonomy.naming.keywords import Keywords
from misstep.taxonomy.naming.kind_words import kinds_described_with, phrase_hits, term_counts
from misstep.taxonomy.naming.matching import Match
from misstep.taxonomy.naming.phrases import fault_phrases, own_things
from misstep.taxonomy.points import Points

# Kinds name the rows if they cover the first share of them, or the second if the fault may be new.
LEAST_COVERAGE, SURE_COVERAGE = 0.15, 0.5
LOOSE_COVERAGE = 0.3  # kinds that cover less are shown with a warning
CLEAR_FAMILY = 0.65
QUOTE_CHARS = 80  # of a sentence that is quoted as the name
COMMON_WORD = 0.02  # the share of kinds that are described with it


@dataclass(frozen=True)
class Name:
    name: str
    definition: str
    question: str
    family: FamilyId
    weak_family_fit: bool
    kinds: tuple[str, ...] = ()  # their ids in the catalogue
    from_rows: tuple[Wording, ...] = ()
    loose: bool = False  # the rows seem to have no one fault in common
    repeated: bool = False  # another category has the same kinds

    @property
    def kind(self) -> str | None:
        return self.kinds[0] if len(self.kinds) == 1 else None


def category_name(
    rows: Points, others: pl.Series, match: Match, keywords: Keywords, taken: Collection[str]
) -> Name:
    """The best name that is not `taken`, if there is one. `others` is the other rows' evidence."""
    used = {name.casefold() for name in taken}
    leading = [
        id_ for id_, kind in catalogue().items() if any(n.startswith(kind.name) for n in taken)
    ]

    def is_free(ids: list[str]) -> bool:
        return used.isdisjoint(_joined_name(order).casefold() for order in permutations(ids))

    # Two categories may truly have one fault. A vague or joined name says too little to repeat.
    ranked = ranked_kinds(match, leading)
    sound = (ids for ids in ranked if is_free(ids) or not (ids[1:] or catalogue()[ids[0]].vague))
    kinds = next(sound, ranked[0])
    if options := _own_names(rows, match, keywords, kinds):
        return next((name for name in options if name.name.casefold() not in used), options[0])
    known = replace(_of_kinds(kinds), loose=coverage(match, kinds) < LOOSE_COVERAGE)
    if is_free(kinds):
        return known
    known = replace(known, repeated=True)
    options = _set_apart(known, rows, others)
    return next((name for name in options if name.name.casefold() not in used), known)


def pattern_names(matches: Sequence[Match], taken: Collection[str]) -> list[str | None]:
    """A part of a category is a pattern only if most of it is of a kind that is not `taken`."""
    kinds: list[str | None] = []
    for match in matches:
        kind = pattern_kind(match, taken) if len(matches) > 1 else None
        kinds.append(None if kind in kinds else kind)
    return [kind and catalogue()[kind].name for kind in kinds]


def _own_names(rows: Points, match: Match, keywords: Keywords, kinds: list[str]) -> list[Name]:
    """Names in the rows' own words, best first. There are none if the `kinds` will do."""
    if coverage(match, kinds) >= SURE_COVERAGE:
        return []
    word = match.own_word
    phrases = [p for p in fault_phrases(rows.rows["evidence"]) if word and word[:STEM_LETTERS] in p]
    # The rows may have a fault that the catalogue lacks if these kinds do not explain their word,
    # and either no kind does or the word makes a phrase for a fault.
    described = kinds_described_with(word or "")
    strange = word and not (described & held_by(kinds)).any() and (phrases or not described.any())
    if not strange and coverage(match, kinds) >= LEAST_COVERAGE:
        return []
    telling = sorted(keywords, key=lambda phrase: -keywords[phrase])
    sentences = typical_sentences(rows, keywords, QUOTE_CHARS)
    return [
        *(_of_rows(phrase.capitalize(), sentences[0], telling, match) for phrase in phrases),
        *(_of_rows(f"“{sentence}”", sentence, telling, match) for sentence in sentences),
    ]


def _set_apart(name: Name, rows: Points, others: pl.Series) -> list[Name]:
    """For a second category of one name: with what its rows are about, or with one of them."""
    things = own_things(rows.rows["evidence"], others)
    # Words such as "source" and "step" describe many kinds. They mark only a writer's habit.
    things = [t for t in things if kinds_described_with(t.split()[-1]).mean() < COMMON_WORD]
    if len(sentences := plain_sentences(rows)):  # each must name the fault
        sentences = sentences.filter(phrase_hits(term_counts(sentences)) @ held_by(name.kinds))
    notes = [
        *((f"about the {thing}", f"Most of these rows concern the {thing}.") for thing in things),
        *((f"“{s}”", f"A typical explanation is “{s}”.") for s in sentences),
    ]
    return [
        replace(
            name,
            name=f"{name.name}: {note}",
            definition=f"{name.definition} {sentence}",
            from_rows=("name", "definition"),
        )
        for note, sentence in notes
    ]


def _of_kinds(ids: Sequence[str]) -> Name:
    first, *others = (catalogue()[id_] for id_ in ids)
    definition, question = first.definition, first.question
    for other in others:
        definition += f" Or {_lowered(other.definition)}"
        question = f"{question.removesuffix('?')}, or {_lowered(other.question)}"
    weak = first.weak_family_fit or any(other.family != first.family for other in others)
    return Name(_joined_name(ids), definition, question, first.family, weak, tuple(ids))


def _joined_name(ids: Sequence[str]) -> str:
    first, *others = (catalogue()[id_].name for id_ in ids)
    if not others:
        return first
    gap = ", or " if any(len(name.split()) > 2 for name in [first, *others]) else " or "
    *start, last = first, *map(_lowered, others)
    return ", ".join(start) + gap + last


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
        loose=not match.own_word,
    )
