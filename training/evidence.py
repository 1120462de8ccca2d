"""`python -m training.evidence` rebuilds the model that finds the sentences that state a fault."""

from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold

from misstep.embeddings.evidence import BIAS, MODEL, ROLES, role_terms, split_sentences
from misstep.embeddings.terms import rows_per_term, term_matrix
from misstep.schema.arrays import Floats, softmax
from misstep.taxonomy.naming.catalogue import catalogue

HERE = Path(__file__).parent
NO_FAULT = {"no_error": "praise", "no_diagnosis": "verdict"}
# In a critique of several sentences, any one of them may be only the context of the fault.
PART_WEIGHT = 0.3
STRENGTH = 10
LEAST_SENTENCES = 3  # with a term. Rarer terms are mostly subjects.


def read_sentences() -> pl.DataFrame:
    """`role`, `text`, `weight`, and for a grader's sentence the `critique` that it is from."""
    graders = pl.read_ndjson(sorted(HERE.glob("sentences/*.jsonl")))
    critiques = pl.read_ndjson(sorted(HERE.glob("critiques/*.jsonl"))).with_row_index("row")
    role, alone = (
        pl.col("kind").replace_strict(NO_FAULT, default="fault"),
        pl.len().over("row") == 1,
    )
    parts = (
        split_sentences(critiques["text"])
        .join(critiques, "row", maintain_order="left")
        .filter(alone | (role == "fault"))
        .select(text="sentence", role=role, weight=pl.when(~alone).then(PART_WEIGHT))
    )
    frames = pl.read_ndjson(HERE / "frames.jsonl").filter(place="before")
    cues = [cue for kind in catalogue().values() for cue in kind.cues]
    sources = [
        graders,
        parts,
        frames.select("text", role=pl.lit("neutral")),
        pl.DataFrame({"text": cues, "role": "fault"}),
    ]
    return pl.concat(sources, how="diagonal").with_columns(pl.col("weight").fill_null(1))


def fit(matrix: csr_array, sentences: pl.DataFrame) -> Floats:
    """A row of weights for each term, then the intercepts. The columns are sorted, as ROLES are.

    As in NBSVM, terms are scaled by their naive Bayes log ratio, so that the penalty falls most on
    those that say little by themselves.
    """
    fault = (sentences["role"] == "fault").to_numpy()
    inside, outside = ((matrix[rows] > 0).sum(axis=0) + 1 for rows in (fault, ~fault))
    scale = np.sqrt(np.abs(np.log(inside / inside.sum() * outside.sum() / outside)))
    model = LogisticRegression(C=STRENGTH, max_iter=500)
    model.fit(matrix * scale, sentences["role"].to_numpy(), sentences["weight"].to_numpy())
    return np.vstack([(model.coef_ * scale).T, model.intercept_]).astype(np.float32)


def main() -> None:
    sentences = read_sentences()
    terms = role_terms(sentences["text"])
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
        weights = fit(matrix[seen], sentences[seen])
        chances[held] = softmax(matrix[own[held]] @ weights[:-1] + weights[-1])[:, 0]
    print(f"Held-out AUROC: {roc_auc_score(sentences['role'][own] == 'fault', chances):.3f}")

    table = pl.DataFrame(fit(matrix, sentences).round(2), ROLES, orient="row")
    table.with_columns(term=pl.Series([*vocabulary, BIAS])).write_parquet(MODEL)


if __name__ == "__main__":
    main()
