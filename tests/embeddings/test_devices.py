"""A device that cannot be used costs speed, never the run or its result."""

import logging
import shutil

import numpy as np
import pytest
import torch

from misstep import MisstepError
from misstep.embeddings import encoder as encoders
from misstep.embeddings import torch_backend
from misstep.embeddings.encoder import BASE_MODELS, WINDOW, Encoder, choose_encoder, download

TEXTS = ["The sum is miscalculated.", "The source never says so."]
without_cuda = pytest.mark.skipif(torch.cuda.is_available(), reason="the card works")


@pytest.fixture
def warnings(caplog, monkeypatch):
    """Nothing is loaded yet, and the command's own log handler hides no message."""
    monkeypatch.setattr(logging.getLogger("misstep"), "propagate", True)
    encoders._load.cache_clear()
    yield lambda: [r.getMessage() for r in caplog.records if r.levelno == logging.WARNING]
    encoders._load.cache_clear()


@pytest.fixture
def nvidia_driver(tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("MISSTEP_DEVICE")


@without_cuda
@pytest.mark.parametrize("counted", [0, 1])
def test_a_card_that_torch_cannot_use_leaves_the_cpu(counted, nvidia_driver, warnings, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: counted)
    encoder = choose_encoder("english")
    assert (encoder.embed(TEXTS).shape, encoder.device) == ((2, 384), "cpu (int8)")
    (message,) = warnings()
    assert message.startswith("PyTorch cannot use cuda:0 (")
    assert message.endswith("Using the CPU.")


@without_cuda
def test_a_card_with_no_room_for_the_model_leaves_the_cpu(nvidia_driver, warnings, monkeypatch):
    def full(self, precision):
        raise torch.OutOfMemoryError("CUDA out of memory.")

    monkeypatch.setattr(encoders, "_device_fault", lambda device: None)
    monkeypatch.setattr(torch_backend.TorchBackend, "_place", full)
    assert choose_encoder("english").device == "cpu (int8)"
    assert "CUDA out of memory" in warnings()[0]


@pytest.mark.parametrize("device", ["cuda:99", "gpu"])
def test_a_named_device_that_fails_is_blamed(device, monkeypatch):
    monkeypatch.setenv("MISSTEP_DEVICE", device)
    with pytest.raises(MisstepError, match=f"MISSTEP_DEVICE names {device}") as caught:
        choose_encoder("english").embed(TEXTS)
    assert "huggingface" not in str(caught.value)


def test_damaged_weights_are_not_blamed_on_the_network(tmp_path):
    shutil.copy(download(*BASE_MODELS["english"], "config.json"), tmp_path)
    (tmp_path / "model.safetensors").write_text("cut short")
    with pytest.raises(MisstepError, match=r"could not be loaded \(.*header") as caught:
        choose_encoder(str(tmp_path)).embed(TEXTS)
    assert "huggingface" not in str(caught.value)


def test_a_mistyped_folder_is_not_blamed_on_the_network(tmp_path):
    with pytest.raises(MisstepError, match="neither a folder nor a model"):
        choose_encoder(str(tmp_path / "absent"))


def test_an_overflow_in_half_precision_is_redone_in_float32(warnings, monkeypatch):
    huge = {"embeddings.LayerNorm.weight": np.full(384, 1e5, np.float32)}
    arguments = (*BASE_MODELS["english"], huge, WINDOW, ["cpu"])
    expected = torch_backend.TorchBackend(*arguments)(TEXTS)
    monkeypatch.setattr(torch_backend, "FULL_PRECISION", set())
    backend = torch_backend.TorchBackend(*arguments)
    assert backend.device == "cpu (float16)"
    assert np.allclose(backend(TEXTS), expected)
    assert backend.device == "cpu (float32)"
    assert warnings() == ["The encoder overflows in half precision. Using float32 instead."]


def test_nan_in_full_precision_is_an_error(tmp_path):
    damage = {"embeddings.LayerNorm.weight": np.full(384, np.nan, np.float32)}
    model = torch_backend.load_model(*BASE_MODELS["english"], damage, WINDOW)
    model.save(str(tmp_path), create_model_card=False)
    with pytest.raises(MisstepError, match="gives NaN"):
        Encoder(str(tmp_path), None, None).embed(TEXTS)
