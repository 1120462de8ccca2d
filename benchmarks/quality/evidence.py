"""Whether a fault is found wherever it stands in a text, and a second one beside it."""

import re
from random import Random
from unittest.mock import patch

import polars as pl

import misstep
from benchmarks.quality import corpora as given
from benchmarks.quality.measures import ami, share
from benchmarks.quality.systems import discover, group
from benchmarks.quality.tables import Line, Share, means, show
from misstep.evaluation.agreement import is_scored

SENTENCES, WORDS = 8, 380
TRIALS = 200
PLAIN = "Plain"


def evidence(
    corpora: given.Folder,
    rows: given.Rows = given.ROWS,
    seeds: given.Seeds = given.SEEDS,
    only: given.Only = None,
) -> None:
    """Faults buried in praise and retelling, and rows that state two faults."""
    read = {n: given.read(corpora, n, rows) for n in given.chosen(only, given.DEVELOPMENT)}
    pool = _pool("padding")

    def averaged(name: str, lines: list[Line]) -> Line:
        return {"Corpus": name, **means(lines)}

    lines = (averaged(n, [_buried(c, s) for s in range(seeds)]) for n, c in read.items())
    mean = means(show(f"AMI among {SENTENCES} sentences of praise and retelling", lines, mean=True))
    kept = {name: Share(mean[name] / mean[PLAIN]) for name in list(mean)[2:]}
    show("The share of the mean AMI that is kept", [kept])
    lines = (averaged(n, [_labelled(c, pool, s) for s in range(seeds)]) for n, c in read.items())
    show("Labelled with the plain corpus's taxonomy", lines, mean=True)


def _pool(name: str) -> list[str]:
    return pl.read_ndjson(given.OWN / f"{name}.jsonl")["text"].to_list()


def _buried(corpus: pl.DataFrame, seed: int) -> Line:
    def score(rows: pl.DataFrame) -> float:
        return ami(group(rows, seed).labels["category"], rows)

    # No setting is chosen on the other padding.
    buried = {"Buried": "padding", "Held-out padding": "other_padding"}
    line = {PLAIN: score(corpus)}
    for name, pool in buried.items():
        rows = _bury(corpus, _pool(pool))
        line[name] = score(rows)
        # So small a pool repeats word for word, which gives it away. A grader's praise does not.
        with patch("misstep.embeddings.evidence.STOCK_ROWS", len(corpus) + 1):
            line[f"{name}, repeats not used"] = score(rows)
    return line | {
        "After a lead-in": score(_led_in(corpus, _pool("lead_ins"))),
        "Beside one sentence": score(_bury(corpus, _pool("other_padding"), 1)),
    }


def _led_in(corpus: pl.DataFrame, pool: list[str]) -> pl.DataFrame:
    rng = Random(0)
    texts = [f"{rng.choice(pool)} {t[:1].lower()}{t[1:]}" for t in corpus["explanation"]]
    return corpus.with_columns(explanation=pl.Series(texts))


def _bury(corpus: pl.DataFrame, pool: list[str], count: int = SENTENCES) -> pl.DataFrame:
    rng, texts = Random(0), []
    for text in corpus["explanation"]:
        sentences = rng.sample(pool, count)
        sentences.insert(rng.randint(0, count), _ended(text))
        texts.append(" ".join(sentences))
    return corpus.with_columns(explanation=pl.Series(texts))


def _labelled(corpus: pl.DataFrame, pool: list[str], seed: int) -> Line:
    rng, found = Random(0), discover(corpus, seed)
    single = pl.Series([is_scored(gold) for gold in corpus["gold_category"]])
    rows = found.labels.filter(single).drop_nulls("category")
    faults = [(_ended(text), category) for text, category in rows["explanation", "category"].rows()]

    def label(texts: list[str]) -> pl.DataFrame:
        return misstep.label(pl.DataFrame({"explanation": texts}), found).labels

    def kept(template: str) -> Share:
        texts = [template.format(fault=t, rest=_padding(pool, rng)) for t, _ in faults[:TRIALS]]
        return Share(share(label(texts)["category"] == rows["category"].head(TRIALS)))

    both = float("nan")
    if rows["category"].n_unique() > 1:
        pairs = [(a, rng.choice([b for b in faults if b[1] != a[1]])) for a in faults[:TRIALS]]
        got = label([f"{a[0]} {b[0]}" for a, b in pairs])["categories"].to_list()
        hits = [{a[1], b[1]} <= set(ids) for (a, b), ids in zip(pairs, got, strict=True)]
        both = share(pl.Series(hits))
    return {
        f"Same category, followed by {WORDS} words": kept("{fault} {rest}"),
        f"Preceded by {WORDS} words": kept("{rest} {fault}"),
        "Joined pairs that get both": Share(both),
        "Single faults that get a second": Share(share(rows["categories"].list.len() > 1)),
    }


def _padding(pool: list[str], rng: Random) -> str:
    sentences, text = rng.sample(pool, len(pool)), ""
    while len(text.split()) < WORDS:
        text += f" {sentences.pop()}"
    return text.strip()


def _ended(text: str) -> str:
    """A note with no full stop would run into the next sentence."""
    text = text.strip()
    return text if re.search(r"""[.!?]["”’')]*$""", text) else f"{text}."
