"""Where errors fall in a trace, which comes first, and what becomes of the answer."""

import polars as pl

from misstep.reports import counts
from misstep.reports.rates import judged_steps
from misstep.reports.study import Study
from misstep.reports.words import NO_CATEGORY

LAST_STEP = 15  # later steps are counted with this one


def step_name(step: int) -> str:
    return f"{step}+" if step == LAST_STEP else str(step)


def position_table(study: Study) -> pl.DataFrame:
    """Errors by step number. `steps` and `rate` are there only if faithful steps are known."""
    judged = judged_steps(study).drop_nulls("step_number")
    rows = judged if len(judged) else study.rows.drop_nulls("step_number")
    rows = rows.select("category", "faulty", pl.col("step_number").clip(1, LAST_STEP))
    errors = (
        rows.filter("faulty")
        .group_by("step_number", pl.col("category").fill_null(NO_CATEGORY))
        .len("count")
    )
    if len(judged):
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


def answer_table(study: Study) -> pl.DataFrame:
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
    # Without the faithful steps, flawless traces are missing, and only the last can be told.
    judged, right = judged_steps(study), pl.col("answer_correct")
    measures = [
        among("faulty_among_right_answers", judged, right, "faulty"),
        among("faulty_among_wrong_answers", judged, ~right, "faulty"),
        among("right_answers_among_faulty", study.rows, pl.col("faulty"), "answer_correct"),
    ]
    return pl.concat(measures).filter(pl.col("of") > 0)


def _shares(rows: pl.DataFrame, ids: list[str]) -> pl.DataFrame:
    shares = counts.estimates(counts.moments(counts.tally(rows, []), category=ids))
    return pl.DataFrame({"category": ids, **shares})
