"""Which known kind of mistake some rows sound like, and how surely."""

from dataclasses import dataclass

import numpy as np

from misstep.schema.arrays import Floats, Words, softmax, unit
from misstep.schema.rows import FamilyId
from misstep.taxonomy.catalogue import KindVectors, catalogue

SHARPNESS = 12
STRONG_COSINE = 0.48
STRONG_SHARE = 0.3
TIE = 0.05
CLEAR_FAMILY = 0.65
INHERITED = "carried_forward"
INHERITED_SHARE = 0.8
# A kind gives way to the broader one when it has less than this part of that one's rows.
DOMINANT = 0.75


@dataclass(frozen=True)
class Match:
    kind: str  # the nearest in the catalogue
    cosine: float
    share: float  # of the rows, that are themselves nearest to it
    likely: frozenset[str]  # the broadest form of that kind, and of any that is nearly as near
    commonest: list[str]  # the broad kinds, by how many rows are nearest to each
    family: FamilyId  # by the rows' votes
    clear_family: bool

    @property
    def strong(self) -> bool:
        """A mixed bag's mean can lie near a kind that few of its rows have, so both must agree."""
        return self.cosine >= STRONG_COSINE and self.share >= STRONG_SHARE

    @property
    def sure_cause(self) -> bool:
        """Rows that add that the error spreads may still be about any mistake."""
        return self.strong and self.kind != INHERITED


def match_kind(meanings: Floats, kinds: KindVectors) -> Match:
    meanings, (ids, vectors) = root_causes(meanings, kinds), kinds.mistakes
    votes = np.bincount((meanings @ vectors.T).argmax(axis=1), minlength=len(ids)) / len(meanings)
    # A broad kind lies among its parts, as the rows have them.
    broad, whole_of = np.unique([broadest(id_) for id_ in ids], return_inverse=True)
    parts = (whole_of == np.arange(len(broad))[:, None]) * (votes + 1e-6 * np.isin(ids, broad))
    cosines = unit(parts / parts.sum(axis=1, keepdims=True) @ vectors) @ unit(meanings.mean(axis=0))
    best, shares = cosines.argmax(), parts.sum(axis=1)
    dominant = parts[best].max() >= DOMINANT * shares[best]
    grounding = float(_grounding(meanings, kinds).mean())
    return Match(
        kind=str(ids[parts[best].argmax()] if dominant else broad[best]),
        cosine=float(cosines[best]),
        share=float(shares[best]),
        likely=frozenset(broad[cosines >= cosines[best] - TIE].tolist()),
        commonest=broad[np.argsort(-shares, kind="stable")].tolist(),
        family="grounding" if grounding > 0.5 else "inference",
        clear_family=max(grounding, 1 - grounding) >= CLEAR_FAMILY,
    )


def broadest(kind: str) -> str:
    return catalogue()[kind].within or kind


def root_causes(meanings: Floats, kinds: KindVectors) -> Floats:
    """Any critique may say that the error spreads. That counts only if nearly all say no more."""
    ids, vectors = kinds.mistakes
    if (ids[(meanings @ vectors.T).argmax(axis=1)] == INHERITED).mean() >= INHERITED_SHARE:
        return meanings
    direction = vectors[ids == INHERITED]
    return unit(meanings - np.maximum(meanings @ direction.T, 0) @ direction)


def nearest_families(meanings: Floats, kinds: KindVectors) -> Words:
    return np.where(_grounding(meanings, kinds) > 0.5, "grounding", "inference")


def _grounding(meanings: Floats, kinds: KindVectors) -> Floats:
    """For each row, the chance that its kind is in the Grounding family."""
    ids, vectors = kinds.mistakes
    grounding = np.array([catalogue()[id_].family == "grounding" for id_ in ids], np.float32)
    chances: Floats = softmax(SHARPNESS * meanings @ vectors.T) @ grounding
    return chances
