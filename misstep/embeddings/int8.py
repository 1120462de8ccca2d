"""The fast CPU back end: a BERT's layers in int8, run by ONNX Runtime without torch.

The weights are put into the graph here, because they exist only once the base model and our weight
deltas have been added up.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from joblib import cpu_count
from safetensors import safe_open
from tokenizers import Tokenizer

from misstep.embeddings.adapter import Weights
from misstep.schema.arrays import Floats, Ints

LAYER_GRAPH = Path(__file__).with_name("layer.onnx")  # from training/layer_graph.py
EPSILON = 1e-12
# Seven bits, not eight: x86 processors without VNNI overflow on the full range.
WEIGHT_RANGE = 63
# Enough to pay for fetching the weights, and few enough to stay in the processor's cache.
BATCH_TOKENS = 512


class Int8Backend:
    """Only rows of one length share a batch, so a row's vector never depends on its neighbours."""

    device = "cpu (int8)"

    def __init__(self, folder: Path, deltas: Weights, window: int) -> None:
        self._embeddings = _read(folder, "embeddings.", deltas)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(window, direction="left")

        onnxruntime.disable_telemetry_events()  # in case it was imported before misstep
        depth = json.loads((folder / "config.json").read_bytes())["num_hidden_layers"]
        self._layers = [_layer(_read(folder, f"encoder.layer.{n}.", deltas)) for n in range(depth)]

    def __call__(self, texts: Sequence[str]) -> Floats:
        ids = [tokens.ids for tokens in self._tokenizer.encode_batch_fast(list(texts))]
        batches = list(_batches([len(row) for row in ids]))
        with ThreadPoolExecutor(cpu_count()) as pool:
            found = pool.map(self._embed, (np.array([ids[at] for at in rows]) for rows in batches))
            vectors: Floats = np.concatenate(list(found))[np.concatenate(batches).argsort()]
        return vectors

    def _embed(self, ids: Ints) -> Floats:
        tables = self._embeddings
        hidden = tables["word_embeddings.weight"][ids]
        hidden += tables["position_embeddings.weight"][: ids.shape[1]]
        hidden += tables["token_type_embeddings.weight"][0]
        hidden -= hidden.mean(axis=-1, keepdims=True)
        hidden /= np.sqrt((hidden**2).mean(axis=-1, keepdims=True) + EPSILON)
        hidden = hidden * tables["LayerNorm.weight"] + tables["LayerNorm.bias"]
        for layer in self._layers:
            hidden = layer.run(None, {"hidden": hidden})[0]
        pooled: Floats = hidden.mean(axis=1)
        return pooled


def _batches(lengths: Sequence[int]) -> Iterator[list[int]]:
    rows_of = defaultdict(list)
    for row, length in enumerate(lengths):
        rows_of[length].append(row)
    for length, rows in rows_of.items():
        size = -(-BATCH_TOKENS // length)
        yield from (rows[start : start + size] for start in range(0, len(rows), size))


def _read(folder: Path, prefix: str, deltas: Weights) -> Weights:
    """The base model's weights whose names start with `prefix`, plus their deltas."""
    with safe_open(folder / "model.safetensors", "numpy") as file:
        names = file.keys()
        weights = {name: file.get_tensor(name) for name in names if name.startswith(prefix)}
    return {
        name.removeprefix(prefix): weight + deltas[name] if name in deltas else weight
        for name, weight in weights.items()
    }


def _layer(weights: Weights) -> Any:
    arrays: dict[str, Any] = dict(weights)
    for name, matrix in weights.items():
        if matrix.ndim == 2:
            scale = arrays[f"{name}.scale"] = np.abs(matrix).max(axis=1) / np.float32(WEIGHT_RANGE)
            arrays[name] = np.rint(matrix.T / scale).astype(np.int8, order="C")

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # batches run side by side instead
    options.enable_mem_pattern = False  # it would plan, and keep, a block for each shape
    options.enable_cpu_mem_arena = False  # each layer would keep its own peak, 200 MB in all
    # The fused kernels that it would put in, such as SkipLayerNormalization, are slower on a CPU.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in arrays.values()]
    options.add_external_initializers(list(arrays), values)
    return onnxruntime.InferenceSession(
        LAYER_GRAPH.read_bytes(), options, providers=["CPUExecutionProvider"]
    )
