"""The report's opening sentences."""

from typing import Any, get_args

import polars as pl

from misstep.reports import counts
from misstep.reports.study import Study, is_carried_forward
from misstep.reports.timeline import Arrival
from misstep.reports.traces import step_name
from misstep.reports.words import (
    ANY_MISTAKE,
    FAMILY_MEANINGS,
    NOT_GIVEN,
    OTHER,
    counted,
    percent,
    quoted,
)
from misstep.schema.taxonomy import FAMILY_NAMES, Severity

HEADLINES = 3
MOST_DIFFERENCES = 2
ANSWER_SENTENCES = {
    "faulty_among_right_answers": "{} of right answers rest on a trace with a faulty step",
    "faulty_among_wrong_answers": "{} of wrong answers come from a trace with a faulty step",
    "right_answers_among_faulty": "{} of traces with a faulty step still reach the right answer",
}


def headlines(categories: pl.DataFrame) -> pl.DataFrame:
    """The largest root causes."""
    return categories.filter(~pl.col("carried_forward"), pl.col("count") > 0).head(HEADLINES)


def priorities(study: Study, categories: pl.DataFrame) -> list[dict[str, Any]]:
    """The categories with a severity or a remedy: the most severe first, and then the largest."""
    ranks = [None, *get_args(Severity)]
    rated = [
        row | {"severity": category.severity, "remedy": category.remedy}
        for row in categories.to_dicts()
        if row["count"]
        and ((category := study.categories[row["category"]]).severity or category.remedy)
    ]
    return sorted(rated, key=lambda row: (-ranks.index(row["severity"]), -row["count"]))


def findings(study: Study, tables: dict[str, pl.DataFrame], arrivals: list[Arrival]) -> list[str]:
    failures = _failure_rate(study)
    if "disputed" in tables:
        failures.append(disputed_sentence(len(tables["disputed"])))
    if "grader_errors" in tables:
        failures.append(_grader_errors(tables["grader_errors"]))
    if study.assigned.is_empty():
        return ["No row has a category. The table of rows without one says why.", *failures]
    categories, errors = tables["categories"], len(study.assigned)
    carried = float(categories.filter("carried_forward")["share"].sum())
    found = _fix_first(study, categories)
    if len(top := headlines(categories)):
        lead = (
            f"The most common {'root cause' if carried else 'mistake'} is "
            f"{quoted(top['name'][0])}: {percent(top['share'][0])} of "
            f"{counted(errors, 'labelled error')}."
        )
        if len(top) == HEADLINES and top["count"].sum() < errors:
            lead += f" The top three make up {percent(float(top['share'].sum()))}."
        found.append(lead)
    if carried:
        found.append(
            f"{percent(carried)} of the errors only carry an earlier step's mistake forward, "
            "so they are listed last."
        )
    if study.families_fit:
        found.append(_families(categories, errors))
    if seconds := int(categories["as_second"].sum()):
        found.append(
            f"{counted(seconds, 'row also states', 'rows also state')} a second fault. "
            "Shares count each row once, under its first category."
        )
    if "comparisons" in tables:
        found += _differences(study, tables["comparisons"])
    if "answers" in tables:
        found.append(_answers(tables["answers"])[0])
    if arrivals:
        changes = _new_categories(study, tables["batches"], arrivals[-1])
        changes += arrivals[-1].drift.sentences(study.names)[:MOST_DIFFERENCES]
        found.append("In the latest batch: " + (" ".join(changes) or "no shift beyond chance."))
    if misfits := int(study.rows["unassigned_reason"].eq("fits_nothing").sum()):
        found.append(
            f"No category fits {counted(misfits, 'further explanation')}, "
            f"{percent(misfits / (errors + misfits))} of those that describe a mistake."
        )
    return found + _spot_check(study) + failures


def _fix_first(study: Study, categories: pl.DataFrame) -> list[str]:
    return [
        f"Fix {quoted(row['name'])} first: it is the largest category of the highest severity "
        f"given ({row['severity']}), with {percent(row['share'])} of the errors."
        for row in priorities(study, categories)[:1]
        if row["severity"]
    ]


def _spot_check(study: Study) -> list[str]:
    if not (found := study.taxonomy.precision):
        return []
    return [
        f"By a spot check of {counted(found.checked, 'random row')}, {percent(found.estimate)} of "
        f"the labels in version {found.version} were right (95% interval {percent(found.low)} to "
        f"{percent(found.high)})."
    ]


def _new_categories(study: Study, batches: pl.DataFrame, arrival: Arrival) -> list[str]:
    """The drift test is within dataset and model, so it misses one that a new dataset brings."""
    new = batches.filter(
        pl.col("category").is_in(arrival.new), pl.col("count") > 0, batch=arrival.batch.id
    ).sort("count", descending=True, maintain_order=True)
    return [
        f"{quoted(study.names[row['category']])} is a new category, with {percent(row['share'])} "
        f"of the batch's errors ({row['count']:,} of {row['of']:,})."
        for row in new.head(MOST_DIFFERENCES).to_dicts()
    ]


def _families(categories: pl.DataFrame, errors: int) -> str:
    sizes = {
        family: int(categories.filter(family=family)["count"].sum()) for family in FAMILY_NAMES
    }
    families = [
        f"{'All' if size == errors else percent(size / errors)} are {FAMILY_NAMES[family]} "
        f"errors ({FAMILY_MEANINGS[family]})"
        for family, size in sorted(sizes.items(), key=lambda item: -item[1])
        if size
    ]
    return "; ".join(families) + "."


def disputed_sentence(rows: int) -> str:
    return (
        f"{counted(rows, 'failing row has', 'failing rows have')} a reason that finds no fault. "
        "The grader's score or its reason is wrong there."
    )


def _failure_rate(study: Study) -> list[str]:
    """Only for an evaluation tool's log: other inputs may leave passing rows out."""
    rows = study.rows.filter("in_log", pl.col("faithful").is_not_null())
    if rows.is_empty():
        return []
    # Verdicts in the same stock words are not copies, so they cluster by case alone.
    rows = rows.select("trace", text="row", category=pl.when("faulty").then(pl.lit(ANY_MISTAKE)))
    found = counts.estimates(counts.moments(counts.tally(rows, []), category=[ANY_MISTAKE]))
    rate = pl.DataFrame(found).row(0, named=True)
    return [
        f"{rate['count']:,} of {counted(rate['of'], study.unit)} failed, on "
        f"{counted(rows['trace'].n_unique(), 'case')} in all: {percent(rate['share'])} "
        f"(95% interval {percent(rate['low'])} to {percent(rate['high'])})."
    ]


def _grader_errors(table: pl.DataFrame) -> str:
    worst = table.head(HEADLINES).filter(pl.col("count") > 0).to_dicts() if len(table) > 1 else []
    models = "; ".join(f"{row['model']}: {row['count']:,} of {row['of']:,}" for row in worst)
    return (
        f"The grader failed on {counted(int(table['count'].sum()), 'row')}"
        f"{f' ({models})' if models else ''}. No share or rate counts such rows."
    )


def trace_sentences(study: Study, tables: dict[str, pl.DataFrame]) -> list[str]:
    """Where errors fall, each model's rate, and what becomes of the answers."""
    found = []
    if "positions" in tables:
        found.append(_position(tables["positions"]))
        if "comparisons" in tables:
            found += _model_rates(study, tables["comparisons"])
    return found + _answers(tables.get("answers", pl.DataFrame()))


def _position(positions: pl.DataFrame) -> str:
    steps = positions.group_by("step_number").agg(pl.sum("count")).sort("step_number")
    errors = int(steps["count"].sum())
    middle = steps.filter(2 * pl.col("count").cum_sum() >= errors)["step_number"][0]
    peaks = steps.filter(pl.col("count") == pl.max("count"))
    peak, most = peaks.row(0)
    if "steps" in positions:
        checked = positions.filter(step_number=peak)["steps"][0]
        rate = f"There, {percent(most / checked)} of {counted(checked, 'step')} are faulty."
    else:
        rate = "That is no rate: fewer traces reach the later steps."
    return (
        f"At least half of the errors fall by step {step_name(middle)}. Step {step_name(peak)} "
        f"{'has' if len(peaks) == 1 else 'ties for'} the most, {most:,} of {errors:,}. {rate}"
    )


def _model_rates(study: Study, comparisons: pl.DataFrame) -> list[str]:
    rates = comparisons.filter(
        pl.col("dataset").is_null(),
        ~pl.col("value").is_in([NOT_GIVEN, OTHER]),
        by="model",
        measure="rate",
        category=ANY_MISTAKE,
    ).sort("estimate", descending=True, maintain_order=True)
    return [
        f"Model {row['value']} has a mistake in {percent(row['estimate'])} of its {study.unit}s "
        f"{_basis(row)}."
        for row in rates.to_dicts()
    ]


def _answers(answers: pl.DataFrame) -> list[str]:
    return [
        f"{ANSWER_SENTENCES[row['measure']].format(percent(row['share']))} {_basis(row)}."
        for row in answers.to_dicts()
    ]


def _basis(row: dict[str, Any]) -> str:
    return (
        f"({row['count']:,} of {row['of']:,}; 95% interval {percent(row['low'])} to "
        f"{percent(row['high'])})"
    )


def _differences(study: Study, comparisons: pl.DataFrame) -> list[str]:
    """The clearest difference of each compared column, a rate before a share."""
    roots = [id_ for id_, category in study.categories.items() if not is_carried_forward(category)]
    found = []
    for (name,), rows in comparisons.group_by("by", maintain_order=True):
        marked = rows.filter(
            pl.col("category").is_in([ANY_MISTAKE, *roots]),
            ~pl.col("value").is_in([NOT_GIVEN, OTHER]),
            mark="higher",
        ).sort(
            pl.col("dataset").is_not_null(),
            pl.col("measure") != "rate",
            pl.col("category") != ANY_MISTAKE,
            "p_adjusted",
            maintain_order=True,
        )
        if name == "grader":  # each looks for its own kinds of mistake
            marked = marked.filter(category=ANY_MISTAKE)
        if len(marked):
            found.append(_difference(study, marked.row(0, named=True)))
        elif name == "model" and rows["p_adjusted"].count() and not rows["mark"].count():
            found.append("No difference between the models is beyond chance.")
    return found[:MOST_DIFFERENCES]


def _difference(study: Study, row: dict[str, Any]) -> str:
    """Only a rate can say "more often"."""
    kind = "A mistake" if row["category"] == ANY_MISTAKE else quoted(study.names[row["category"]])
    claim, unit = (
        ("occurs more often", f"{study.unit}s")
        if row["measure"] == "rate"
        else ("is a larger share of the errors", "errors")
    )
    where = f" on {row['dataset']}" if row["dataset"] else ""
    same = " on the same dataset" if row["within_datasets"] else ""
    return (
        f"{kind} {claim} for {row['by']} {row['value']}{where}: {percent(row['estimate'])} of its "
        f"{unit}, {row['difference'] * 100:.1f} points above the others{same}."
    )
