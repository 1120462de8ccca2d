"""The dense cores of the data. Many centres drift towards them, and those that meet become one.

Which fine patterns HDBSCAN finds is much a matter of the seed, so cores decide which go together.
"""

import numpy as np

from misstep.schema.arrays import Floats, Ints, principal_axes, softmax, unit

DIMENSIONS = 48
EXTRA_SHARPNESS = 0.5
STARTS = 80
LEAST_ROWS = 5
ROUNDS = 45
LEAST_SHARE = 0.015


def condensed(vectors: Floats) -> Floats:
    """The main directions only: what a row shares with few others would only blur it."""
    return unit(vectors @ principal_axes(vectors, min(DIMENSIONS, max(8, len(vectors) // 8))))


def least_share(rows: int) -> float:
    """Of the rows, that a core must hold."""
    return max(LEAST_SHARE, min(LEAST_ROWS / rows, 0.07))


def settle(vectors: Floats, asked: Floats, sharpness: float) -> Ints:
    """The core of each `asked` row, by EM on `vectors` with Gaussians of one fixed width."""
    cores = vectors[:STARTS]
    shares = np.full(len(cores), 1 / len(cores), np.float32)
    least = least_share(len(asked))

    def scores(rows: Floats, sharpness: float) -> Floats:
        """A column for each row: NumPy sums across a few long arrays faster than many short."""
        prior = np.log(shares) - sharpness * (cores**2).sum(axis=1) / 2
        return np.asarray((sharpness * cores) @ rows.T + prior[:, None], np.float32)

    for number in range(1, ROUNDS + 1):
        # Starting sharp and easing off, cores meet in much the same order from any start.
        current = sharpness * (1 + EXTRA_SHARPNESS * max(0, 1 - 1.5 * number / ROUNDS))
        pulls = softmax(scores(vectors, current), axis=0) + np.float32(1e-12)
        shares = pulls.mean(axis=1)
        cores = pulls @ vectors / (len(vectors) * shares[:, None])
        if number % 3 == 0:
            shares = _pooled(cores, shares, current)
            # A small core gets time to gather rows before it is judged.
            kept = shares >= min(least * min(1, 2 * number / ROUNDS), shares.max())
            cores, shares = cores[kept], shares[kept]
    nearest: Ints = scores(asked, sharpness).argmax(axis=0)
    return nearest


def _pooled(cores: Floats, shares: Floats, sharpness: float) -> Floats:
    """A core within one width of a larger one hands over its share."""
    lengths = (cores**2).sum(axis=1)
    near = sharpness * (lengths + lengths[:, None] - 2 * cores @ cores.T) < 1
    pooled = np.zeros_like(shares)
    free = np.ones(len(cores), bool)
    for number in np.argsort(-shares, kind="stable"):
        if free[number]:
            pooled[number] = shares[near[number] & free].sum()
            free &= ~near[number]
    return pooled
