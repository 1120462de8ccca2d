"""Array types, and the operations that every stage needs."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Words = NDArray[np.str_]

BLOCK_ROWS = 256


def unit(vectors: Floats) -> Floats:
    """Scale each vector to length one. A zero vector stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: Floats = (vectors / np.maximum(lengths, 1e-9)).astype(np.float32, copy=False)
    return scaled


def dot_products(vectors: Floats, others: Floats) -> NDArray[np.float64]:
    """Of each vector with each other, in double precision, with no such copy of all `vectors`."""
    vectors, columns = np.atleast_2d(vectors), others.T.astype(np.float64)
    blocks = np.array_split(vectors, len(vectors) // BLOCK_ROWS + 1)
    return np.concatenate([block @ columns for block in blocks])


def group_means(vectors: Floats, groups: Ints) -> Floats:
    """The mean of each group's vectors. Groups are numbered from 0, and -1 is none."""
    members = groups == np.arange(groups.max() + 1)[:, None]
    means: Floats = members.astype(np.float32) @ vectors
    return np.asarray(means / np.maximum(members.sum(axis=1, keepdims=True), 1), np.float32)


def renumbered(groups: Ints) -> Ints:
    """The same grouping with no gaps, numbered in order of first appearance. -1 stays."""
    numbers = {-1: -1}
    return np.array([numbers.setdefault(g, len(numbers) - 1) for g in groups.tolist()], np.int64)


def jaccard(shared: Ints, sizes: Ints, other_sizes: Ints) -> Floats:
    """The overlap of each group with each other group, given how many rows each pair shares."""
    either = np.add.outer(sizes, other_sizes) - shared
    return np.asarray(shared / np.maximum(either, 1), np.float32)


def principal_axes(vectors: Floats, count: int) -> Floats:
    """The directions that hold most of the vectors' length, as columns."""
    axes: Floats = np.linalg.eigh(vectors.T @ vectors)[1][:, ::-1][:, :count]
    return np.ascontiguousarray(axes)


def softmax(scores: Floats, axis: int = -1) -> Floats:
    """Written out because importing SciPy's would add a third of a second to every `label`."""
    odds = np.exp(scores - scores.max(axis=axis, keepdims=True))
    chances: Floats = odds / odds.sum(axis=axis, keepdims=True)
    return chances
