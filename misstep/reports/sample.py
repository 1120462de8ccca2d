"""The rows that the page carries: all of them, or as many as keep it small."""

import base64
import zlib

import polars as pl

from misstep.reports.study import Study
from misstep.schema.texts import gathered

MOST_ROWS = 50_000
FIRST_OF_EACH = 20  # rows of each category that go first, so that no sample loses a small one
LONGEST = {"explanation": 2_000, "evidence": 2_000, "step": 1_000, "id": 200}  # characters
MOST_TEXT_BYTES = 24_000_000
TRIAL_ROWS = 4_000
# Evidence that is the whole explanation is not carried twice.
OWN_EVIDENCE = (
    pl.when(pl.col("evidence") == pl.col("explanation"))
    .then(pl.lit(""))
    .otherwise("evidence")
    .alias("evidence")
)


def sampled_rows(study: Study) -> pl.DataFrame:
    """All but the faithful steps, ordered by content so that any head is a sample."""
    content = pl.struct("text", "id", "model", "dataset", "step_number").hash()
    keys = study.rows.select("row", pl.col("category").hash(), lot=content)
    keys = keys.filter(study.rows["faithful"].ne_missing(True)).sort("lot", maintain_order=True)
    # Identical rows get different random keys, so that they are sampled independently.
    copy = pl.int_range(pl.len()) - pl.col("lot").search_sorted(pl.col("lot"), "left")
    keys = keys.with_columns(lot=pl.struct("lot", copy=copy).hash())
    later = pl.int_range(pl.len()).over("category") >= FIRST_OF_EACH
    chosen = keys.sort("lot").sort(later, maintain_order=True).head(MOST_ROWS)
    rows = rows_numbered(study, chosen["row"])
    sizes = rows.with_columns(OWN_EVIDENCE).select(pl.col(*LONGEST).str.len_bytes())
    return rows.filter(sizes.sum_horizontal().cum_sum() <= MOST_TEXT_BYTES)


def rows_numbered(study: Study, numbers: pl.Series) -> pl.DataFrame:
    """Those rows, with long texts cut."""
    return gathered(study.rows, numbers - 1).with_columns(
        pl.when(pl.col(name).str.len_chars() > most)
        .then(pl.col(name).str.head(most) + "…")
        .otherwise(name)
        .alias(name)
        for name, most in LONGEST.items()
    )


def page_columns(study: Study, rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(OWN_EVIDENCE).select(
        *("row", *LONGEST, "step_number", "family", "category", "second_category", "pattern"),
        *("runner_up", "unassigned_reason", "batch", *study.groupings.values()),
        pl.col("confidence").round(2),
    )


def columns_json(columns: pl.DataFrame) -> bytes:
    """An object with one array for each column."""
    return columns.select(pl.all().implode()).write_ndjson().encode()


def packed_rows(study: Study, rows: pl.DataFrame, room: int) -> tuple[str, int]:
    """The rows' columns as packed JSON, and how many rows fitted in `room` bytes."""
    columns = page_columns(study, rows)
    if len(columns) > TRIAL_ROWS:  # a trial spares packing them all twice
        trial = packed(columns_json(columns.tail(TRIAL_ROWS)))
        columns = columns.head(int(0.98 * TRIAL_ROWS * room / len(trial)))
    while True:
        payload = packed(columns_json(columns))
        if len(payload) <= room:
            return payload, len(columns)
        columns = columns.head(int(0.97 * len(columns) * room / len(payload)))


def packed(content: bytes) -> str:
    """Deflated, in base64: small, and with nothing in it that could end a script element."""
    return base64.b64encode(zlib.compress(content, 1)).decode()
