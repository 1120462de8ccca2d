"""Whether the categories follow the kinds of fault, and not the seed, the sample or the subject."""

from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from statistics import fmean

import polars as pl

import misstep
from benchmarks.quality import corpora as given
from benchmarks.quality.measures import ami, ari, count
from benchmarks.quality.systems import group
from benchmarks.quality.tables import Count, Line, Share, means, show
from misstep.evaluation.agreement import coded_agreement, numbered

SAMPLE_SHARE = 0.9
LARGE_ROWS, SMALL_SHARE = 1_000, 0.2
FEW_KINDS = (
    ("circular", "confidence", "counterfactual"),
    ("deception", "domain_inconsistency", "missing_condition"),
    ("redundency", "step_contradiction", "counterfactual"),
)
MANY_KINDS = ("prmbench", "ttcw")


def stability(
    corpora: given.Folder,
    rows: given.Rows = given.ROWS,
    seeds: given.Seeds = given.SEEDS,
    only: given.Only = None,
) -> None:
    """Other seeds, other samples, fewer rows, subjects, and few or many kinds.

    At least two seeds are compared. Samples and sizes are compared with the first seed alone.
    """
    names = given.chosen(only, (*given.DEVELOPMENT, "mrben"))
    read = {name: given.read(corpora, name, rows) for name in names if name != "mrben"}
    lines = ({"Corpus": name, **_repeats(corpus, seeds)} for name, corpus in read.items())
    show("ARI between two runs", lines, mean=True)
    lines = ({"Corpus": name, **_fewer_rows(corpus)} for name, corpus in read.items())
    show("A fifth of the rows", lines, mean=True)
    if "mrben" in names:
        found = _found(given.read(corpora, "mrben", rows), seeds, "dataset")
        show("Against subjects, where a lower AMI is better", [{"Corpus": "mrben", **found}])
    subsets = _subsets(corpora, names, rows)
    show("Few and many kinds", ({"Rows of": name, **_found(c, seeds)} for name, c in subsets))


def _repeats(corpus: pl.DataFrame, seeds: int) -> Line:
    runs = [group(corpus, seed).labels["category"] for seed in range(max(seeds, 2))]
    parts = (corpus.with_row_index().sample(fraction=SAMPLE_SHARE, seed=seed) for seed in (1, 2))
    one, other = (p.select("index", group(p.drop("index"), 0).labels["category"]) for p in parts)
    shared = one.join(other, "index")
    return {
        "Seeds": fmean(ari(*pair) for pair in combinations(runs, 2)),
        f"{SAMPLE_SHARE:.0%} samples": ari(shared["category"], shared["category_right"]),
    }


def _fewer_rows(corpus: pl.DataFrame) -> Line:
    """Both taxonomies label all rows. If the small one is the same or coarser, it splits none."""
    corpus = corpus.head(LARGE_ROWS)
    few = corpus.head(int(SMALL_SHARE * len(corpus)))
    large = group(corpus, 0).labels["category"]
    small = misstep.label(given.hidden(corpus), group(few, 0)).labels["category"]
    together = coded_agreement(numbered(large.to_list()), numbered(small.to_list()))["purity"]
    return {
        "Rows": f"{len(few)} of {len(corpus):,}",
        "Categories from few": Count(count(small)),
        "From all": Count(count(large)),
        "Rows that stay with most of their category": Share(together),
        "ARI": ari(large, small),
        "AMI from few": ami(small, corpus),
        "AMI from all": ami(large, corpus),
    }


def _subsets(folder: Path, names: list[str], rows: int) -> Iterator[tuple[str, pl.DataFrame]]:
    if "prmbench" in names:
        every = given.read(folder, "prmbench")
        for kinds in FEW_KINDS:
            subset = every.filter(pl.col("gold_category").is_in(kinds)).head(rows)
            yield f"prmbench: {', '.join(kinds)}", subset
    if set(MANY_KINDS) <= set(names):
        parts = (given.read(folder, name, rows // len(MANY_KINDS)) for name in MANY_KINDS)
        yield " and ".join(MANY_KINDS), pl.concat(parts)


def _found(corpus: pl.DataFrame, seeds: int, against: str = "gold_category") -> Line:
    runs = (group(corpus, seed).labels["category"] for seed in range(seeds))
    lines = [{"Categories": Count(count(run)), "AMI": ami(run, corpus, against)} for run in runs]
    return {"Gold labels": count(corpus[against]), **means(lines)}
