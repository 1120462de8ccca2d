"""sentence-transformers: the back end for GPUs, and for any model that the user names."""

import logging
import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np
import torch
from huggingface_hub import try_to_load_from_cache
from sentence_transformers import SentenceTransformer

from misstep.embeddings.adapter import Weights
from misstep.schema.arrays import Floats

log = logging.getLogger(__name__)

BATCH_ROWS = {"cpu": 32, "mps": 128, "cuda": 1024}
FULL_PRECISION = {"cpu"}  # half precision would be slower there


class TorchBackend:
    """One copy of the model on each device. Each call, such as a shard's, takes a free one."""

    def __init__(
        self, model: str, revision: str | None, deltas: Weights, window: int, devices: list[str]
    ) -> None:
        kind = torch.device(devices[0]).type
        self.batch_rows = BATCH_ROWS.get(kind, BATCH_ROWS["cpu"])
        self._load_model = partial(load_model, model, revision, deltas, window)
        self._devices = devices
        self._lock = threading.Lock()
        self._place("float32" if kind in FULL_PRECISION else "float16")

    def __call__(self, texts: Sequence[str]) -> Floats:
        precision = self._precision
        vectors = self._on_free_device(texts)
        if precision == "float32" or np.isfinite(vectors).all():
            return vectors
        with self._lock:
            if self._precision == "float16":
                log.warning("The encoder overflows in half precision. Using float32 instead.")
                self._place("float32")
        return self._on_free_device(texts)

    def _place(self, precision: str) -> None:
        """The model is read afresh, as weights that were rounded to float16 cannot be restored."""
        dtype = getattr(torch, precision)
        self.copies = [self._load_model().to(device, dtype) for device in self._devices]
        free: SimpleQueue[Any] = SimpleQueue()
        for copy in self.copies:
            free.put(copy)
        self._free, self._precision = free, precision
        self.device = f"{', '.join(self._devices)} ({precision})"

    def _on_free_device(self, texts: Sequence[str]) -> Floats:
        copy = (free := self._free).get()
        try:
            return self._encode(copy, texts)
        finally:
            free.put(copy)

    def _encode(self, copy: Any, texts: Sequence[str]) -> Floats:
        while True:
            try:
                # A tensor stays on the device, so no batch waits for the one before to be copied.
                found = copy.encode(
                    texts,
                    batch_size=self.batch_rows,
                    convert_to_tensor=True,
                    show_progress_bar=False,
                )
                vectors: Floats = found.float().cpu().numpy()
                return vectors
            except RuntimeError as error:  # Apple's back end has no class for it
                if "out of memory" not in str(error) or self.batch_rows == 1:
                    raise
                self.batch_rows = max(self.batch_rows // 2, 1)


def load_model(model: str, revision: str | None, deltas: Weights, window: int) -> Any:
    """In full precision, on the CPU, keeping the end of a long text."""
    loaded = _cached_first(model, revision)
    if deltas:
        loaded.max_seq_length = window
        weights = dict(loaded.transformers_model.named_parameters())
        with torch.no_grad():
            for name, delta in deltas.items():
                weights[name] += torch.from_numpy(delta)
    loaded.tokenizer.truncation_side = "left"
    return loaded


def _cached_first(model: str, revision: str | None) -> Any:
    """Left to itself, sentence-transformers asks the hub even about a model that it has."""
    load = partial(
        SentenceTransformer,
        model,
        revision=revision,
        device="cpu",
        model_kwargs={"dtype": torch.float32},
    )
    if Path(model).is_dir():
        return load(local_files_only=True)
    # Unless the hub was once asked for this file, its absence would silently mean mean pooling.
    cache = os.environ.get("SENTENCE_TRANSFORMERS_HOME")
    if try_to_load_from_cache(model, "modules.json", cache, revision) is not None:
        with suppress(OSError, TypeError, ValueError):  # a download that was cut short
            return load(local_files_only=True)
    return load()
