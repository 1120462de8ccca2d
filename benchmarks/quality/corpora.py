"""Which corpora there are, and the options that choose their rows."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import polars as pl
import typer

DEVELOPMENT = (
    "tofueval", "defacto", "haluquestqa", "stepverify", "prmbench", "parc", "quintd", "ragtruth",
    "ttcw",
)  # fmt: skip
# No setting is chosen on these.
TEST_ONLY = ("booookscore", "propaganda", "sportsett_accuracy", "agentrx")
ELEVEN = (*DEVELOPMENT, "booookscore", "propaganda")
OWN = Path(__file__).with_name("critiques")
COLUMNS = ("explanation", "step", "model", "dataset", "gold_category", "gold_family")
ROWS, SEEDS = 1_200, 2

Folder = Annotated[Path, typer.Argument(exists=True, file_okay=False, help="Of .jsonl files.")]
Rows = Annotated[int, typer.Option(min=100, help="A random sample of each corpus.")]
Seeds = Annotated[int, typer.Option(min=1, help="How many runs each figure is the mean of.")]
Only = Annotated[list[str] | None, typer.Option(help="Names of corpora, joined by commas.")]
TestOnly = Annotated[bool, typer.Option("--test-only", help="Add the test-only corpora.")]


def chosen(only: list[str] | None, offered: Sequence[str]) -> list[str]:
    asked = {name for names in only or offered for name in names.split(",")}
    if others := asked - set(offered):
        raise typer.BadParameter(
            f"{', '.join(sorted(others))} cannot be used here. Choose from {', '.join(offered)}.",
            param_hint="--only",
        )
    return [name for name in offered if name in asked]


def read(folder: Path, name: str, rows: int | None = None) -> pl.DataFrame:
    """In random order, so that any head is a fair sample."""
    if not (path := folder / f"{name}.jsonl").is_file():
        raise typer.BadParameter(f"There is no {path}. Name the corpora that you have in --only.")
    return sampled(pl.read_ndjson(path, schema=dict.fromkeys(COLUMNS, pl.String)), rows)


def sampled(corpus: pl.DataFrame, rows: int | None) -> pl.DataFrame:
    return corpus.sample(fraction=1, shuffle=True, seed=0)[:rows]


def hidden(corpus: pl.DataFrame) -> pl.DataFrame:
    return corpus.drop("^gold_.*$")
