"""`python -m training` rebuilds the adapters that the package ships."""

from pathlib import Path
from typing import Annotated

import typer

from misstep.embeddings.adapter import pack_adapter
from misstep.embeddings.encoder import ADAPTERS, BASE_MODELS
from training.tune import averaged, tune

RANK = 64


def main(
    bases: Annotated[list[str] | None, typer.Argument(help="english, multilingual")] = None,
    out: Path = ADAPTERS,
    runs: Annotated[int, typer.Option(help="How many to average.")] = 2,
) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for base in bases or BASE_MODELS:
        adapter = averaged([tune(base, seed) for seed in range(runs)])
        (out / f"{base}.safetensors").write_bytes(pack_adapter(adapter, RANK))


typer.run(main)
