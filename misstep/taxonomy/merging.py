"""Cores that differ only in their wording become one category."""

from typing import NamedTuple

import numpy as np

from misstep.schema.arrays import Floats, Ints, renumbered, unit
from misstep.taxonomy.catalogue import KindVectors
from misstep.taxonomy.matching import match_kind, root_causes
from misstep.taxonomy.points import Points
from misstep.taxonomy.vocabulary import own_word_lift

MOST_CATEGORIES = 14
# What all of a corpus's explanations have in common is only half as telling as the rest.
COMMON_DISCOUNT = 0.5
SAME_MEANING = 0.55
SURE_BONUS, LIKELY_BONUS = 2.0, 0.15  # for two that match the same known kind
APART = 0.1  # for each that is surely of a kind of its own
LIKELY_SHARE = 0.25
OWN_WORD = 0.35


class _Sound(NamedTuple):
    kinds: frozenset[str]  # that it may be. None, if it sounds like none, or has its own word.
    sure: bool
    own_word: bool  # for its fault, which the other rows lack
    rows: int


def merge_cores(
    points: Points, faults: Floats, cores: Ints, kinds: KindVectors, wanted: int | None
) -> Ints:
    """Each core's category. Merging stops at `wanted`, or else when no two mean the same."""
    categories = np.arange(cores.max() + 1)
    parts = [root_causes(points.meanings[cores == core], kinds) for core in categories]
    common = COMMON_DISCOUNT * np.concatenate(parts).mean(axis=0)
    sums = np.stack([(part - common).sum(axis=0) for part in parts])
    tracks = points.tracks_of(cores)

    def sound_of(category: int) -> _Sound:
        rows = np.flatnonzero(categories[cores] == category)
        match = match_kind(points.meanings[rows], kinds)
        own_word = not match.strong and own_word_lift(faults, rows) >= OWN_WORD
        apart = own_word or match.share < LIKELY_SHARE
        return _Sound(frozenset() if apart else match.likely, match.strong, own_word, len(rows))

    sounds = [sound_of(category) for category in categories]
    while (count := len(alive := np.unique(categories))) > (wanted or 1):
        bonuses = np.array(
            [[_bonus(sounds[one], sounds[other]) for one in alive] for other in alive]
        )
        likeness = unit(sums[alive]) @ unit(sums[alive]).T + bonuses
        likeness[(tracks[alive] != tracks[alive][:, None]) | np.eye(count, dtype=bool)] = -np.inf
        best = float(likeness.max())
        settled = not wanted and best < SAME_MEANING and count <= MOST_CATEGORIES
        if settled or best == -np.inf:
            break
        one, other = alive[list(np.unravel_index(likeness.argmax(), likeness.shape))]
        categories[categories == other] = one
        sums[one] += sums[other]
        sounds[one] = sound_of(one)
    return renumbered(categories)


def _bonus(one: _Sound, other: _Sound) -> float:
    """A doubtful group may join a larger sure one, but never swallow a smaller."""
    if not one.kinds & other.kinds:
        return -APART * (one.sure + other.sure + one.own_word + other.own_word)
    if one.sure and other.sure:
        return SURE_BONUS
    return LIKELY_BONUS * max(one, other, key=lambda sound: (sound.rows, sound.sure)).sure
