"""What reading costs in each format, and what a refusal costs past each limit. Linux only.

    python benchmarks/limits.py [--only reading|refusals]

Each figure is from a fresh process under a cap on memory and time: the CPU time of `read_corpus`,
and how far it raises the peak memory above that of the imports.
"""

import argparse
import gzip
import json
import multiprocessing
import resource
import sys
import time
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from xlsxwriter import Workbook

from misstep import MisstepError
from misstep.corpus import read_corpus
from misstep.corpus.limits import MAX_CELLS, MAX_COLUMNS, MAX_FILE_BYTES, MAX_ROWS, MAX_TEXT_CHARS

Writer = Callable[[Path], object]

EXAMPLE = Path(__file__).parent.parent / "examples" / "critiques.jsonl"
USUAL_ROWS = 30_000
SIZES = {"30,000 rows": (1, 1), "10 times the rows": (10, 1), "Texts 10 times as long": (1, 10)}
CAP_BYTES, CAP_SECONDS = 3 * 1024**3, 60
MEBIBYTE = 1024**2


def sample(more: int, longer: int) -> pl.DataFrame:
    """The example's rows again and again, numbered so that no two texts are the same."""
    number = pl.int_range(USUAL_ROWS * more, eager=True)
    rows = pl.read_ndjson(EXAMPLE)
    texts = {
        name: pl.concat_str(*[name] * longer, number, separator=" ")
        for name in ("explanation", "step")
    }
    return rows[number % len(rows)].select("dataset", id=number.cast(pl.String), **texts)


def write_gzip(rows: pl.DataFrame, path: Path) -> None:
    path.write_bytes(gzip.compress(rows.write_csv().encode(), compresslevel=1))


def write_workbook(rows: pl.DataFrame, path: Path) -> None:
    with Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        for y, cells in enumerate([rows.columns, *rows.iter_rows()]):
            for x, text in enumerate(cells):
                sheet.write_string(y, x, text)


def write_label_studio(rows: pl.DataFrame, path: Path) -> None:
    result = pl.struct(
        from_name=pl.lit("explanation"),
        type=pl.lit("textarea"),
        value=pl.struct(text=pl.concat_list("explanation")),
    )
    annotations = pl.concat_list(pl.struct(completed_by=1, result=pl.concat_list(result)))
    rows.select("id", data=pl.struct("step", "dataset"), annotations=annotations).write_json(path)


FORMATS: dict[str, tuple[str, Callable[[pl.DataFrame, Path], object]]] = {
    "CSV": (".csv", pl.DataFrame.write_csv),
    "CSV, gzip": (".csv.gz", write_gzip),
    "JSON": (".json", pl.DataFrame.write_json),
    "JSON Lines": (".jsonl", pl.DataFrame.write_ndjson),
    "Parquet": (".parquet", pl.DataFrame.write_parquet),
    "Workbook": (".xlsx", write_workbook),
    "Label Studio": (".json", write_label_studio),
}


def repeating(head: str, piece: str, times: int, tail: str = "") -> Writer:
    return lambda path: path.write_text(head + piece * times + tail, "utf-8")


def sparse(path: Path) -> None:
    with path.open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)


def packed_text(path: Path) -> None:
    path.write_bytes(gzip.compress(b"a" * MEBIBYTE) * (MAX_FILE_BYTES // MEBIBYTE + 1))


def packed_sheet(path: Path) -> None:
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/worksheets/sheet1.xml", "w", force_zip64=True) as part,
    ):
        for _ in range(MAX_FILE_BYTES // MEBIBYTE + 1):
            part.write(b" " * MEBIBYTE)


def parquet_of(text: str, rows: int) -> Writer:
    return lambda path: pl.select(explanation=pl.repeat(text, rows)).write_parquet(path)


def far_corner(path: Path) -> None:
    with Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["explanation", "Bad sum"])
        sheet.write("XFD1000000", "x")


def past_limits() -> Iterator[tuple[str, str, str, Writer]]:
    """Each limit, the words of its refusal, the file's ending, and what writes the file."""
    row = '{"explanation":"Bad"}'
    names = ["explanation", *(f"c{n}" for n in range(MAX_COLUMNS))]
    header, tall = ",".join(names[:-1]) + "\n", MAX_CELLS // MAX_COLUMNS + 1
    widest, too_wide = (json.dumps(dict.fromkeys(some, "a")) for some in (names[:-1], names))
    yield "Size on disk", "GiB", ".csv", sparse
    yield "Size unpacked", "GiB", ".csv.gz", packed_text
    yield "Size unpacked", "GiB", ".xlsx", packed_sheet
    yield "Size unpacked", "GiB", ".parquet", parquet_of("Bad " * 250, MAX_FILE_BYTES // 500)
    yield "Rows", "rows", ".csv", repeating("explanation\n", "Bad\n", MAX_ROWS + 1)
    yield "Rows", "rows", ".jsonl", repeating("", row + "\n", MAX_ROWS + 1)
    yield "Rows", "rows", ".json", repeating("[", row + ",", MAX_ROWS, row + "]")
    yield "Rows", "rows", ".parquet", parquet_of("Bad", MAX_ROWS + 1)
    yield "Columns", "columns", ".csv", repeating(",".join(names), "\nBad", 1)
    yield "Columns", "columns", ".jsonl", repeating("", too_wide + "\n", 2)
    yield "Cells", "cells", ".csv", repeating(header, "Bad" + "," * (MAX_COLUMNS - 1) + "\n", tall)
    yield "Cells", "cells", ".jsonl", repeating(widest + "\n", row + "\n", tall)
    yield "Cells", "cells", ".xlsx", far_corner
    yield "Text length", "characters", ".csv", repeating("explanation\n", "a", 100 * MAX_TEXT_CHARS)
    yield "Nesting", "nested", ".json", repeating("", "[", 1_000_000)


def read_capped(path: Path) -> tuple[float, float, str]:
    """CPU seconds, megabytes, and the number of rows or else the refusal."""
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CAP_SECONDS, CAP_SECONDS))
    start, before = time.process_time(), peak_megabytes()
    try:
        outcome = f"{len(read_corpus(path).fields)} read"
    except MisstepError as error:
        outcome = str(error).removeprefix(str(path))
    return time.process_time() - start, peak_megabytes() - before, outcome


def peak_megabytes() -> float:
    """`getrusage` would count the memory of the parent too."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def cost(path: Path, expected: str) -> str:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        try:
            seconds, megabytes, outcome = process.submit(read_capped, path).result()
        except (BrokenProcessPool, MemoryError):
            return "FAILED: stopped by the cap"
        finally:
            path.unlink()
    return f"{seconds:.2f} s, {megabytes:,.0f} MB" if expected in outcome else f"FAILED: {outcome}"


def reading(scratch: Path) -> Iterator[list[str]]:
    yield ["Format", *SIZES]
    samples = [sample(*factors) for factors in SIZES.values()]
    for name, (suffix, write) in FORMATS.items():
        cells = []
        for rows in samples:
            write(rows, path := scratch / f"input{suffix}")
            cells.append(cost(path, f"{len(rows)} read"))
        yield [name, *cells]


def refusals(scratch: Path) -> Iterator[list[str]]:
    yield ["Past the limit on", "File", "On disk", "Refused in"]
    for limit, words, suffix, write in past_limits():
        write(path := scratch / f"input{suffix}")
        yield [limit, f"`{suffix}`", f"{path.stat().st_size / 1e6:,.1f} MB", cost(path, words)]


def main() -> None:
    tables = {"reading": reading, "refusals": refusals}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--only", choices=tables, help="print one of the two tables")
    only, failed = parser.parse_args().only, False
    with TemporaryDirectory() as scratch:
        for name in [only] if only else tables:
            for number, cells in enumerate(tables[name](Path(scratch))):
                print("|", " | ".join(cells), "|", flush=True)
                if not number:
                    print("|" + " --- |" * len(cells))
                failed |= any(cell.startswith("FAILED") for cell in cells)
            print()
    sys.exit(failed)


if __name__ == "__main__":
    main()
