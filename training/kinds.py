"""Learn the catalogue's kinds from their texts. Run it after changing those, or an adapter."""

from pathlib import Path

import numpy as np
import polars as pl
from safetensors.numpy import save_file

from misstep.embeddings.encoder import BASE_MODELS, choose_encoder
from misstep.taxonomy.naming.catalogue import catalogue
from misstep.taxonomy.naming.kind_embeddings import SHIPPED, embed_kinds, shipped_file
from misstep.taxonomy.naming.kind_words import TERMS, fit_terms

HERE = Path(__file__).parent
CRITIQUES = 30  # of each common kind


def described() -> list[list[str]]:
    """Each kind's texts and phrases in the catalogue, and its further cues."""
    cues = _by_kind("cues")
    return [[*kind.texts, *kind.words, *cues.get(id_, [])] for id_, kind in catalogue().items()]


def main() -> None:
    texts, critiques = described(), _by_kind("critiques")
    fit_terms(texts).write_parquet(TERMS, compression_level=19)
    # Whole critiques help the encoder. Their subjects' words would mislead the terms.
    for own, id_ in zip(texts, catalogue(), strict=True):
        own += critiques.get(id_, [])[:CRITIQUES]
    encoders = {shipped_file(encoder): encoder for encoder in map(choose_encoder, BASE_MODELS)}
    SHIPPED.mkdir(exist_ok=True)
    for outdated in set(SHIPPED.iterdir()) - encoders.keys():
        outdated.unlink()
    for file, encoder in encoders.items():
        arrays = embed_kinds(encoder, texts).items()
        save_file({name: np.ascontiguousarray(array, np.float16) for name, array in arrays}, file)
        print(file)


def _by_kind(folder: str) -> dict[str, list[str]]:
    rows = pl.read_ndjson(sorted(HERE.glob(f"{folder}/*.jsonl")))
    return dict(rows.sample(fraction=1, shuffle=True, seed=0).group_by("kind").agg("text").rows())


if __name__ == "__main__":
    main()
