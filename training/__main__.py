"""`python -m training` rebuilds the adapters that the package ships."""

from pathlib import Path
from typing import Annotated

import typer

from misstep.embeddings.adapter import pack_adapter
from misstep.embeddings.encoder import ADAPTERS, BASE_MODELS
from training.examples import read_examples
from training.tune import averaged, tune

RANK = 32


def main(
    bases: Annotated[list[str] | None, typer.Argument(help="english, multilingual")] = None,
    out: Path = ADAPTERS,
    without: Annotated[str | None, typer.Option(help="A kind to leave out, as a test.")] = None,
    runs: Annotated[int, typer.Option(help="How many to average.")] = 2,
) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for base in bases or BASE_MODELS:
        adapter = averaged([tune(base, read_examples(without), seed) for seed in range(runs)])
        (out / f"{base}.safetensors").write_bytes(pack_adapter(adapter, RANK))


typer.run(main)
