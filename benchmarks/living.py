"""How a taxonomy takes new batches: what it finds, what it invents, and what a batch costs.

    python benchmarks/living.py kinds CORPORA      a withheld kind arrives
    python benchmarks/living.py same CORPORA       batches like the earlier ones arrive
    python benchmarks/living.py subjects CORPORA   a withheld dataset arrives
    python benchmarks/living.py cost CORPORA       1,000 rows join 10,000 and 300,000

CORPORA is a folder of JSON Lines files with `explanation`, and perhaps `step`, `model`, `dataset`
and `gold_category`. misstep never sees the gold column.
"""

import argparse
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

import misstep
from misstep.curation.changes import save
from misstep.runner import Runner

Corpora = dict[str, pl.DataFrame]
Line = dict[str, object]

GIVEN = ("explanation", "step", "model", "dataset")
WITHHELD, BESIDE = 40, 160
BATCH, BATCHES = 100, 10
SUBJECTS, SUBJECT_ROWS = 3, 200


def read(path: Path, seed: int) -> pl.DataFrame:
    """Distinct explanations in random order, so that no batch repeats a row of another."""
    rows = pl.read_ndjson(path, infer_schema_length=None)
    columns = (
        rows.get_column(n, default=pl.Series(n, [None] * len(rows)))
        for n in (*GIVEN, "gold_category")
    )
    rows = (
        pl.DataFrame(columns)
        .cast(pl.String)
        .unique("explanation", keep="first", maintain_order=True)
    )
    return rows.sample(fraction=1, shuffle=True, seed=seed)


def founded(rows: pl.DataFrame, scratch: Path) -> Path:
    misstep.discover(rows.select(GIVEN), scratch / "taxonomy", overwrite=True)
    return scratch / "taxonomy"


def kinds(corpora: Corpora, size: int, scratch: Path) -> Iterator[Line]:
    gold = pl.col("gold_category")
    for name, every in corpora.items():
        rows = every.filter(~gold.str.contains("+", literal=True))
        sizes = rows["gold_category"].value_counts().filter(pl.col("count") >= WITHHELD)
        for kind in sorted(sizes["gold_category"]):
            others, withheld = rows.filter(gold != kind), rows.filter(gold == kind).head(WITHHELD)
            beside = min(BESIDE, len(others) // 4)
            folder = founded(others.slice(beside, size), scratch)
            batch = pl.concat([others.head(beside), withheld]).select(GIVEN)
            new = [category.id for category in misstep.ingest(batch, folder).new_categories]
            landed = misstep.load(folder).labels["category"].is_in(new).fill_null(False)
            yield {
                "corpus": name,
                "kind": kind,
                "new categories": len(new),
                "withheld rows in them": landed.tail(WITHHELD).mean(),
                "other rows in them": landed.head(-WITHHELD).mean(),
            }


def same(corpora: Corpora, size: int, scratch: Path) -> Iterator[Line]:
    for name, rows in corpora.items():
        first = min(size, len(rows) // 2)
        folder = founded(rows.head(first), scratch)
        later = rows.slice(first, BATCH * BATCHES).select(GIVEN).iter_slices(BATCH)
        results = [misstep.ingest(batch, folder) for batch in later]
        yield {
            "corpus": name,
            "batches": len(results),
            "new categories": sum(len(result.new_categories) for result in results),
            "drift alarms": sum(bool(result.drift and result.drift.alarm) for result in results),
        }


def subjects(corpora: Corpora, size: int, scratch: Path) -> Iterator[Line]:
    for name, rows in corpora.items():
        sizes = rows["dataset"].drop_nulls().value_counts()
        usable = sizes.filter(pl.col("count").is_between(BATCH, len(rows) - BATCH))
        for subject in sorted(usable["dataset"])[:SUBJECTS]:
            folder = founded(rows.filter(pl.col("dataset") != subject).head(size), scratch)
            batch = rows.filter(dataset=subject).head(SUBJECT_ROWS).select(GIVEN)
            new = misstep.ingest(batch, folder).new_categories
            yield {"corpus": name, "dataset": subject, "new categories": [c.name for c in new]}


class ViewTimer(Runner):
    seconds = 0.0

    def run(self, stage: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        start = time.perf_counter()
        outcome = stage(*args, **kwargs)
        self.seconds += (time.perf_counter() - start) * (stage is save)
        return outcome


def cost(corpora: Corpora, size: int, scratch: Path) -> Iterator[Line]:
    """The median of three batches in a warm process. The long history repeats the short one."""
    rows = pl.concat(corpora.values()).select(GIVEN).sample(fraction=1, shuffle=True, seed=0)
    history, (warming, *batches) = (
        rows.head(10 * size),
        rows.slice(10 * size, 4 * size).iter_slices(size),
    )
    short = founded(history, scratch)
    # With approval, a new category relabels no history, which would be another measure.
    misstep.ingest(warming, short, approval=True)
    long = Path(shutil.copytree(short, scratch / "long"))
    misstep.ingest(history.join(pl.DataFrame({"copy": range(29)}), how="cross"), long)
    for folder in (short, long):
        before, spent = misstep.load(folder).taxonomy.rows, []
        for batch in batches:
            timer, start = ViewTimer(), time.perf_counter()
            misstep.ingest(batch, folder, runner=timer)
            spent.append((time.perf_counter() - start - timer.seconds, timer.seconds))
        own, views = map(median, zip(*spent, strict=True))
        yield {"rows before": before, "new rows": size, "batch (s)": own, "views (s)": views}


def main() -> None:
    measures = {measure.__name__: measure for measure in (kinds, same, subjects, cost)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("measure", choices=measures)
    parser.add_argument("corpora", type=Path, help="a folder of .jsonl files, or one file")
    parser.add_argument(
        "--rows", type=int, default=1_000, help="to found a taxonomy; for cost, in a batch"
    )
    parser.add_argument("--seed", type=int, default=0, help="of the shuffle")
    given = parser.parse_args()
    paths = sorted(given.corpora.glob("*.jsonl")) if given.corpora.is_dir() else [given.corpora]
    corpora = {path.stem: read(path, given.seed) for path in paths}
    with TemporaryDirectory() as scratch:
        for number, line in enumerate(measures[given.measure](corpora, given.rows, Path(scratch))):
            if not number:
                print("|", " | ".join(line), "|\n|" + " --- |" * len(line))
            cells = (
                f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in line.values()
            )
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
