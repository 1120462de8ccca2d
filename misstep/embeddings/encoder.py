"""Which model embeds the rows, and on what device."""

import logging
import os
import platform
import shutil
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from textwrap import shorten
from typing import Protocol

from misstep.embeddings.tuning import Tuning, unpack_tuning
from misstep.schema.arrays import Floats, unit
from misstep.schema.errors import MisstepError

log = logging.getLogger(__name__)

WINDOW = 256  # tokens
# No tokenizer needs more than this to fill its window, and a huge text would be slow to split.
TAIL_CHARS = 8_000
TUNINGS = Path(__file__).with_name("tunings")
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
    tuning: bytes | None

    def embed(self, texts: Sequence[str]) -> Floats:
        """One unit vector for each of one or more texts."""
        return unit(self._backend()([text[-TAIL_CHARS:] for text in texts]))

    @property
    def device(self) -> str:
        return self._backend().device

    @property
    def english_only(self) -> bool:
        return self.model == BASE_MODELS["english"][0]

    def _backend(self) -> Backend:
        with _loading:
            return _load(self, os.environ.get("MISSTEP_DEVICE"))


def choose_encoder(name: str) -> Encoder:
    """One of our tuned encoders by its short name, or any local folder or hub model."""
    if name in BASE_MODELS:
        return Encoder(*BASE_MODELS[name], (TUNINGS / f"{name}.safetensors").read_bytes())
    if (folder := Path(name).expanduser()).is_dir():
        return Encoder(str(folder.resolve()), None, None)
    # The cache names each snapshot after its commit, which pins the model for later batches.
    return Encoder(name, download(name, None, "config.json").parent.name, None)


def download(model: str, revision: str | None, file: str) -> Path:
    """A cached file of a pinned revision is returned without any request."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(model, file, revision=revision))
    except Exception as error:  # the hub's, its HTTP client's and the disk's share no base class
        raise _unavailable(model, error) from error


@lru_cache(maxsize=2)
def _load(encoder: Encoder, device: str | None) -> Backend:
    devices = device.split(",") if device else _accelerators() or ["cpu"]
    log.info("Loading %s on %s", encoder.model, ", ".join(devices))
    tuning = unpack_tuning(encoder.tuning) if encoder.tuning else Tuning({}, {})
    if encoder.tuning and devices == ["cpu"]:
        from misstep.embeddings.int8 import Int8Backend

        files = ("config.json", "tokenizer.json", "model.safetensors")
        folders = {download(encoder.model, encoder.revision, file).parent for file in files}
        return Int8Backend(folders.pop(), tuning.change, WINDOW)

    from misstep.embeddings.torch_backend import TorchBackend

    try:
        return TorchBackend(encoder.model, encoder.revision, tuning.change, WINDOW, devices)
    except (OSError, ValueError, RuntimeError) as error:
        raise _unavailable(encoder.model, error) from error


def _accelerators() -> list[str]:
    """Importing torch takes seconds, so it is asked only where a GPU is plausible."""
    apple_silicon = (platform.system(), platform.machine()) == ("Darwin", "arm64")
    if not apple_silicon and not shutil.which("nvidia-smi"):
        return []
    import torch

    if torch.backends.mps.is_available():
        return ["mps"]
    return [f"cuda:{number}" for number in range(torch.cuda.device_count())]


def _unavailable(model: str, error: Exception) -> MisstepError:
    cause = shorten(str(error).strip().partition("\n")[0], 160)
    return MisstepError(
        f"The encoder {model} could not be loaded ({cause}). Its first use needs a connection to "
        "huggingface.co. A new taxonomy can instead take a local folder as --encoder."
    )
