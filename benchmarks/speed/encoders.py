"""Our encoder beside a default `SentenceTransformer.encode`, on the best device that there is.

`python -m benchmarks.speed.encoders CORPORA [ROWS]`
"""

import os
from pathlib import Path
from timeit import timeit
from typing import Annotated

import typer
from sentence_transformers import SentenceTransformer

import misstep
from benchmarks.speed.inputs import of_size, real_rows
from misstep.embeddings.encoder import choose_encoder
from misstep.runner import DIRECT
from misstep.taxonomy.labelling.shards import embed_texts

COMPARED_ROWS = 2_000


def main(corpora: Path, rows: Annotated[int, typer.Argument()] = 25_000) -> None:
    table = of_size(real_rows(corpora), rows)
    texts, ours = table["explanation"], choose_encoder("english")
    theirs = SentenceTransformer(ours.model, revision=ours.revision)
    for warm_up in (theirs.encode, ours.embed):
        warm_up(texts.head(100).to_list())
    default = timeit(lambda: theirs.encode(texts.to_list()), number=1)
    own = timeit(lambda: embed_texts(texts, ours, DIRECT), number=1)
    print(f"Default, on {theirs.device}: {default:.1f} s for {rows:,} rows")
    print(f"misstep, on {ours.device}: {own:.1f} s ({default / own:.1f}x)")

    # With no GPU, the other back end runs on the CPU in full precision.
    devices = ["cpu", "cpu:0" if theirs.device.type == "cpu" else str(theirs.device)]
    few = table.head(COMPARED_ROWS)
    for maker, user in (devices, devices[::-1]):
        os.environ["MISSTEP_DEVICE"] = maker
        found = misstep.discover(few)
        os.environ["MISSTEP_DEVICE"] = user
        same = misstep.label(few, found).labels["category"].eq_missing(found.labels["category"])
        share = same.sum() / len(same)
        print(f"Made on {found.taxonomy.made.device}, used on {ours.device}: {share:.1%} the same")


typer.run(main)
