"""A sample as an LLM restates it, and its clusters carried to the other rows."""

import numpy as np
import polars as pl

from misstep.embeddings.encoder import Encoder
from misstep.embeddings.features import FeatureSpace
from misstep.schema.arrays import Ints, group_means, unit
from misstep.taxonomy.naming.llm_asking import LlmSession
from misstep.taxonomy.naming.llm_restating import restate
from misstep.taxonomy.points import Points, points_afresh

LEAST_RESTATED = 50


def restated_points(
    points: Points, most: int, encoder: Encoder, space: FeatureSpace, namer: LlmSession
) -> Points | None:
    """The first points, each with the LLM's restatement as its evidence. None if most failed."""
    rows = points.rows.head(most)
    faults = pl.Series(restate(rows["evidence"].to_list(), namer), dtype=pl.String)
    if 2 * faults.null_count() > len(rows):
        namer.warnings.append("So the explanations were clustered as they were written.")
        return None
    rows = rows.with_columns(evidence=pl.coalesce(faults, "evidence"))
    embeddings = encoder.embed(rows["evidence"].to_list())
    return points_afresh(space, rows, embeddings, encoder)


def extend_to_other_rows(clusters: Ints, points: Points) -> Ints:
    """The first points' `clusters`, then each other point's nearest, by their original features."""
    count, tracks = len(clusters), points.tracks
    homes = tracks[np.unique(clusters, return_index=True)[1]]
    centroids = unit(group_means(points.features[:count], clusters))
    allowed = tracks[count:, None] == homes
    nearest = np.where(allowed, points.features[count:] @ centroids.T, -np.inf).argmax(axis=1)
    # Of the two tracks, one may be too rare to be in the sample. It is then one more cluster.
    return np.concatenate([clusters, np.where(allowed.any(axis=1), nearest, len(homes))])
