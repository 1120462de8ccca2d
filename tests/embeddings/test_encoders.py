"""The back ends agree, with each other and whatever the batch."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from conftest import ROOT
from threadpoolctl import threadpool_limits

import misstep
from misstep.embeddings.adapter import unpack_adapter
from misstep.embeddings.encoder import BASE_MODELS, WINDOW, choose_encoder
from misstep.runner import DIRECT
from misstep.schema.arrays import unit
from misstep.schema.rows import NO_MISTAKE
from misstep.taxonomy.clustering.layout import neighbours
from misstep.taxonomy.naming.catalogue import catalogue


def torch_backend(name, devices):
    from misstep.embeddings.torch_backend import TorchBackend

    deltas = unpack_adapter(choose_encoder(name).adapter).deltas
    return TorchBackend(*BASE_MODELS[name], deltas, WINDOW, devices)


@pytest.mark.parametrize("name", BASE_MODELS)
def test_int8_agrees_with_sentence_transformers(name, example):
    texts = [*example["explanation"][:24], "Filler first. " * 300 + "The sum is miscalculated."]
    exact = unit(torch_backend(name, ["cpu", "cpu"])(texts))
    assert (choose_encoder(name).embed(texts) * exact).sum(axis=1).min() > 0.97
    common = {id_ for id_, kind in catalogue().items() if kind.field == "common"}
    assert set(choose_encoder(name).classes) == {*common, *NO_MISTAKE}


def test_a_vector_does_not_depend_on_the_rows_beside_it(example):
    encoder, texts = choose_encoder("english"), [*example["explanation"][:150], "", "x"]
    together = encoder.embed(texts)
    for row in [*range(0, 150, 7), 150, 151]:
        assert np.array_equal(encoder.embed([texts[row]])[0], together[row])


def test_the_shipped_graph_is_what_its_script_makes():
    from misstep.embeddings.int8 import LAYER_GRAPH
    from training.layer_graph import layer_graph

    assert LAYER_GRAPH.read_bytes() == layer_graph()


def test_each_device_takes_whole_shards(example):
    backend, seen = torch_backend("english", ["cpu", "cpu"]), []
    shards = [example["explanation"][at : at + 5].to_list() for at in range(0, 20, 5)]
    expected = [backend(shard) for shard in shards]
    for number, copy in enumerate(backend.copies):
        copy.transformers_model.encoder.layer[0].register_forward_pre_hook(
            lambda _, arguments, number=number: seen.append((number, len(arguments[0])))
        )
    assert np.allclose(DIRECT.map(backend, shards), expected, atol=1e-5)
    assert sorted(set(seen)) == [(0, 5), (1, 5)]


def test_a_taxonomy_labels_alike_on_the_other_back_end(example, example_result, monkeypatch):
    import torch

    monkeypatch.setenv("MISSTEP_DEVICE", "cuda:0" if torch.cuda.is_available() else "cpu:0")
    labels = misstep.label(example, example_result).labels
    assert "float" in example_result.classifier.encoder.device
    assert labels["category"].eq_missing(example_result.labels["category"]).mean() >= 0.97


def test_the_batch_shrinks_until_it_fits_in_memory(example):
    import torch

    backend, texts = torch_backend("english", ["cpu"]), example["explanation"][:20].to_list()
    expected = backend(texts)

    def small_card(module, arguments):
        if len(arguments[0]) > 8:
            raise torch.OutOfMemoryError("CUDA out of memory.")

    backend.copies[0].transformers_model.encoder.layer[0].register_forward_pre_hook(small_card)
    assert np.allclose(backend(texts), expected, atol=1e-4)
    assert backend.batch_rows == 8


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_each_row_is_its_own_first_neighbour_despite_ties(platform, monkeypatch):
    pytest.importorskip("faiss")  # macOS has none
    import sklearn.neighbors  # noqa: F401 (both look at the platform when first imported)

    vectors = unit(np.random.default_rng(0).normal(size=(10, 6)).astype(np.float32)).repeat(7, 0)
    monkeypatch.setattr("sys.platform", platform)
    found, distances = neighbours(vectors)
    assert found[:, 0].tolist() == list(range(70))
    assert all(len(set(row)) == 11 for row in found)
    assert np.allclose(distances, 1 - np.einsum("ij,ikj->ik", vectors, vectors[found]), atol=1e-5)


def test_keywords_load_no_torch_mute_no_warning_and_leave_bertopic_whole():
    code = """
import sys, warnings, numpy, polars
from misstep.taxonomy.naming.keywords import topic_words
rows = polars.DataFrame({'evidence': ['bad sum'] * 2 + ['made up'] * 2, 'step': ''})
print(*topic_words(rows, numpy.array([0, 0, 1, 1]))[0][0], 'torch' in sys.modules)
warnings.warn('heard')
from bertopic.backend import OpenAIBackend
from bertopic.representation import TextGeneration
print(OpenAIBackend.__name__, TextGeneration.__name__)
"""
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert ran.stdout == "bad sum False\nOpenAIBackend TextGeneration\n"
    assert "UserWarning: heard" in ran.stderr


def test_no_example_or_benchmark_row_is_training_text():
    training = pl.read_ndjson(sorted(ROOT.glob("training/critiques/*.jsonl")))
    assert training["text"].n_unique() >= 1_200
    assert training["written_by"].unique().to_list() == ["model"]
    for path in (*ROOT.glob("examples/*.jsonl"), *ROOT.glob("benchmarks/quality/*/*.jsonl")):
        texts = pl.read_ndjson(path).get_column("explanation", default=[])
        assert not set(texts) & set(training["text"])


def test_an_encoders_weights_do_not_depend_on_the_threads():
    adapter, deltas = choose_encoder("english").adapter, []
    for threads in (1, 3):
        with threadpool_limits(threads):
            deltas.append(unpack_adapter(adapter).deltas)
    assert all((deltas[0][name] == delta).all() for name, delta in deltas[1].items())
