"""misstep's categories beside its peers', scored against each corpus's own."""

from collections.abc import Sequence

import polars as pl
import typer
from joblib import Memory

from benchmarks.quality import corpora as given
from benchmarks.quality.measures import ami, count, share
from benchmarks.quality.systems import PEERS, as_categories, group, own_features
from benchmarks.quality.tables import Count, Line, Share, means, show

CLEAR_WIN = 0.03
VARIED = {"Other fields": "varied_notes", "Trades that the catalogue lacks": "unknown_trades"}

Scores = dict[str, Line]  # by measure, then by system


def groups(
    context: typer.Context,
    corpora: given.Folder,
    rows: given.Rows = given.ROWS,
    seeds: given.Seeds = given.SEEDS,
    only: given.Only = None,
    test_only: given.TestOnly = False,
) -> None:
    """AMI, categories and unassigned rows, of misstep and of its peers."""
    names = given.chosen(only, given.DEVELOPMENT + given.TEST_ONLY * test_only)
    scores: dict[str, Scores] = {}

    def scored(name: str) -> Line:
        scores[name] = _scores(given.read(corpora, name, rows), seeds, context.obj)
        return {"Corpus": name, **scores[name]["AMI"]}

    sets = {"Development": given.DEVELOPMENT, "Test only": given.TEST_ONLY}
    for title, members in sets.items():
        own = [name for name in names if name in members]
        show(f"{title}: AMI", map(scored, own), mean=True)
        for measure in ("categories", "unassigned"):
            lines = ({"Corpus": name, **scores[name][measure]} for name in own)
            show(f"{title}: {measure}", lines, mean=True)
    sets |= {"Development, booookscore and propaganda": given.ELEVEN}
    whole = {title: own for title, own in sets.items() if scores.keys() >= set(own)}
    show("Mean AMI", (_summary(title, own, scores) for title, own in whole.items()))


def varied(context: typer.Context, seeds: given.Seeds = given.SEEDS) -> None:
    """The same on small model-written corpora from other fields, whose rows share few words."""
    for title, file in VARIED.items():
        fields = given.read(given.OWN, file).partition_by("dataset", as_dict=True)
        lines = (
            {"Corpus": name, **_scores(fields[name,], seeds, context.obj)["AMI"]}
            for (name,) in sorted(fields)
        )
        show(f"{title}: AMI", lines, mean=True)


def _scores(corpus: pl.DataFrame, seeds: int, memory: Memory) -> Scores:
    texts, runs = corpus["explanation"].fill_null("").to_list(), []
    for seed in range(seeds):
        found = group(corpus, seed)
        peers = {name: memory.cache(peer)(texts, seed) for name, peer in PEERS.items()}
        peers["Our features, k-means"] = own_features(corpus, found, seed)
        theirs = {name: as_categories(clusters) for name, clusters in peers.items()}
        runs.append({"misstep": found.labels["category"], **theirs})
    return {
        "AMI": means([{name: ami(c, corpus) for name, c in run.items()} for run in runs]),
        "categories": means([{name: Count(count(c)) for name, c in run.items()} for run in runs]),
        "unassigned": means(
            [{name: Share(share(c.is_null())) for name, c in run.items()} for run in runs]
        ),
    }


def _summary(title: str, names: Sequence[str], scores: dict[str, Scores]) -> Line:
    amis = {name: scores[name]["AMI"] for name in names}
    lost = [n for n, by in amis.items() if max(by[p] for p in PEERS) > by["misstep"] + CLEAR_WIN]
    losses = f"{len(lost)} of {len(names)}" + f" ({', '.join(lost)})" * bool(lost)
    return {
        "Corpora": title,
        **means(list(amis.values())),
        f"A plain-text peer wins by over {CLEAR_WIN}": losses,
    }
