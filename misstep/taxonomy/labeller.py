"""The one labeller. A row's label depends on that row and the taxonomy alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from misstep.embeddings.encoder import Encoder
from misstep.embeddings.language import not_english
from misstep.embeddings.sketch import Sketch
from misstep.embeddings.terms import stems
from misstep.embeddings.view import View
from misstep.schema.arrays import Bools, Floats
from misstep.schema.rows import LABELS, NO_MISTAKE, FamilyId
from misstep.schema.taxonomy import Family
from misstep.taxonomy.catalogue import KindVectors
from misstep.taxonomy.centres import Centres, places_of
from misstep.taxonomy.points import Points

SHARPNESS = 10  # turns cosines into odds
NO_MISTAKE_COSINE = 0.5
GOOD_FIT = 0.8

Owners = dict[str, tuple[str, FamilyId]]  # each pattern's category and family


@dataclass(frozen=True)
class Lens:
    """All that is frozen at discovery, and that no change to the categories touches."""

    view: View
    sketch: Sketch
    kinds: KindVectors
    least_fit: float


@dataclass(frozen=True)
class Labeller:
    encoder: Encoder
    lens: Lens
    centres: Centres
    owners: Owners


def owners_in(families: Sequence[Family]) -> Owners:
    return {p.id: (c.id, f.id) for f in families for c in f.categories for p in c.sub_flags}


def label_shard(rows: pl.DataFrame, labeller: Labeller) -> pl.DataFrame:
    """LABELS for some distinct rows: from the sketch where it is sure, else from the encoder.

    The column `meaning` holds the encoder's vectors that are known, and comes back with more.
    """
    lens, texts = labeller.lens, labeller.lens.view.clean(rows["explanation"])
    rows, known = rows.with_columns(text=texts).with_row_index("at"), rows["meaning"]
    todo = ~(not_english(texts).to_numpy() & labeller.encoder.english_only)
    parts = [rows.filter(~todo).select("at", unassigned_reason=pl.lit("other_language"))]
    if np.isfinite(lens.sketch.sure):
        guessed = guess_labels(rows, labeller)
        sure = todo & (guessed["confidence"].fill_null(0).to_numpy() >= lens.sketch.sure)
        parts.append(guessed.with_columns(rows["at"]).filter(sure))
        todo &= ~sure
    if todo.any():
        known = with_meanings(known, texts, todo, labeller.encoder)
        points = viewed(rows.filter(todo), from_bytes(known.filter(todo)), lens.view)
        parts.append(assign(points, labeller).with_columns(points.rows["at"]))
    labels = pl.concat([pl.DataFrame(schema=LABELS), *parts], how="diagonal")
    return labels.sort("at").drop("at").with_columns(meaning=known)


def guess_labels(rows: pl.DataFrame, labeller: Labeller) -> pl.DataFrame:
    """LABELS from the sketch alone, for rows with their cleaned `text`."""
    words = stems(rows["text"])
    guesses = labeller.lens.sketch.guess(words, len(rows))
    return assign(Points(rows, guesses, labeller.lens.view.vectors(guesses, words)), labeller)


def viewed(rows: pl.DataFrame, meanings: Floats, view: View) -> Points:
    return Points(rows, meanings, view.vectors(meanings, stems(rows["text"])))


def assign(points: Points, labeller: Labeller) -> pl.DataFrame:
    """In double precision and rounded, so that the size of the batch cannot tip a result."""
    centres, rows = labeller.centres, np.arange(len(points))
    categories, families = np.array([labeller.owners[id_] for id_ in centres.patterns]).T
    track = points.track_names[:, None]
    barred = (track != "") & (track != np.where(centres.tracks == "", families, centres.tracks))

    scores = _products(points.vectors, centres.directions)
    scores[barred] = -9
    pattern = scores.argmax(axis=1)
    ids = np.unique(categories)
    odds = np.exp(SHARPNESS * np.column_stack([scores[:, categories == c].max(1) for c in ids]))
    others = np.where(ids == categories[pattern][:, None], 0, odds)
    fit = np.where(barred, -1, _products(points.meanings, centres.meanings)).max(axis=1)
    own_fit = (points.meanings.astype(np.float64) * centres.meanings[pattern]).sum(axis=1)
    confidence = odds.max(axis=1) / odds.sum(axis=1) * np.clip(own_fit / GOOD_FIT, 0, 1)

    stated = no_mistake(points.meanings, labeller.lens.kinds)
    misfit = (fit < labeller.lens.least_fit) | barred[rows, pattern]
    reason = np.where((stated == "") & misfit, "fits_nothing", stated)
    assigned = pl.Series(reason == "")
    x, y = places_of(points.vectors, pattern, centres).T

    def named(names: Any, at: Any, shown: pl.Series = assigned) -> pl.Series:
        return pl.Series(names.tolist()).gather(at).set(~shown, None)

    columns = {
        "family": named(families, pattern),
        "category": named(categories, pattern),
        "pattern": named(centres.patterns, pattern),
        "confidence": pl.Series(confidence.round(3)).set(~assigned, None),
        "runner_up": named(ids, others.argmax(1), assigned & pl.Series(others.max(1) > 1e-30)),
        "unassigned_reason": pl.Series(reason).set(assigned, None),
    }
    return pl.DataFrame({**columns, "fit": fit.round(4), "x": x, "y": y}).cast(LABELS)


def no_mistake(meanings: Floats, kinds: KindVectors) -> Any:
    """For each row, "no_diagnosis", "no_error", or "" if it does state a mistake."""
    cosines = _products(meanings, kinds.vectors)
    nearest = kinds.ids[cosines.argmax(axis=1)]
    clear = np.isin(nearest, NO_MISTAKE) & (cosines.max(axis=1) >= NO_MISTAKE_COSINE)
    return np.where(clear, nearest, "")


def with_meanings(known: pl.Series, texts: pl.Series, needed: Bools, encoder: Encoder) -> pl.Series:
    """Fill the needed gaps in a `meaning` column."""
    if not len(gaps := np.flatnonzero(needed & known.is_null().to_numpy())):
        return known
    return known.clone().scatter(gaps, as_bytes(encoder.embed(texts[gaps].to_list())))


def as_bytes(meanings: Floats) -> pl.Series:
    """Unlike an array column, this takes no room where it is null."""
    return pl.Series([meaning.tobytes() for meaning in meanings], dtype=pl.Binary)


def from_bytes(meanings: pl.Series) -> Floats:
    return np.frombuffer(b"".join(meanings), np.float32).reshape(len(meanings), -1)


def _products(rows: Floats, columns: Floats) -> Any:
    return rows.astype(np.float64) @ columns.T
