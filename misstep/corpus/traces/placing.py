"""Which trace each row of a corpus is a step of, and where in it."""

import polars as pl

from misstep.corpus.positions import order_in
from misstep.corpus.tables import as_text
from misstep.corpus.traces.cells import matching
from misstep.corpus.traces.fields import SAMPLE
from misstep.schema.rows import FIELDS


def place_in_traces(
    fields: pl.DataFrame, owners: pl.Series | None, table: pl.DataFrame
) -> pl.DataFrame:
    trace, number = pl.col("trace"), pl.col("step_number")
    if owners is not None:
        # Traces with a repeated or missing id are numbered in order, to keep them apart.
        name = pl.coalesce(trace, "id", pl.lit(""))
        repeat = pl.col("owner").rank("dense").over("name", "model", "dataset")
        fields = fields.with_columns(owner=owners).with_columns(name=name.first().over("owner"))
        trace = pl.format("{}#{}", "name", repeat)
        number = number.fill_null(pl.lit(order_in(owners)))
    elif samples := matching(tuple(table.columns), SAMPLE):
        trace = pl.format("{}#{}", trace, pl.lit(as_text(table[samples[0]]).fill_null("")))
    # Several models answer the same question under the same id.
    scoped = pl.concat_str(pl.col("dataset", "model").fill_null(""), trace, separator="/")
    fields = fields.with_columns(trace=scoped, step_number=number)
    # Keep `answer_correct` only if it is constant within every trace. Else it may judge the step.
    correct = pl.col("answer_correct")
    in_trace = pl.col("trace").is_not_null()
    fields = fields.with_columns(pl.when(in_trace).then(correct))
    agree = fields.select((correct.min() == correct.max()).over("trace")).to_series().all()
    return fields.with_columns(pl.when(agree).then(correct)).select(FIELDS.names())
