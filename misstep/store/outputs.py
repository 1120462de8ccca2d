"""A folder's outputs: the labels, the report and its statistics. All can be rebuilt."""

import shutil
from pathlib import Path

import polars as pl

from misstep.reports import Report
from misstep.reports.report import TABLE_NAMES
from misstep.schema.rows import Labelled
from misstep.schema.taxonomy import Taxonomy
from misstep.store.files import STORE, TRIAL, UNFINISHED, refusing_faults, replace_file
from misstep.store.folder import TAXONOMY, WAITING, commit
from misstep.store.latest import LABELS_FILE as LABELS_FILE
from misstep.store.latest import LATEST, NEXT, latest_outline

REPORT_FILE = "report.html"
STATISTICS = "statistics"
ADDED = (
    "family",
    "category",
    "categories",
    "pattern",
    "evidence",
    "confidence",
    "runner_up",
    "unassigned_reason",
    "batch",
    "taxonomy_version",
)


def labels_table(rows: Labelled) -> pl.DataFrame:
    """The input's columns, then ours. An input column whose name clashes is prefixed `input_`."""
    taken, renamed = {*rows.table.columns, *ADDED}, {}
    for name in (name for name in ADDED if name in rows.table.columns):
        free = name
        while free in taken:
            free = f"input_{free}"
        renamed[name] = free
    # Making a list for every row would take 250 bytes each, so each distinct pair gets one.
    pair = ("category", "second_category")
    lists = rows.labels.select(pair).unique()
    lists = lists.with_columns(categories=pl.concat_list(pair).list.drop_nulls())
    found = rows.labels.select(pair).join(
        lists, pair, "left", nulls_equal=True, maintain_order="left"
    )
    ours = rows.labels.with_columns(found["categories"]).select(ADDED)
    return rows.table.rename(renamed).hstack(ours)


def write_outputs(folder: Path, rows: Labelled, report: Report) -> None:
    page = report.html().encode()  # the slow part comes first, before any file is replaced
    replace_file(folder / LABELS_FILE, labels_table(rows))
    replace_file(folder / REPORT_FILE, page)
    for name, table in report.tables.items():
        replace_file(folder / STATISTICS / f"{name}.parquet", table)
    _drop_stale_tables(folder, report)


def publish(folder: Path, taxonomy: Taxonomy, rows: Labelled, report: Report) -> None:
    """Commit a state with its outputs. All is written before anything is replaced.

    The caller holds the folder's lock.
    """
    tables = [f"{STATISTICS}/{name}.parquet" for name in report.tables]
    with refusing_faults(folder):
        write_outputs(folder / NEXT, rows, report)
        commit(folder / NEXT, taxonomy)
        (folder / STATISTICS).mkdir(exist_ok=True)
        _drop_stale_tables(folder, report)
        for name in (*tables, REPORT_FILE, LABELS_FILE):
            (folder / NEXT / name).replace(folder / name)
        _replace_state(folder, taxonomy)
        shutil.rmtree(folder / NEXT)


def commit_without_outputs(folder: Path, taxonomy: Taxonomy) -> None:
    """`NEXT` stays, which tells the next writer to rebuild them. The caller holds the lock."""
    with refusing_faults(folder):
        commit(folder / NEXT, taxonomy)
        _replace_state(folder, taxonomy)


def _replace_state(folder: Path, taxonomy: Taxonomy) -> None:
    (folder / NEXT / TAXONOMY).replace(folder / TAXONOMY)
    _drop_working_files(folder, taxonomy)
    (folder / NEXT / LATEST).replace(folder / LATEST)


def _drop_working_files(folder: Path, taxonomy: Taxonomy) -> None:
    """Delete temporary files and the previous pool, which no version refers to."""
    paths = [folder / WAITING, *(folder / STORE).glob(f"{UNFINISHED}*"), *folder.glob(f"{TRIAL}*")]
    if (last := latest_outline(folder)) and last.pool and last.pool != taxonomy.pool:
        paths.append(folder / STORE / last.pool)
    for path in paths:
        path.unlink(missing_ok=True)


def _drop_stale_tables(folder: Path, report: Report) -> None:
    for name in set(TABLE_NAMES).difference(report.tables):
        (folder / STATISTICS / f"{name}.parquet").unlink(missing_ok=True)
