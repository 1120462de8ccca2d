"""What corrections add to the centroids' scores: a linear function of a row's features."""

from dataclasses import dataclass, field

import numpy as np

from misstep.schema.arrays import Floats, Words

NO_CLUSTER = ""  # the id under which rows that fit no category are learnt


@dataclass(frozen=True)
class Lessons:
    """One row for each cluster, so they hold however the clusters are regrouped."""

    ids: Words = field(default_factory=lambda: np.array([], np.str_))
    weights: Floats = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    biases: Floats = field(default_factory=lambda: np.zeros(0, np.float32))

    def of(self, ids: list[str], width: int) -> tuple[Floats, Floats]:
        """The weights and biases of these clusters. One that came later has zeros."""
        weights, biases = np.zeros((len(ids), width), np.float32), np.zeros(len(ids), np.float32)
        known = {id_: number for number, id_ in enumerate(self.ids.tolist())}
        for number, id_ in enumerate(ids):
            if id_ in known:
                weights[number], biases[number] = self.weights[known[id_]], self.biases[known[id_]]
        return weights, biases
