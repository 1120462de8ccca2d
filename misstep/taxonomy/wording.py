"""A category's name, definition and question: from the catalogue, or from its own phrases."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

from misstep.embeddings.encoder import Encoder
from misstep.taxonomy.catalogue import KindVectors, catalogue
from misstep.taxonomy.matching import Match, match_kind

OWN_SCORE = 0.4  # a phrase that sets the rows apart this well can name them alone
LEAST_SCORE = 0.25
FOREIGN_COSINE, FIRM_COSINE = 0.38, 0.6  # to the nearest known kind


@dataclass(frozen=True)
class Wording:
    name: str
    definition: str
    question: str
    source: Literal["catalogue", "phrases"]
    mixed: bool = False


def vetted(match: Match, marks: dict[str, float], encoder: Encoder, kinds: KindVectors) -> Match:
    """A loose match gives way to the rows' own word for their fault, if that means another."""
    own = [phrase for phrase, score in marks.items() if score >= OWN_SCORE]
    if not own or match.cosine >= FIRM_COSINE:
        return match
    meant = {match_kind(vector[None], kinds).kind for vector in encoder.embed(own)}
    return match if match.kind in meant else replace(match, share=0)


def word(match: Match, marks: dict[str, float], taken: Collection[str]) -> Wording:
    """`marks` are the phrases that set the category apart, best first, with their scores."""
    used = {name.lower() for name in taken}
    marks = {phrase: score for phrase, score in marks.items() if phrase not in used}
    kind, phrases = catalogue()[match.kind], list(marks)
    best = max(marks.values(), default=0)
    quoted = " or ".join(f"“{phrase}”" for phrase in phrases[:2])
    if match.strong and kind.name not in taken:
        return Wording(kind.name, kind.definition, kind.question, "catalogue")
    if match.strong and phrases:  # a second category of the kind, as in the other track
        definition = f"{kind.definition} These explanations tend to say {quoted}."
        return Wording(f"{kind.name}: {phrases[0]}", definition, kind.question, "catalogue")
    if best >= (LEAST_SCORE / 2 if match.cosine < FOREIGN_COSINE else LEAST_SCORE):
        near = [phrase for phrase in phrases[1:2] if best < OWN_SCORE and marks[phrase] > best / 2]
        name = " / ".join([phrases[0], *near])
        return Wording(
            name[0].upper() + name[1:],
            f"The step has the fault that its critics describe with {quoted}. It matches none of "
            "the known kinds well, so read the examples.",
            f"Would you describe the step's fault with {quoted}?",
            "phrases",
        )
    one, other = (catalogue()[id_] for id_ in match.commonest[:2])
    return Wording(
        f"Mixed: {one.name.lower()}, {other.name.lower()}",
        f"No one kind of mistake prevails. The commonest are “{one.name}” and “{other.name}”.",
        f"{one.question.removesuffix('?')}, or {other.question[0].lower()}{other.question[1:]}",
        "catalogue",
        mixed=True,
    )
