"""The directions that tell groups of rows apart."""

import numpy as np

from misstep.schema.arrays import Floats, Ints, group_means

# A feature that varies this much within the groups counts half.
HALVING_VARIANCE = 0.003


def discriminants(features: Floats, groups: Ints, weights: Floats) -> Floats:
    """Fisher's direction for each group: its mean, less what varies within groups, such as style.

    A group's mean scores on it as it would on a unit centroid, so that it can compete with the
    plain centroids of a codebook. Rows of group -1 are left out.
    """
    weighted = group_means(features * weights[:, None], groups)
    means = weighted / group_means(weights[:, None], groups)
    residuals = features[groups >= 0] - means[groups[groups >= 0]]
    spread = residuals.T @ residuals / np.float32(HALVING_VARIANCE * len(features))
    directions = np.linalg.solve(spread + np.eye(len(spread), dtype=np.float32), means.T).T
    scales = np.linalg.norm(means, axis=1) / np.maximum((directions * means).sum(axis=1), 1e-9)
    return np.asarray(directions * scales[:, None], np.float32)
