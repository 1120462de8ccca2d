"""Which model embeds the rows, and on what device."""

import logging
import os
import platform
import shutil
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from textwrap import shorten
from typing import Protocol

import numpy as np

from misstep.embeddings import user_encoders
from misstep.embeddings.adapter import Adapter, Weights, unpack_adapter
from misstep.schema.arrays import Floats, unit
from misstep.schema.errors import MisstepError
from misstep.schema.rows import NO_MISTAKE

log = logging.getLogger(__name__)

WINDOW = 256  # tokens
# No tokenizer needs more than this to fill its window, and a huge text would be slow to split.
TAIL_CHARS = 8_000
ADAPTERS = Path(__file__).with_name("adapters")
BASE_MODELS = {
    "english": (
        "sentence-transformers/all-MiniLM-L6-v2",
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    ),
    "multilingual": (
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    ),
}
_loading = threading.Lock()


class Backend(Protocol):
    device: str

    def __call__(self, texts: Sequence[str]) -> Floats: ...


@dataclass(frozen=True)
class Encoder:
    """Small enough to send to another machine. Each process loads the model once, when needed."""

    model: str
    revision: str | None
    adapter: bytes | None

    def embed(self, texts: Sequence[str]) -> Floats:
        """One unit vector for each of one or more texts."""
        vectors = self._backend()([text[-TAIL_CHARS:] for text in texts])
        if not np.isfinite(vectors).all():
            raise MisstepError(
                f"The encoder {self.model} gives NaN on {self.device}. Its weights may be damaged."
            )
        return unit(vectors)

    @property
    def device(self) -> str:
        return self._backend().device

    @property
    def english_only(self) -> bool:
        return self.model == BASE_MODELS["english"][0]

    @property
    def untuned(self) -> "Encoder":
        return replace(self, adapter=None)

    @property
    def classes(self) -> Weights:
        """A vector for each class that the encoder was trained to tell apart. Empty if untuned."""
        return _vectors(self.adapter).classes if self.adapter else {}

    @property
    def kinds(self) -> Weights:
        """The same for each of the catalogue's kinds that it was trained on."""
        return _vectors(self.adapter).kinds if self.adapter else {}

    @property
    def mistake_classes(self) -> list[Floats]:
        """The vectors of `classes`, less those for praise and for bare verdicts."""
        return [vector for name, vector in self.classes.items() if name not in NO_MISTAKE]

    def _backend(self) -> Backend:
        if self.model.startswith(user_encoders.PREFIX):
            return user_encoders.backend_named(self.model)
        with _loading:
            return _load(self, os.environ.get("MISSTEP_DEVICE"))


def choose_encoder(name: str) -> Encoder:
    """One of our tuned encoders by its short name, or any local folder or hub model."""
    if name in BASE_MODELS:
        return Encoder(*BASE_MODELS[name], (ADAPTERS / f"{name}.safetensors").read_bytes())
    if name.startswith(user_encoders.PREFIX):
        return Encoder(name, None, None)
    if (folder := Path(name).expanduser()).is_dir():
        return Encoder(str(folder.resolve()), None, None)
    # The cache names each snapshot after its commit, which pins the model for later batches.
    return Encoder(name, download(name, None, "config.json").parent.name, None)


def encoder_name(encoder: str | user_encoders.TextEncoder | None) -> str | None:
    """What `choose_encoder` takes, and a folder remembers."""
    return (
        encoder if encoder is None or isinstance(encoder, str) else user_encoders.name_of(encoder)
    )


def download(model: str, revision: str | None, file: str) -> Path:
    """A cached file is returned without any request."""
    from huggingface_hub import hf_hub_download

    with suppress(OSError, ValueError):
        return Path(hf_hub_download(model, file, revision=revision, local_files_only=True))
    try:
        return Path(hf_hub_download(model, file, revision=revision))
    except Exception as error:  # the hub's, its HTTP client's and the disk's share no base class
        raise _unavailable(model, error) from error


@lru_cache(maxsize=2)
def _vectors(adapter: bytes) -> Adapter:
    return replace(unpack_adapter(adapter), deltas={})


@lru_cache(maxsize=4)
def _load(encoder: Encoder, device: str | None) -> Backend:
    if device and device != "cpu":
        devices = device.split(",")
        for name in devices:
            if fault := _device_fault(name):
                raise MisstepError(
                    f"MISSTEP_DEVICE names {name}, which PyTorch cannot use ({fault}). "
                    "Unset it, or set it to cpu."
                )
    else:
        devices = ["cpu"] if device else _accelerators() or ["cpu"]
    log.debug("Loading %s on %s", encoder.model, ", ".join(devices))
    deltas: Weights = unpack_adapter(encoder.adapter).deltas if encoder.adapter else {}
    try:
        if (encoder.model, encoder.revision) in BASE_MODELS.values() and devices == ["cpu"]:
            from misstep.embeddings.int8 import Int8Backend

            files = ("config.json", "tokenizer.json", "model.safetensors")
            folders = {download(encoder.model, encoder.revision, file).parent for file in files}
            return Int8Backend(folders.pop(), deltas, WINDOW)

        from misstep.embeddings.torch_backend import TorchBackend

        return TorchBackend(encoder.model, encoder.revision, deltas, WINDOW, devices)
    except MisstepError:
        raise
    except Exception as error:  # safetensors, tokenizers and torch each have their own
        # A card that passes the trial may still lack the memory for the model.
        if not device and devices != ["cpu"] and isinstance(error, RuntimeError):
            log.warning("The GPU cannot hold the encoder (%s). Using the CPU.", _cause(error))
            return _load(encoder, "cpu")
        raise _unavailable(encoder.model, error) from error


def _accelerators() -> list[str]:
    """Importing torch takes seconds, so it is asked only where a GPU is plausible."""
    if (platform.system(), platform.machine()) == ("Darwin", "arm64"):
        cards = ["mps"]
    elif shutil.which("nvidia-smi"):
        count = 0
        with suppress(ImportError, OSError):  # the trial of the first card reports it
            import torch

            # This counts cards that are too old for torch too, and a CPU build counts none.
            count = torch.cuda.device_count()
        cards = [f"cuda:{number}" for number in range(max(count, 1))]
    else:
        return []
    faults = {card: _device_fault(card) for card in cards}
    usable = [card for card in cards if not faults[card]]
    for card in cards:
        if faults[card]:
            instead = ", ".join(usable) or "the CPU"
            log.warning("PyTorch cannot use %s (%s). Using %s.", card, faults[card], instead)
    return usable


def _device_fault(device: str) -> str | None:
    """Only running a kernel shows that the build, the driver and the card suit each other."""
    try:
        import torch

        ones = torch.ones(2, 2, device=device)
        (ones @ ones).sum().item()
    except Exception as error:  # even AssertionError, from a CPU build
        return _cause(error)
    return None


def _unavailable(model: str, error: Exception) -> MisstepError:
    from huggingface_hub.errors import (
        HFValidationError,
        LocalEntryNotFoundError,
        RepositoryNotFoundError,
    )

    remedy = ""
    for link in (error, error.__cause__):  # transformers wraps the hub's errors
        if isinstance(link, LocalEntryNotFoundError):
            remedy = (
                " Its first use needs a connection to huggingface.co. A new taxonomy can instead "
                "take a local folder as --encoder."
            )
        elif isinstance(link, RepositoryNotFoundError | HFValidationError):
            remedy = " It is neither a folder nor a model that you can read on huggingface.co."
    return MisstepError(f"The encoder {model} could not be loaded ({_cause(error)}).{remedy}")


def _cause(error: Exception) -> str:
    return shorten(str(error).strip().partition("\n")[0], 160) or type(error).__name__
