"""Each category's cases in the two runs, and whether they differ by more than chance."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any, get_args

import numpy as np
import polars as pl

from misstep.reports import counts
from misstep.reports.compare.model import Changes, Example, Outcome, Quote, Run, Shift
from misstep.reports.words import ANY_MISTAKE, NO_CATEGORY, counted, shortened
from misstep.schema.taxonomy import Taxonomy
from misstep.stats.matching import ATTEMPT, RUNS, Matched
from misstep.stats.significance import Change, paired_change, share_changes, unpaired_change

EXAMPLES = 3  # of each outcome in each category
MOST_CHARACTERS = 3_000  # of a quoted text
TOO_FEW = (
    "There are too few explained failures to find categories in, so only their number is "
    "compared. --taxonomy labels any that are explained."
)
KIND = pl.when("failed").then(pl.col("category").fill_null(NO_CATEGORY))


def case_table(matched: Matched) -> pl.DataFrame:
    """For each case and kind of failure, how many attempts failed so in each run."""
    failures = matched.rows.filter("failed")
    kinds = [failures.with_columns(category=pl.lit(ANY_MISTAKE))]
    if failures["category"].count():  # or those with no category are all of them over again
        kinds.append(failures.with_columns(category=KIND))
    attempts = {run: ATTEMPT.filter(pl.col("run") == run).n_unique() for run in RUNS}
    outcome = (
        pl.when(pl.col("after") == 0)
        .then(pl.lit("fixed"))
        .when(pl.col("before") == 0)
        .then(pl.lit("newly_failing"))
        .otherwise(pl.lit("still_failing"))
    )
    return (
        pl.concat(kinds)
        .group_by("category", "case")
        .agg(**attempts)
        .with_columns(outcome=pl.when(matched.method == "paired").then(outcome))
        .sort("category", "case")
    )


def find_changes(
    matched: Matched,
    cases: pl.DataFrame,
    taxonomy: Taxonomy | None,
    names: Sequence[str],
    with_examples: bool = True,
) -> Changes:
    """`cases` is the `case_table`, and `names` are those of the two runs."""
    known = taxonomy.categories if taxonomy else []
    described = [category.model_dump(include={"id", "name", "definition"}) for category in known]
    described += [{"id": NO_CATEGORY, "name": "No category"}]
    described += [{"id": ANY_MISTAKE, "name": "Any failure"}]
    parts = {kind["id"]: cases.filter(category=kind["id"]) for kind in described}
    tested = verdicts(matched, cases)
    still_fail = parts[ANY_MISTAKE].filter(pl.col("after") > 0)["case"]
    *categories, uncategorised, overall = (
        Shift(
            **kind,
            **_counts(parts[kind["id"]], still_fail, matched),
            **tested.get(kind["id"], {}),
        )
        for kind in described
    )
    if with_examples:
        for shift in (
            *categories,
            uncategorised if set(cases["category"]) - {ANY_MISTAKE} else overall,
        ):
            shift.examples = list(_examples(matched, shift.id, parts[shift.id]))
    order = {"worse": 0, "better": 1, None: 2}
    categories.sort(key=lambda s: (order[s.change], -abs(s.after - s.before), -s.after, s.id))
    before, after = (_run(matched, run, name) for run, name in zip(RUNS, names, strict=True))
    return Changes(
        method=matched.method,
        before=before,
        after=after,
        taxonomy_id=taxonomy.taxonomy_id if taxonomy else None,
        taxonomy_version=taxonomy.version if taxonomy else None,
        overall=overall,
        categories=categories,
        uncategorised=uncategorised,
        caveats=[*([] if taxonomy else [TOO_FEW]), *_left_out(matched)],
    )


def _counts(cases: pl.DataFrame, still_fail: pl.Series, matched: Matched) -> dict[str, Any]:
    masks = {run: pl.col(run) > 0 for run in RUNS}
    if matched.method == "paired":
        masks |= {outcome: pl.col("outcome") == outcome for outcome in get_args(Outcome)}
        masks |= {
            "fail_another_way": masks["fixed"] & pl.col("case").is_in(still_fail.implode()),
            "improved": pl.col("after") < pl.col("before"),
            "worsened": pl.col("after") > pl.col("before"),
        }
    return cases.select(**masks).sum().row(0, named=True)


def verdicts(matched: Matched, cases: pl.DataFrame) -> dict[str, dict[str, Any]]:
    """Each kind's `p`, `p_adjusted` and `change`. They share one allowance of false alarms."""
    changes = _changes(
        matched, {part["category"][0]: part for part in cases.partition_by("category")}
    )
    differences, p = np.array(list(changes.values()), float).reshape(-1, 2).T
    # The test of a lone category is the overall test over again.
    adjusted = counts.holm(p) if len(changes.keys() - {ANY_MISTAKE}) > 1 else p
    table = pl.DataFrame({"difference": differences, "p": p, "p_adjusted": adjusted})
    table = table.select("p", "p_adjusted", change=counts.verdict("worse", "better"))
    return dict(zip(changes, table.to_dicts(), strict=True))


def _changes(matched: Matched, parts: dict[str, pl.DataFrame]) -> dict[str, Change]:
    if matched.method == "paired":
        rises = {
            kind: part["after"].cast(pl.Int64) - part["before"] for kind, part in parts.items()
        }
        return {k: paired_change(int((r < 0).sum()), int((r > 0).sum())) for k, r in rises.items()}
    if matched.method == "shares":
        kinds = [kind for kind in parts if kind != ANY_MISTAKE]
        before, after = (
            {kind: set(parts[kind].filter(pl.col(run) > 0)["case"]) for kind in kinds}
            for run in RUNS
        )
        return share_changes(before, after, counts.ALPHA)
    made = {
        run: matched.rows.filter(run=run).group_by("case").agg(made=ATTEMPT.n_unique())
        for run in RUNS
    }

    def rate(part: pl.DataFrame, run: str) -> tuple[float, int]:
        shares = part.join(made[run], on="case").select(pl.col(run) / pl.col("made"))
        return shares.sum().item(), len(made[run])

    return {k: unpaired_change(*rate(p, "before"), *rate(p, "after")) for k, p in parts.items()}


def _examples(matched: Matched, kind: str, cases: pl.DataFrame) -> Iterator[Example]:
    """The cases that most surely have the category."""
    rows = (
        matched.rows.join(cases.select("case", "outcome"), on="case")
        .with_columns(own=KIND.eq_missing(kind) | (pl.col("failed") & (kind == ANY_MISTAKE)))
        # Beside a failure goes what the same grader said in the other run.
        .with_columns(same_grader=pl.col("own").any().over("case", "grader"))
        .sort(
            ["own", "failed", "same_grader", "confidence", "case", "explanation"],
            descending=[True, True, True, True, False, False],
            nulls_last=True,
        )
        .unique(["run", "case"], keep="first", maintain_order=True)
    )
    if matched.method != "paired":
        sides = (rows.filter("own", run=run).head(EXAMPLES).to_dicts() for run in RUNS)
        for old, new in zip_longest(*sides):
            yield Example(outcome=None, before=_quote(old), after=_quote(new))
        return
    for outcome in get_args(Outcome):
        for case in rows.filter(outcome=outcome)["case"].unique(maintain_order=True).head(EXAMPLES):
            said = {row["run"]: _quote(row) for row in rows.filter(case=case).to_dicts()}
            yield Example(outcome=outcome, before=said.get("before"), after=said.get("after"))


def _quote(row: dict[str, Any] | None) -> Quote | None:
    if row is None:
        return None
    texts = ("explanation", "evidence", "step", "input", "output")
    return Quote.model_validate(
        row | {n: row[n] and shortened(row[n], MOST_CHARACTERS) for n in texts}
    )


def _run(matched: Matched, run: str, name: str) -> Run:
    given, compared = matched.given.filter(run=run), matched.rows.filter(run=run)
    return Run(
        name=name,
        models=compared["model"].drop_nulls().unique().sort().to_list(),
        rows=len(given),
        cases=compared["case"].n_unique(),
        lists_passes=run in matched.with_passes,
        grader_errors=len(given.filter(unassigned_reason="grader_error")),
    )


def _left_out(matched: Matched) -> Iterator[str]:
    """What was not compared, as it could hide a change."""
    why = "with no judged counterpart in the other run"
    if matched.method != "paired":
        why = "of attempts that were not judged in full, or of graders that the other run lacks"
    for run in RUNS:
        given, compared = matched.given.filter(run=run), matched.rows.filter(run=run)
        if unjudged := given["failed"].null_count():
            yield (
                f"{run.capitalize()}: left out {counted(unjudged, 'row')} with a grader's error, "
                "or with neither a verdict nor an explanation."
            )
        if unmatched := given["failed"].count() - len(compared):
            failing = len(given.filter("failed")) - len(compared.filter("failed"))
            yield (
                f"{run.capitalize()}: left out {counted(unmatched, 'row')} ({failing:,} failing) "
                f"{why}."
            )
