"""How many wrong labels go away when a user, played by the gold labels, corrects some others.

A found category stands for the commonest gold label among its rows. The user moves a wrong row to
the category that stands for its gold label, or to none if there is no such category.
"""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import misstep
from benchmarks.quality import corpora as given
from benchmarks.quality.codebook import closed, defined, with_common_labels
from benchmarks.quality.measures import share
from benchmarks.quality.systems import group
from benchmarks.quality.tables import Count, Line, Share, means, show
from misstep.corpus.check_sheet import NO_CATEGORY
from misstep.taxonomy.labelling.corrections import WORDING

PICKED = 30

Meanings = dict[str, str]  # the gold label that each category stands for
Start = Callable[[str, pl.DataFrame, int], tuple[misstep.Result, Meanings]]


def teaching(
    corpora: given.Folder,
    rows: given.Rows = given.ROWS,
    seeds: given.Seeds = given.SEEDS,
    only: given.Only = None,
) -> None:
    """Fewer wrong labels among the other rows, after a spot check or after some corrections."""
    names = given.chosen(only, given.DEVELOPMENT)
    for title, start in {"found categories": _found, "a closed codebook": _from_codebook}.items():
        lines = (_line(given.read(corpora, name, rows), name, start, seeds) for name in names)
        show(f"Teaching, from {title}", lines, mean=True)


def _found(_: str, corpus: pl.DataFrame, seed: int) -> tuple[misstep.Result, Meanings]:
    result = group(corpus, seed)
    rows = corpus.select("gold_category", result.labels["category"]).drop_nulls()
    commonest = rows.group_by("category").agg(pl.col("gold_category").mode().min())
    return result, dict(commonest.rows())


def _from_codebook(name: str, corpus: pl.DataFrame, seed: int) -> tuple[misstep.Result, Meanings]:
    result = closed(corpus, defined(name, with_common_labels(corpus)), seed)
    return result, {category.id: category.name for category in result.taxonomy.categories}


def _line(corpus: pl.DataFrame, name: str, start: Start, seeds: int) -> Line:
    gold = pl.col("gold_category")
    corpus = corpus.with_columns(pl.when(~gold.str.contains("+", literal=True)).then(gold))
    runs = [_run(corpus, *start(name, corpus, seed), seed) for seed in range(seeds)]
    return {"Corpus": name, **means(runs)}


def _run(corpus: pl.DataFrame, result: misstep.Result, meanings: Meanings, seed: int) -> Line:
    editor, before = misstep.edit(result), result.labels
    answers = _answers(corpus, before, meanings).drop_nulls("gold_category")
    answers = answers.unique("explanation", keep="first", maintain_order=True)

    def wrong_before_and_after(checked: pl.DataFrame) -> tuple[Share, Share]:
        others = ~WORDING.is_in(checked.select(WORDING).to_series().implode())
        scored = corpus.select(others & pl.col("gold_category").is_not_null()).to_series()
        scored &= before["category"].is_not_null()
        old, new = (
            share(~_answers(corpus, labels, meanings)["is_right"].filter(scored))
            for labels in (before, misstep.load(editor.folder).labels)
        )
        return Share(old), Share(new)

    with TemporaryDirectory() as folder:
        editor.sample(sheet := Path(folder, "check.csv"), seed=seed)
        drawn = pl.read_csv(sheet, infer_schema=False).drop("is_right", "right_category")
        checked = drawn.join(answers.drop("category"), "explanation").with_columns(
            right_category=pl.when(~pl.col("is_right")).then("right_category")
        )
        checked.write_csv(sheet)
        editor.correct(sheet)
    old, new = wrong_before_and_after(checked)

    editor.undo()
    picked = answers.drop_nulls("category").filter(~pl.col("is_right")).head(PICKED)
    for (right,), rows in picked.group_by("right_category"):
        editor.assign(rows["explanation"].to_list(), None if right == NO_CATEGORY else right)
    unpicked, after_picking = wrong_before_and_after(picked)
    return {
        "Rows checked": Count(len(checked)),
        "Wrong before": old,
        "Wrong after": new,
        "Fewer, by a spot check": Share(1 - new / old),
        f"Fewer, by {PICKED} corrections": Share(1 - after_picking / unpicked),
    }


def _answers(corpus: pl.DataFrame, labels: pl.DataFrame, meanings: Meanings) -> pl.DataFrame:
    """Of several categories for one gold label, the user takes the runner-up, or the largest."""
    gold, sizes = pl.col("gold_category"), labels["category"].drop_nulls().value_counts()
    order = dict(sizes.rows())
    homes = {meanings[id_]: id_ for id_ in sorted(meanings, key=lambda c: (order.get(c, 0), c))}
    home = gold.replace_strict(homes, default=NO_CATEGORY)

    def means_gold(column: str) -> pl.Expr:
        return pl.col(column).replace_strict(meanings, default=None).eq_missing(gold)

    return corpus.select("explanation", gold, *labels.select("category", "runner_up")).with_columns(
        is_right=means_gold("category") | (pl.col("category").is_null() & (home == NO_CATEGORY)),
        right_category=pl.when(means_gold("runner_up")).then("runner_up").otherwise(home),
    )
