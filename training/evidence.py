"""`python -m training.evidence` rebuilds the model that finds the sentences that state a fault."""

from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold

from misstep.embeddings.evidence import BIAS, MODEL, ROLES, split_sentences
from misstep.embeddings.terms import rows_per_term, stems, term_matrix, with_pairs
from misstep.taxonomy.naming.catalogue import catalogue

HERE = Path(__file__).parent
NO_FAULT = {"no_error": "praise", "no_diagnosis": "verdict"}
# The encoders' training text is nearly all faults, and would otherwise drown the graders' text.
BORROWED_WEIGHT = 0.25
STRENGTH = 5
LEAST_SENTENCES = 4  # with a term. Rarer terms are mostly subjects.


def read_sentences() -> pl.DataFrame:
    """`role`, `text`, `weight`, and for a grader's sentence the `critique` that it is from."""
    graders = pl.read_ndjson(sorted(HERE.glob("sentences/*.jsonl"))).with_columns(weight=1.0)
    critiques = pl.read_ndjson(sorted(HERE.glob("critiques/*.jsonl")))
    single = split_sentences(critiques["text"]).group_by("row", maintain_order=True).len()["len"]
    cues = [cue for kind in catalogue().values() for cue in kind.cues]
    borrowed = [
        critiques.filter(single == 1).select(
            "text", role=pl.col("kind").replace_strict(NO_FAULT, default="fault")
        ),
        pl.read_ndjson(HERE / "frames.jsonl")
        .filter(place="before")
        .select("text", role=pl.lit("neutral")),
        pl.DataFrame({"text": cues, "role": "fault"}),
    ]
    weighted = pl.concat(borrowed).with_columns(weight=BORROWED_WEIGHT)
    return pl.concat([graders, weighted], how="diagonal")


def fit(matrix: csr_array, sentences: pl.DataFrame) -> LogisticRegression:
    model = LogisticRegression(C=STRENGTH, max_iter=500)
    return model.fit(matrix, sentences["role"].to_numpy(), sentences["weight"].to_numpy())


def main() -> None:
    sentences = read_sentences()
    terms = with_pairs(stems(sentences["text"]))
    vocabulary = (
        rows_per_term(terms)
        .filter(pl.col("len") >= LEAST_SENTENCES)["term"]
        .to_numpy()
        .astype(np.str_)
    )
    matrix = term_matrix(terms, vocabulary, len(sentences))

    own = sentences["critique"].is_not_null().arg_true().to_numpy()
    chances = np.zeros(len(own))
    for _, held in GroupKFold(4).split(own, groups=sentences["critique"].drop_nulls()):
        seen = np.setdiff1d(np.arange(len(sentences)), own[held])
        chances[held] = fit(matrix[seen], sentences[seen]).predict_proba(matrix[own[held]])[:, 0]
    print(f"Held-out AUROC: {roc_auc_score(sentences['role'][own] == 'fault', chances):.3f}")

    model = fit(matrix, sentences)
    weights = np.vstack([model.coef_.T, model.intercept_]).round(2).astype(np.float32)
    table = pl.DataFrame(weights, ROLES, orient="row")  # scikit-learn sorts classes as ROLES are
    table.with_columns(term=pl.Series([*vocabulary, BIAS])).write_parquet(MODEL)


if __name__ == "__main__":
    main()
