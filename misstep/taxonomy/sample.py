"""The rows that discovery clusters, and the encoder and the feature space that suit them."""

import numpy as np
import polars as pl

from misstep.corpus import threshold_refusal
from misstep.embeddings.encoder import Encoder, choose_encoder
from misstep.embeddings.evidence import count_praise, find_boilerplate
from misstep.embeddings.features import FeatureSpace, fit_space
from misstep.embeddings.language import not_english
from misstep.embeddings.user_embeddings import READY, ready_space
from misstep.runner import Runner
from misstep.schema.arrays import Floats
from misstep.schema.errors import MisstepError, TooFewRowsError
from misstep.schema.rows import Corpus
from misstep.taxonomy.labelling.classifier import no_mistake
from misstep.taxonomy.labelling.shards import embed_texts
from misstep.taxonomy.labelling.texts import as_bytes, with_evidence
from misstep.taxonomy.naming.kind_embeddings import nearest_families
from misstep.taxonomy.points import Points, distinct_rows, points_in
from misstep.taxonomy.preloading import preloading

SAMPLE_ROWS = 2_500
LEAST_ROWS, LEAST_DISTINCT = 10, 5
FOREIGN_SHARE = 0.05
PRAISE_SHARE = 0.1
NOISE_COSINE, NOISE_MARGIN = 0.24, 0.1


def refuse_if_threshold_needed(corpus: Corpus) -> None:
    """Graded rows with no threshold include those that passed, whose praise is no mistake."""
    if not corpus.unused_scores:
        return
    texts = distinct_rows(corpus.fields)["explanation"].head(SAMPLE_ROWS)
    if len(texts) and (count_praise(texts) > 0).sum() >= PRAISE_SHARE * len(texts):
        raise MisstepError(threshold_refusal(corpus.unused_scores))


def embed_sample(
    rows: pl.DataFrame, encoder_name: str | None, runner: Runner
) -> tuple[Encoder, pl.DataFrame, FeatureSpace, Points]:
    """The encoder, the first rows with evidence and `embedding`, the space, and the points."""
    _check_enough(rows, "")
    all_rows, rows = rows, rows.head(SAMPLE_ROWS)
    foreign = not_english(rows["explanation"]).to_numpy()
    mixed = bool(foreign.mean() >= FOREIGN_SHARE)
    encoder = choose_encoder(encoder_name or ("multilingual" if mixed else "english"))
    boilerplate = find_boilerplate(rows["explanation"])
    rows = with_evidence(rows, boilerplate, encoder)
    with preloading(encoder, runner):
        every = embed_texts(rows["evidence"], encoder, runner)
    sample = rows.with_columns(embedding=as_bytes(every))

    usable = (no_mistake(rows, every, encoder) == "") & ~(foreign & encoder.english_only)
    if _is_noise(every[usable], encoder):
        usable[:] = False
    _check_enough(rows.filter(usable), " that say what went wrong")
    rows, embeddings = rows.filter(usable), every[usable]
    if 0 < rows["family"].count() < len(rows):  # a row with no track joins the likelier
        likelier = pl.Series(nearest_families(embeddings, encoder))
        rows = rows.with_columns(pl.col("family").fill_null(likelier))
    space = runner.run(fit_space, rows, embeddings, boilerplate, mixed)
    if READY in rows:
        space = ready_space(space, all_rows, encoder)
    return encoder, sample, space, points_in(space, rows, embeddings, encoder)


def _is_noise(embeddings: Floats, encoder: Encoder) -> bool:
    """Random text is like a bare verdict, and hardly more like any class of mistake."""
    if not encoder.classes or not len(embeddings):
        return False
    verdict = np.mean(embeddings @ encoder.classes["no_diagnosis"])
    mistake = np.mean((embeddings @ np.stack(encoder.mistake_classes).T).max(axis=1))
    return bool(verdict > max(NOISE_COSINE, mistake - NOISE_MARGIN))


def _check_enough(rows: pl.DataFrame, which: str) -> None:
    if (found := rows["copies"].sum()) < LEAST_ROWS or len(rows) < LEAST_DISTINCT:
        raise TooFewRowsError(
            f"Finding categories takes at least {LEAST_ROWS} explanations{which}, of which "
            f"{LEAST_DISTINCT} differ. The input has {found}, of which {len(rows)} differ. Add "
            "rows, or use `misstep label` with an existing taxonomy."
        )
