"""A tuning: a low-rank change to a base model's weights, and a vector for each kind it knows."""

from dataclasses import dataclass

import numpy as np
from safetensors.numpy import load, save

from misstep.schema.arrays import Floats

Weights = dict[str, Floats]


@dataclass(frozen=True)
class Tuning:
    change: Weights  # to be added to the base model's weights of the same names
    kinds: dict[str, Floats]


def pack_tuning(tuning: Tuning, rank: int) -> bytes:
    """Safetensors in half precision, each matrix cut to two factors of the given rank."""
    arrays = {f"kind/{kind}": vector for kind, vector in tuning.kinds.items()}
    for name, difference in tuning.change.items():
        if difference.ndim == 1:
            arrays[f"whole/{name}"] = difference
        else:
            left, strengths, right = np.linalg.svd(difference, full_matrices=False)
            arrays[f"left/{name}"] = left[:, :rank] * strengths[:rank]
            arrays[f"right/{name}"] = right[:rank]
    return save({key: np.ascontiguousarray(value, np.float16) for key, value in arrays.items()})


def unpack_tuning(packed: bytes) -> Tuning:
    parts: dict[str, Weights] = {"kind": {}, "whole": {}, "left": {}, "right": {}}
    for key, array in sorted(load(packed).items()):
        part, name = key.split("/")
        parts[part][name] = array.astype(np.float32)
    products = {name: left @ parts["right"][name] for name, left in parts["left"].items()}
    return Tuning(parts["whole"] | products, parts["kind"])
