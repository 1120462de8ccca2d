"""Whether rows fit their category's name, in the eyes of a reader who knows nothing else."""

import json
from pathlib import Path
from statistics import fmean
from typing import Annotated

import polars as pl
import typer

import misstep
from benchmarks.quality import corpora as given
from benchmarks.quality.systems import discover
from benchmarks.quality.tables import Line, Share, show
from misstep.store.folder import TAXONOMY

SHOWN = 10
INSTRUCTION = """\
Each category below has a name, a definition and some numbered rows. A row is someone's
explanation of what was wrong with a text or an answer. Judge each row by itself. It fits if the
name and the definition both describe a fault that the row states. It does not fit if they describe
another fault, the opposite one or only the row's subject, or are too vague to say what to fix.

Answer with one JSON object, saved as {answers} beside this sheet. Give every category's
number, with the numbers of its rows that fit, such as {{"1": [1, 2, 4, 9], "2": []}}.
"""

app = typer.Typer(no_args_is_help=True, help=__doc__)


@app.command()
def sheet(
    out: Annotated[Path, typer.Argument(help="A folder for the sheets.")],
    sources: Annotated[
        list[Path], typer.Argument(exists=True, help="A folder of corpora, or of one taxonomy.")
    ],
    rows: given.Rows = given.ROWS,
    seed: Annotated[int, typer.Option(help="Of discovery, and of the rows shown.")] = 0,
    only: given.Only = None,
    test_only: given.TestOnly = False,
) -> None:
    """Write NAME.txt for the reader, and NAME.key for `score`."""
    for source in sources:
        if (source / TAXONOMY).is_file():
            write_sheet(out, source.resolve().name, misstep.load(source), seed)
            continue
        for name in given.chosen(only, given.DEVELOPMENT + given.TEST_ONLY * test_only):
            write_sheet(out, name, discover(given.read(source, name, rows), seed), seed)


def write_sheet(out: Path, name: str, found: misstep.Result, seed: int) -> None:
    if (answers := out / f"{name}.json").exists():
        raise typer.BadParameter(f"{answers} answers an earlier sheet. Choose another folder.")
    rows = found.rows.fields.select("explanation", found.rows.labels["category"])
    rows = rows.sample(fraction=1, shuffle=True, seed=seed)
    lines, key = [INSTRUCTION.format(answers=answers.name)], {}
    for number, category in enumerate((c for c in found.taxonomy.categories if c.count), 1):
        texts = rows.filter(pl.col("category") == category.id)["explanation"].head(SHOWN)
        lines += [f"CATEGORY {number}: {category.name}", f"Definition: {category.definition}"]
        lines += [f"{at}. {' '.join(text.split())}" for at, text in enumerate(texts, 1)] + [""]
        key[number] = {"name": category.name, "rows": category.count, "shown": len(texts)}
    out.mkdir(parents=True, exist_ok=True)
    (out / f"{name}.txt").write_text("\n".join(lines), "utf-8")
    (out / f"{name}.key").write_text(json.dumps(key), "utf-8")
    print(out / f"{name}.txt", flush=True)


@app.command()
def score(
    out: Annotated[Path, typer.Argument(exists=True, help="The sheets, and NAME.json for each.")],
) -> None:
    """The share of rows that fit their category's name, from the reader's answers."""
    if not (keys := sorted(out.glob("*.key"))):
        raise typer.BadParameter(f"{out} holds no sheets.")
    lines = [scored(key) for key in keys]
    for title, test_only in (("Rows that fit their name", False), ("The same, test only", True)):
        own = (line for line in lines if (line["Corpus"] in given.TEST_ONLY) == test_only)
        show(title, own, mean=True)


def scored(key_file: Path) -> Line:
    if not (path := key_file.with_suffix(".json")).is_file():
        raise typer.BadParameter(f"The reader's answers, {path}, are missing.")
    key, answers = (json.loads(file.read_bytes()) for file in (key_file, path))
    if answers.keys() != key.keys():
        raise typer.BadParameter(f"{path} must answer for categories 1 to {len(key)}.")
    shares, names = [], []
    for number, category in key.items():
        fitting, shown = set(answers[number]), category["shown"]
        if not fitting <= set(range(1, shown + 1)):
            raise typer.BadParameter(f"{path}: category {number} has rows 1 to {shown} only.")
        shares.append(len(fitting) / shown)
        names.append(f"{category['name']} ({len(fitting)}/{shown})")
    return {
        "Corpus": key_file.stem,
        "Weighted by size": Share(fmean(shares, [category["rows"] for category in key.values()])),
        "Unweighted": Share(fmean(shares)),
        "Categories, largest first": "; ".join(
            name for _, name in sorted(zip([-c["rows"] for c in key.values()], names, strict=True))
        ),
    }
