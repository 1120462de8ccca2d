"""What corrections add to the centroids' scores: a linear function of a row's features."""

from dataclasses import dataclass

import numpy as np

from misstep.schema.arrays import Floats, Words

NO_CLUSTER = ""  # the id under which rows that fit no category are learnt


@dataclass(frozen=True)
class CorrectionWeights:
    """One row for each cluster, so they hold however the clusters are regrouped."""

    ids: Words
    weights: Floats
    biases: Floats
    embeddings: Floats  # the mean of its corrected rows. A row near this fits the cluster too.

    def of(self, ids: list[str]) -> "CorrectionWeights":
        """For these clusters. One that came after the corrections has zeros."""
        choice = (np.array(ids)[:, None] == self.ids).astype(np.float32)
        arrays = (self.weights, self.biases, self.embeddings)
        return CorrectionWeights(np.array(ids), *(choice @ array for array in arrays))
