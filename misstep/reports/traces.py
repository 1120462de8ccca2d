"""Where errors fall in a trace, which comes first, and what becomes of the answer."""

import polars as pl

from misstep.reports import counts
from misstep.reports.study import Study
from misstep.reports.words import NO_CATEGORY

LAST_STEP = 15  # later steps are counted with this one


def step_name(step: int) -> str:
    return f"{step}+" if step == LAST_STEP else str(step)


def position_table(study: Study, judged: pl.DataFrame) -> pl.DataFrame:
    """Errors by step number. `steps` and `rate` are there only if every error has a denominator."""
    numbered, judged = study.rows.drop_nulls("step_number"), judged.drop_nulls("step_number")
    has_rates = len(judged) > 0 and judged["faulty"].sum() == numbered["faulty"].sum()
    rows = judged if has_rates else numbered
    rows = rows.select("category", "faulty", pl.col("step_number").clip(0, LAST_STEP))
    errors = (
        rows.filter("faulty")
        .group_by("step_number", pl.col("category").fill_null(NO_CATEGORY))
        .len("count")
    )
    if has_rates:
        errors = errors.join(rows.group_by("step_number").len("steps"), on="step_number")
        errors = errors.with_columns(rate=pl.col("count") / pl.col("steps"))
    return errors.sort("step_number", "category")


def first_error_table(study: Study) -> pl.DataFrame:
    """The category of each faulty trace's earliest error."""
    errors = study.rows.filter("faulty", "in_trace", pl.col("step_number").is_not_null())
    firsts = (
        errors.select("trace", "text", "step_number", pl.col("category").fill_null(NO_CATEGORY))
        .sort("step_number", "text")
        .unique("trace", keep="first")
    )
    table = _shares(firsts, [*study.categories, NO_CATEGORY]).filter(pl.col("count") > 0)
    return table.sort("count", descending=True, maintain_order=True)


def answer_table(study: Study, judged: pl.DataFrame) -> pl.DataFrame:
    """How final answers and faulty steps go together, counting each trace once."""

    def among(name: str, rows: pl.DataFrame, given: pl.Expr, outcome: str) -> pl.DataFrame:
        traces = (
            rows.filter("in_trace", pl.col("answer_correct").is_not_null())
            .group_by("trace")
            .agg(pl.col("faulty").any(), pl.col("answer_correct").all())
            .filter(given)
            .with_columns(text="trace", category=pl.when(outcome).then(pl.lit(name)))
        )
        return _shares(traces, [name]).rename({"category": "measure"})

    if not study.rows["answer_correct"].count():
        return pl.DataFrame()
    # Only the last measure can be told unless the flawless traces were kept too. A trace with a
    # step that the grader failed on is not known to be flawless.
    flawless = ~pl.col("faulty").any().over("trace")
    ungraded = study.rows.filter("grader_failed")["trace"].implode()
    judged = judged.filter(~(flawless & pl.col("trace").is_in(ungraded)))
    judged = judged.with_columns(flawless=flawless & pl.col("in_trace"))
    judged = judged.filter(pl.col("flawless").any().over("dataset", "model"))
    right = pl.col("answer_correct")
    measures = [
        among("faulty_among_right_answers", judged, right, "faulty"),
        among("faulty_among_wrong_answers", judged, ~right, "faulty"),
        among("right_answers_among_faulty", study.rows, pl.col("faulty"), "answer_correct"),
    ]
    return pl.concat(measures).filter(pl.col("of") > 0)


def _shares(rows: pl.DataFrame, ids: list[str]) -> pl.DataFrame:
    shares = counts.estimates(counts.moments(counts.tally(rows, []), category=ids))
    return pl.DataFrame({"category": ids, **shares})
