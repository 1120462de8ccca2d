"""Which rows the student labels, and which it leaves to the encoder."""

import polars as pl

from misstep.embeddings.evidence import ROLES, SURE_ROLE, role_chances
from misstep.embeddings.terms import WORD, stems
from misstep.schema.rows import LABELS, NO_MISTAKE
from misstep.taxonomy.labelling.classifier import Classifier, classify
from misstep.taxonomy.labelling.texts import as_bytes, embedded, known_embeddings
from misstep.taxonomy.points import points_in

# So few words tell the student little, and cost the encoder little.
FEW_WORDS = 5
VERDICT_WORDS, VERDICT_CHANCE = 20, 0.4  # of a row that may only say right or wrong
# A cluster this near to one that the student was taught, such as half of it, counts as taught.
TAUGHT_COSINE = 0.9


def first_labels(rows: pl.DataFrame, classifier: Classifier) -> pl.DataFrame:
    """LABELS and `embedding`, from the student where it will do. `at` says which row each is."""
    student = classifier.space.student
    if rows.is_empty() or not student.is_fitted:
        return encoder_labels(rows, classifier)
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
    exact = encoder_labels(rows.filter(asked), classifier)
    exact = exact.filter(doubtful.filter(asked) | exact["cluster"].is_in(untaught))
    return pl.concat([quick.join(exact, "at", "anti"), exact])


def student_labels(rows: pl.DataFrame, classifier: Classifier) -> pl.DataFrame:
    """LABELS without the encoder, for rows with their evidence, and each row's `familiarity`.

    That is low for a row of strange words, and for one that is near no category.
    """
    space = classifier.space
    predicted, known = space.student.predict(stems(rows["evidence"]), len(rows))
    labels = classify(points_in(space, rows, predicted, classifier.encoder), classifier)
    return labels.with_columns(familiarity=labels["fit"] * pl.Series(known))


def encoder_labels(rows: pl.DataFrame, classifier: Classifier) -> pl.DataFrame:
    if rows.is_empty():
        return pl.DataFrame(schema={**LABELS, "at": pl.UInt32, "embedding": pl.Binary})
    points = embedded(rows, classifier)
    return classify(points, classifier).with_columns(
        rows["at"], embedding=as_bytes(points.embeddings)
    )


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
