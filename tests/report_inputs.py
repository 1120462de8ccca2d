"""Labelled rows for the report's tests, with the truth about them known."""

import datetime

import numpy as np
import polars as pl

from misstep.reports import Report, ReportOptions, build_report
from misstep.schema.rows import FIELDS, LABELS, Labelled
from misstep.schema.taxonomy import (
    FAMILY_NAMES,
    Batch,
    Category,
    Family,
    Pattern,
    Provenance,
    Settings,
    Taxonomy,
)

STORED = "0" * 32 + ".parquet"


def labelled(categories: list[str | None], **columns: object) -> Labelled:
    """One row per category id. Columns that are neither fields nor labels are the user's own."""
    given = pl.DataFrame({"category": pl.Series(categories, dtype=pl.String), **columns})
    ids = sorted(set(categories) - {None})
    category, number = pl.col("category"), pl.int_range(pl.len())
    slot = category.replace_strict(ids, range(len(ids)), default=None, return_dtype=pl.Int64)
    noise = np.random.default_rng(0).random((3, len(given)))
    defaults = {
        "explanation": pl.format("Remark {} on what went wrong in this step of the trace.", number),
        "family": slot.mod(2).replace_strict(dict(enumerate(FAMILY_NAMES)), default=None),
        "pattern": pl.format("{}_{}", category, number % 2),
        "cluster": pl.format("{}_{}", category, number % 2),
        "confidence": pl.when(category.is_not_null()).then(pl.Series(noise[0])),
        "runner_up": pl.when(category.is_not_null()).then(category.shift()),
        "unassigned_reason": pl.when(category.is_null()).then(pl.lit("fits_nothing")),
        "x": slot % 7 * 2 + pl.Series(noise[1]),
        "y": slot // 7 * 2 + pl.Series(noise[2]),
        "batch": pl.lit("first"),
        "taxonomy_version": pl.lit(1),
    }
    rows = given.with_columns(**{k: v for k, v in defaults.items() if k not in given.columns})

    def conformed(schema: pl.Schema) -> pl.DataFrame:
        absent = (pl.lit(None).alias(name) for name in schema if name not in rows.columns)
        return rows.with_columns(absent).select(schema.names()).cast(schema)

    labels = conformed(LABELS).hstack(rows["batch", "taxonomy_version"])
    return Labelled(given, conformed(FIELDS), labels)


def taxonomy_of(rows: Labelled, **changes: dict[str, object]) -> Taxonomy:
    """The taxonomy that would have given these labels, with `changes` to some categories."""
    ids = sorted(set(rows.labels["category"]) - {None}) or ["unused"]
    categories = [
        Category(
            id=id_,
            name=id_.replace("_", " ").capitalize(),
            definition=f"The step shows {id_}.",
            annotator_question=f"Does the step show {id_}?",
            keywords=["some", "keywords"],
            examples=["A stored example."],
            sub_flags=[
                Pattern(id=f"{id_}_{n}", name=f"variant {n}", keywords=[], examples=[])
                for n in range(2)
            ],
            named_by="catalogue",
            catalogue_kind=id_,
            colour=slot,
            stability=0.8,
        ).model_copy(update=changes.get(id_))
        for slot, id_ in enumerate(ids)
    ]
    start, files = datetime.date(2026, 1, 1), dict.fromkeys(("table", "fields", "labels"), STORED)
    sizes = rows.labels.group_by("batch", maintain_order=True).len().rows()
    return Taxonomy(
        taxonomy_id="test",
        made=Provenance(
            settings=Settings(),
            misstep_version="0",
            encoder="none",
            device="cpu",
            umap_layout="none",
            rows_clustered=0,
        ),
        families=[
            Family(id=id_, name=name, categories=categories[side::2])
            for side, (id_, name) in enumerate(FAMILY_NAMES.items())
        ],
        batches=[
            Batch(id=id_, date=start + datetime.timedelta(weeks=week), rows=size, **files)
            for week, (id_, size) in enumerate(sizes)
        ],
    )


def report_of(rows: Labelled, **options: object) -> Report:
    return build_report(taxonomy_of(rows), rows, ReportOptions(**options))


def rich_rows(size: int = 1200, kinds: int = 6, **columns: object) -> Labelled:
    """Rows for every section: traces with faithful steps, two models, datasets and batches."""
    rng = np.random.default_rng(1)
    trace = np.arange(size) // 4
    weights = 1 / np.arange(1, kinds + 2)
    drawn = rng.choice(kinds + 1, size, p=weights / weights.sum())
    faithful = rng.random(size) < np.where(trace % 2, 0.3, 0.7)
    reasons = [
        "faithful" if fine else "fits_nothing" if kind == kinds else None
        for fine, kind in zip(faithful, drawn, strict=True)
    ]
    usual = {
        "unassigned_reason": reasons,
        "faithful": faithful,
        "step": [f"Step text {number}" for number in range(size)],
        "trace": trace.astype(str),
        "step_number": np.arange(size) % 4 + 1,
        "answer_correct": trace % 3 == 0,
        "model": np.where(trace % 2, "small", "large"),
        "dataset": np.where(trace % 5 < 2, "maths", "law"),
        "batch": (trace * 12 // size).astype(str),
        "length": rng.integers(10, 500, size),
    }
    ids = [None if why else f"kind_{kind}" for why, kind in zip(reasons, drawn, strict=True)]
    return labelled(ids, **usual | columns)
