"""How near a row's embedding is to each of the catalogue's kinds.

A tuned encoder has learned a vector for each kind. Any other embeds the catalogue, which takes many
seconds, so the result is cached.
"""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from joblib import Memory
from platformdirs import user_cache_path

from misstep.embeddings.encoder import Encoder
from misstep.schema.arrays import Floats, Words, group_means, softmax, unit
from misstep.taxonomy.naming.catalogue import catalogue

SHRINKAGE = 1  # times the mean variance, which is added to each before whitening
FAMILY_SHARPNESS = 25
# A fault that the catalogue lacks is this much nearer to a learned vector than to a whitened one.
LEARNED_EXCESS = 0.07


def kind_cosines(embeddings: Floats, encoder: Encoder) -> Floats:
    """A row for each embedding, and a column for each kind."""
    if (learned := encoder.kinds).keys() >= catalogue().keys():
        vectors = np.stack([learned[id_] for id_ in catalogue()])
        return np.asarray(embeddings @ vectors.T - LEARNED_EXCESS, np.float32)
    space = _kind_space(encoder)
    whitened = unit((embeddings - space["mean"]) @ space["whitening"])
    return np.asarray(whitened @ space["kinds"].T, np.float32)


def nearest_families(embeddings: Floats, encoder: Encoder) -> Words:
    is_grounding = np.array([kind.family == "grounding" for kind in catalogue().values()])
    chances = softmax(FAMILY_SHARPNESS * kind_cosines(embeddings, encoder)) @ is_grounding
    return np.where(chances > 0.5, "grounding", "inference")


def _kind_space(encoder: Encoder) -> dict[str, Floats]:
    embed = _embed_kinds
    with suppress(OSError):  # with no folder to write in, it is done each time
        embed = Memory(user_cache_path("misstep"), verbose=0).cache(embed, ignore=["encoder"])
    # The embedding of a text tells encoders apart, even two that were saved under one name.
    key = encoder.embed(["The answer is wrong."]).round(3)
    return embed(encoder, [kind.texts for kind in catalogue().values()], key)


def _embed_kinds(
    encoder: Encoder, texts: Sequence[Sequence[str]], key: Floats
) -> dict[str, Floats]:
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
