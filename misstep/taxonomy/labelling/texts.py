"""From explanations to labels: their evidence, its embeddings, and the classifier."""

import numpy as np
import polars as pl

from misstep.embeddings.encoder import Encoder
from misstep.embeddings.evidence import ROLES, SURE_ROLE, Boilerplate, find_evidence, role_chances
from misstep.embeddings.language import not_english
from misstep.embeddings.terms import WORD, stems
from misstep.schema.arrays import Floats
from misstep.schema.rows import LABELS, NO_MISTAKE
from misstep.schema.texts import sharing_memory
from misstep.taxonomy.labelling.classifier import Classifier, classify
from misstep.taxonomy.points import Points, points_in

EVIDENCE = ("evidence", "sentences", "praise")  # the columns that `find_evidence` gives
# A sentence gives its row a second category only if it is labelled this surely.
SECOND_CONFIDENCE = 0.35
# So few words tell the student little, and cost the encoder little.
FEW_WORDS = 5
VERDICT_WORDS, VERDICT_CHANCE = 20, 0.4  # of a row that may only say right or wrong
# A cluster this near to one that the student was taught, such as half of it, counts as taught.
TAUGHT_COSINE = 0.9


def has_evidence(rows: pl.DataFrame) -> bool:
    return set(EVIDENCE) <= set(rows.columns)


def with_evidence(rows: pl.DataFrame, boilerplate: Boilerplate, encoder: Encoder) -> pl.DataFrame:
    if has_evidence(rows):
        return rows
    return rows.with_columns(find_evidence(rows["explanation"], boilerplate, encoder))


def points_of(rows: pl.DataFrame, classifier: Classifier) -> Points:
    """One or more distinct rows, in a taxonomy's feature space."""
    return _embedded(
        with_evidence(rows, classifier.space.boilerplate, classifier.encoder), classifier
    )


def label_shard(rows: pl.DataFrame, classifier: Classifier) -> pl.DataFrame:
    """LABELS for some distinct rows, and each `embedding` that they brought or that was needed."""
    rows = with_evidence(rows, classifier.space.boilerplate, classifier.encoder).with_row_index(
        "at"
    )
    foreign = pl.repeat(False, len(rows), eager=True)
    if classifier.encoder.english_only:
        foreign = not_english(rows["explanation"])
    labels = _label(rows.filter(~foreign), classifier)
    seconds = _second_categories(rows.join(labels["at", "category"], "at"), classifier)
    unread = rows.filter(foreign).select("at", unassigned_reason=pl.lit("other_language"))
    both = pl.concat([labels.update(seconds, "at"), unread], how="diagonal")
    both = both.sort("at").drop("at")
    return both.with_columns(sharing_memory(both["evidence"], rows["explanation"]))


def student_labels(rows: pl.DataFrame, classifier: Classifier) -> pl.DataFrame:
    """LABELS without the encoder, for rows with their evidence, and each row's `familiarity`.

    That is low for a row of strange words, and for one that is near no category.
    """
    space = classifier.space
    predicted, known = space.student.predict(stems(rows["evidence"]), len(rows))
    labels = classify(points_in(space, rows, predicted, classifier.encoder), classifier)
    return labels.with_columns(familiarity=labels["fit"] * pl.Series(known))


def recalled_embeddings(rows: pl.DataFrame, classifier: Classifier) -> Floats:
    """For stored rows. One that brings no `embedding` was labelled by the student, if any."""
    student = classifier.space.student
    if not student.is_fitted:
        return _embeddings(rows, classifier.encoder)
    embeddings, _ = student.predict(stems(rows["evidence"]), len(rows))
    if (known := known_embeddings(rows).is_not_null()).any():
        embeddings[known.to_numpy()] = _embeddings(rows.filter(known), classifier.encoder)
    return embeddings


def as_bytes(embeddings: Floats) -> pl.Series:
    """Unlike an array column, this takes no room where it is null."""
    return pl.Series([embedding.tobytes() for embedding in embeddings], dtype=pl.Binary)


def known_embeddings(rows: pl.DataFrame) -> pl.Series:
    unknown = pl.repeat(None, len(rows), dtype=pl.Binary, eager=True)
    return rows.get_column("embedding", default=unknown)


def _label(rows: pl.DataFrame, classifier: Classifier) -> pl.DataFrame:
    """LABELS and `embedding`, from the student where it will do. `at` says which row each is."""
    student = classifier.space.student
    if rows.is_empty() or not student.is_fitted:
        return _encoder_labels(rows, classifier)
    quick = student_labels(rows, classifier).with_columns(
        rows["at"], embedding=known_embeddings(rows)
    )
    unfamiliar = quick.drop_in_place("familiarity") < student.least_familiarity
    no_mistake = quick["unassigned_reason"].is_in(NO_MISTAKE).fill_null(False)
    doubtful = unfamiliar | no_mistake | _may_state_no_mistake(rows)
    doubtful &= rows["praise"] <= 1  # more praise than that decides the label by itself
    # The student cannot recognise a category that was added after it was fitted.
    untaught = _untaught_clusters(classifier)
    unsure = quick["confidence"].fill_null(0) < (student.least_confidence if untaught else 0)
    doubtful |= unsure & quick["cluster"].is_in(untaught).fill_null(False)
    asked = doubtful | unsure
    exact = _encoder_labels(rows.filter(asked), classifier)
    exact = exact.filter(doubtful.filter(asked) | exact["cluster"].is_in(untaught))
    return pl.concat([quick.join(exact, "at", "anti"), exact])


def _may_state_no_mistake(rows: pl.DataFrame) -> pl.Series:
    """The student may have seen no praise and no bare verdict, so the encoder judges those."""
    words = rows["evidence"].str.count_matches(WORD)
    chances = role_chances(rows["evidence"].set(words > VERDICT_WORDS, ""))
    praise, verdict = (chances[:, ROLES.index(role)] for role in ("praise", "verdict"))
    is_verdict = pl.Series((verdict >= VERDICT_CHANCE) | (praise >= SURE_ROLE))
    return (rows["praise"] > 0) | (words <= FEW_WORDS) | is_verdict & (words <= VERDICT_WORDS)


def _untaught_clusters(classifier: Classifier) -> list[str]:
    centroids = classifier.centroids
    cosines = centroids.embeddings @ classifier.space.student.taught.T
    ids: list[str] = centroids.ids[cosines.max(axis=1, initial=0) < TAUGHT_COSINE].tolist()
    return ids


def _encoder_labels(rows: pl.DataFrame, classifier: Classifier) -> pl.DataFrame:
    if rows.is_empty():
        return pl.DataFrame(schema={**LABELS, "at": pl.UInt32, "embedding": pl.Binary})
    points = _embedded(rows, classifier)
    return classify(points, classifier).with_columns(
        rows["at"], embedding=as_bytes(points.embeddings)
    )


def _second_categories(rows: pl.DataFrame, classifier: Classifier) -> pl.DataFrame:
    """`second_category` of each row `at` which one sentence is surely about another fault."""
    sentences = (
        rows.filter(pl.col("sentences").list.len() > 1, pl.col("category").is_not_null())
        .select("family", "praise", row="at", first="category", evidence="sentences")
        .explode("evidence")
        .with_row_index("at")
    )
    if len(sentences) and classifier.space.student.is_fitted:
        # The encoder would take as long over the sentences as over all the rows.
        labels = student_labels(sentences, classifier).with_columns(sentences["at"])
    else:
        labels = _encoder_labels(sentences, classifier)
    return (
        labels.join(sentences["at", "row", "first"], "at")
        .filter(pl.col("category") != pl.col("first"), pl.col("confidence") >= SECOND_CONFIDENCE)
        .sort("confidence", "category")
        .unique("row", keep="last")
        .select(at="row", second_category="category")
    )


def _embedded(rows: pl.DataFrame, classifier: Classifier) -> Points:
    embeddings = _embeddings(rows, classifier.encoder)
    return points_in(classifier.space, rows, embeddings, classifier.encoder)


def _embeddings(rows: pl.DataFrame, encoder: Encoder) -> Floats:
    known = known_embeddings(rows)
    if len(gaps := known.is_null().arg_true()):
        found = encoder.embed(rows["evidence"].gather(gaps).to_list())
        known = known.clone().scatter(gaps, as_bytes(found))
    return np.frombuffer(b"".join(known), np.float32).reshape(len(known), -1)
