"""A category's name, definition and question with no LLM: from the catalogue, or from its rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import polars as pl

from misstep.embeddings.terms import STEM_LETTERS
from misstep.schema.rows import FamilyId
from misstep.schema.taxonomy import Wording
from misstep.taxonomy.naming.catalogue import catalogue, containment
from misstep.taxonomy.naming.choosing import best_kinds, coverage, narrower_kinds, pattern_kind
from misstep.taxonomy.naming.examples import typical_sentences
from misstep.taxonomy.naming.keywords import Keywords
from misstep.taxonomy.naming.kind_words import term_weights, word_cosines
from misstep.taxonomy.naming.matching import Match
from misstep.taxonomy.naming.phrases import fault_phrases
from misstep.taxonomy.points import Points

# Kinds name the rows if they cover the first share of them, or the second if the fault may be new.
LEAST_COVERAGE, SURE_COVERAGE = 0.15, 0.5
LOOSE_COVERAGE = 0.3  # kinds that cover less are shown with a warning
CLEAR_FAMILY = 0.65
QUOTE_CHARS, SUFFIX_CHARS = 80, 50  # of a quoted sentence: as the name, or after a kind's name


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

    @property
    def kind(self) -> str | None:
        return self.kinds[0] if len(self.kinds) == 1 else None


def category_name(rows: Points, match: Match, keywords: Keywords, taken: Collection[str]) -> Name:
    """The best name that is not `taken`."""
    used = {name.casefold() for name in taken}
    options = _candidates(rows, match, keywords)
    return next((name for name in options if used.isdisjoint(_spellings(name))), options[0])


def pattern_names(matches: Sequence[Match], taken: Collection[str]) -> list[str | None]:
    """A part of a category is a pattern only if most of it is of a kind that is not `taken`."""
    kinds: list[str | None] = []
    for match in matches:
        kind = pattern_kind(match, taken) if len(matches) > 1 else None
        kinds.append(None if kind in kinds else kind)
    return [kind and catalogue()[kind].name for kind in kinds]


def _candidates(rows: Points, match: Match, keywords: Keywords) -> list[Name]:
    """Best first. A kind that another category has is still preferred to one that fits worse."""
    telling = sorted(keywords, key=lambda phrase: -keywords[phrase])
    kinds, word = best_kinds(match), match.own_word
    phrases = [p for p in fault_phrases(rows.rows["evidence"]) if word and word[:STEM_LETTERS] in p]
    # The rows may have a fault that the catalogue lacks if these kinds do not explain their word,
    # and either no kind does or the word makes a phrase for a fault.
    described = _described_with(word or "")
    strange = word and described.isdisjoint(kinds) and (phrases or not described)
    if coverage(match, kinds) >= (SURE_COVERAGE if strange else LEAST_COVERAGE):
        known = replace(_of_kinds(kinds), loose=coverage(match, kinds) < LOOSE_COVERAGE)
        narrower = [_of_kinds(ids) for ids in [narrower_kinds(match, kinds)] if ids]
        notes = typical_sentences(rows, keywords, SUFFIX_CHARS)
        return [known, *narrower, *(_narrowed(known, note) for note in notes)]
    sentences = typical_sentences(rows, keywords, QUOTE_CHARS)
    return [
        *(_of_rows(phrase.capitalize(), sentences[0], telling, match) for phrase in phrases),
        *(_of_rows(f"“{sentence}”", sentence, telling, match) for sentence in sentences),
    ]


def _spellings(name: Name) -> set[str]:
    """Two kinds make the same name in either order."""
    turned = name.name if name.from_rows else _joined_name(name.kinds[::-1])
    return {name.name.casefold(), turned.casefold()}


def _described_with(word: str) -> set[str]:
    """The kinds that are described with the word, and the broader ones that hold them."""
    having = word_cosines(term_weights(pl.Series([word])))[0] @ containment()
    return set(compress(catalogue(), having))


def _of_kinds(ids: Sequence[str]) -> Name:
    first, *others = (catalogue()[id_] for id_ in ids)
    definition, question = first.definition, first.question
    for other in others:
        definition += f" Or {_lowered(other.definition)}"
        question = f"{question.removesuffix('?')}, or {_lowered(other.question)}"
    weak = first.weak_family_fit or any(other.family != first.family for other in others)
    return Name(_joined_name(ids), definition, question, first.family, weak, tuple(ids))


def _joined_name(ids: Sequence[str]) -> str:
    names = [catalogue()[id_].name for id_ in ids]
    gap = ", or " if any(len(name.split()) > 2 for name in names) else " or "
    return gap.join(names[:1] + [_lowered(name) for name in names[1:]])


def _lowered(text: str) -> str:
    """For the middle of a sentence. An opening acronym stays as it is."""
    return text if text[:2].isupper() else text[0].lower() + text[1:]


def _narrowed(name: Name, sentence: str) -> Name:
    """For a second category of one kind. A lone keyword would often be a subject."""
    return replace(
        name,
        name=f"{name.name}: “{sentence}”",
        definition=f"{name.definition} A typical explanation is “{sentence}”.",
        from_rows=("name", "definition"),
    )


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
