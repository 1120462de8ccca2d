"""An adapter: low-rank deltas to a base model's weights, and the vectors that it was tuned to.

PEFT's LoRA format would not do: PEFT imports torch and transformers, which cost about 3 s and
0.3 GB that the CPU back end otherwise avoids. Stored folders also hold adapters in this format.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from safetensors.numpy import load, save

from misstep.blas import one_blas_thread
from misstep.schema.arrays import Floats

Weights = dict[str, Floats]


@dataclass(frozen=True)
class Adapter:
    deltas: Weights  # to be added to the base model's weights of the same names
    classes: Weights  # the mistakes common to all fields, praise and bare verdicts
    kinds: Weights  # of the catalogue


def pack_adapter(adapter: Adapter, rank: int) -> bytes:
    """Safetensors in half precision, each matrix cut to two factors of the given rank."""
    arrays = {f"kind/{name}": vector for name, vector in adapter.classes.items()}
    arrays |= {f"catalogue/{id_}": vector for id_, vector in adapter.kinds.items()}
    for name, delta in adapter.deltas.items():
        if delta.ndim == 1:
            arrays[f"whole/{name}"] = delta
        else:
            left, strengths, right = np.linalg.svd(delta, full_matrices=False)
            arrays[f"left/{name}"] = left[:, :rank] * strengths[:rank]
            arrays[f"right/{name}"] = right[:rank]
    return save({key: np.ascontiguousarray(value, np.float16) for key, value in arrays.items()})


def unpack_adapter(packed: bytes) -> Adapter:
    parts: defaultdict[str, Weights] = defaultdict(dict)
    for key, array in sorted(load(packed).items()):
        part, name = key.split("/")
        parts[part][name] = array.astype(np.float32)
    # A loaded encoder serves later jobs too, so its weights must not depend on the threads now.
    with one_blas_thread():
        products = {name: left @ parts["right"][name] for name, left in parts["left"].items()}
    return Adapter(parts["whole"] | products, parts["kind"], parts["catalogue"])
