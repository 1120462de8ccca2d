"""How near a row's embedding is to each of the catalogue's kinds.

Embedding the catalogue takes many seconds, so the package ships the result for its own encoders.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import numpy as np
from joblib import Memory
from platformdirs import user_cache_path
from safetensors.numpy import load_file

from misstep.embeddings.encoder import Encoder
from misstep.schema.arrays import Floats, Words, group_means, softmax, unit
from misstep.taxonomy.naming.catalogue import catalogue

SHIPPED = Path(__file__).with_name("embedded")  # written by `python -m training.kinds`
SHRINKAGE = 1  # times the mean variance, which is added to each before whitening
FAMILY_SHARPNESS = 25


def kind_cosines(embeddings: Floats, encoder: Encoder) -> Floats:
    """A row for each embedding, and a column for each kind."""
    space = _kind_space(encoder)
    whitened = unit((embeddings - space["mean"]) @ space["whitening"])
    return np.asarray(whitened @ space["kinds"].T, np.float32)


def nearest_families(embeddings: Floats, encoder: Encoder) -> Words:
    is_grounding = np.array([kind.family == "grounding" for kind in catalogue().values()])
    chances = softmax(FAMILY_SHARPNESS * kind_cosines(embeddings, encoder)) @ is_grounding
    return np.where(chances > 0.5, "grounding", "inference")


def shipped_file(encoder: Encoder) -> Path:
    """Named after the encoder and the catalogue's texts, so that an outdated one is never read."""
    described = json.dumps([encoder.model, encoder.revision, SHRINKAGE, _texts()]).encode()
    return SHIPPED / f"{sha256(described + (encoder.adapter or b'')).hexdigest()[:16]}.safetensors"


def embed_kinds(encoder: Encoder, texts: Sequence[Sequence[str]]) -> dict[str, Floats]:
    """Each kind's direction, from its `texts`, as in linear discriminant analysis.

    Whitening plays down the ways in which the texts of one kind differ, such as their subjects.
    """
    embeddings = encoder.embed([text for own in texts for text in own])
    mean = embeddings.mean(axis=0)
    owners = np.repeat(np.arange(len(texts)), [len(own) for own in texts])
    deviations = embeddings - group_means(embeddings, owners)[owners]
    variances, axes = np.linalg.eigh(np.cov(deviations.T))
    whitening = (axes / np.sqrt(variances + SHRINKAGE * variances.mean())).astype(np.float32)
    kinds = unit(group_means((embeddings - mean) @ whitening, owners))
    return {"mean": mean, "whitening": whitening, "kinds": kinds}


def _kind_space(encoder: Encoder) -> dict[str, Floats]:
    if (file := shipped_file(encoder)).is_file():
        return {name: array.astype(np.float32) for name, array in load_file(file).items()}
    embed = _embed_for_key
    with suppress(OSError):  # with no folder to write in, it is done each time
        embed = Memory(user_cache_path("misstep"), verbose=0).cache(embed, ignore=["encoder"])
    # The embedding of a text tells encoders apart, even two that were saved under one name.
    return embed(encoder, (encoder.embed(["The answer is wrong."]).round(3), _texts()))


def _embed_for_key(encoder: Encoder, key: object) -> dict[str, Floats]:
    return embed_kinds(encoder, _texts())


def _texts() -> list[list[str]]:
    return [kind.texts for kind in catalogue().values()]
