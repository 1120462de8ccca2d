"""Where cores settle can turn on a few rows. So they settle several times, and then vote."""

import numpy as np

from misstep.schema.arrays import Floats, Ints, renumbered
from misstep.taxonomy.settling import least_share, settle

VOTERS = 8
SEEN_SHARE, MOST_SEEN = 0.9, 2_500  # of the rows, by one voter
SAME_CORE = 0.5  # the Jaccard overlap at which two voters' cores are one


def voted_cores(vectors: Floats, sharpness: float) -> Ints:
    """Each row's core. The rows must be in no particular order."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    count = len(vectors)
    seen = np.arange(min(MOST_SEEN, int(np.ceil(SEEN_SHARE * count))))
    ballots = [
        settle(vectors[(seen + voter * count // VOTERS) % count], vectors, sharpness)
        for voter in range(VOTERS)
    ]
    members = np.hstack([_members(ballot) for ballot in ballots])
    shared = members.T @ members
    overlaps = shared / (shared.diagonal() + shared.diagonal()[:, None] - shared)
    tree = linkage(squareform(1 - overlaps, checks=False), "average")
    votes = members @ _members(fcluster(tree, 1 - SAME_CORE, "distance"))
    sizes = np.bincount(votes.argmax(axis=1), minlength=votes.shape[1])
    large = np.flatnonzero(sizes >= min(least_share(count) * count, sizes.max()))
    # A row that has no vote for a large core goes to the largest.
    return renumbered(votes[:, large[np.argsort(-sizes[large], kind="stable")]].argmax(axis=1))


def _members(groups: Ints) -> Floats:
    """A column of ones and zeros for each group."""
    return np.asarray(groups[:, None] == np.unique(groups), np.float32)
