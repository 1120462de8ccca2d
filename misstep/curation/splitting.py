"""Divide a category in two by clustering its rows."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from misstep.curation.changes import next_version
from misstep.curation.relabelling import relabel_split, store_new_labels
from misstep.curation.stored_points import sample_points
from misstep.curation.teaching import keep_taught
from misstep.schema.errors import MisstepError
from misstep.schema.taxonomy import Taxonomy
from misstep.store.batches import every_field, every_label
from misstep.store.classifiers import load_classifier, load_corrections
from misstep.taxonomy import editing
from misstep.taxonomy.discovery import find_clusters, name_clusters
from misstep.taxonomy.drafts import filed_under, identified, take_measures
from misstep.taxonomy.labelling.centroids import places_of
from misstep.taxonomy.labelling.learning import corrections_for
from misstep.taxonomy.labelling.texts import points_of
from misstep.taxonomy.points import distinct_rows
from misstep.taxonomy.sample import LEAST_DISTINCT, SAMPLE_ROWS


def halved(folder: Path, before: Taxonomy, asked: str, name: str | None) -> Taxonomy:
    """The next version, in which the smaller half of a category's rows is a new category."""
    after = before.model_copy(deep=True)
    old, classifier = editing.find_category(after, asked), load_classifier(folder, before)
    family, gone = after.family_of(old.id), old.clusters
    own = every_label(folder, before.batches)["category"].eq_missing(old.id)
    rows = distinct_rows(every_field(folder, before.batches).filter(own)).head(SAMPLE_ROWS)
    rows = _in_own_tracks(rows, [track or family for track in classifier.centroids.of(gone).tracks])
    too_few = MisstepError(
        f"The rows of {old.id} are too few or too alike to be clustered. Use `add` with examples "
        "of those that should leave it."
    )
    if len(rows) < LEAST_DISTINCT:
        raise too_few
    points = points_of(rows, classifier)
    found = find_clusters(points, before.made.settings.seed, wanted=2)
    if not found.clusters.any():
        raise too_few
    places, earlier = places_of(points.features, classifier.centroids), after.every_category
    halves = name_clusters(found, points, found.clusters, places, classifier.encoder, None, earlier)
    leaving, staying = (
        replace(halves[number], family=family)
        for number in np.argsort(np.bincount(found.clusters), kind="stable")
    )

    if name is not None:
        editing.rename(after, leaving.category, name)
    leaving = identified(leaving, earlier)
    take_measures(old, staying.category)
    old.sub_flags, old.unnamed_clusters = [], []
    staying, new = filed_under(old, staying, list(classifier.owners)), leaving.category
    old.edited = new.edited = True
    after.family(family).categories.append(new)

    classifier = classifier.among([c.id for c in before.categories if c.id != old.id])
    for half in (staying, leaving):
        classifier = classifier.extended(half.centroids, half.owners)
    # A person put these in the category, and they stay in it.
    earlier_pins = load_corrections(folder, before)
    pinned = earlier_pins.filter(pl.col("cluster").is_in(gone))
    pins = corrections_for(pinned.with_columns(category=pl.lit(old.id)), classifier)
    ordinary = sample_points(folder, before, classifier)
    classifier = keep_taught(folder, after, classifier, ordinary, earlier_pins, pins)
    ids = [old.id, new.id]
    after = store_new_labels(folder, after, relabel_split(folder, ids, classifier))
    summary = f"Split {new.name!r} from {old.name!r}."
    return next_version(folder, before, after, "split", summary, ids, ids)


def _in_own_tracks(rows: pl.DataFrame, tracks: list[str]) -> pl.DataFrame:
    """No cluster spans two tracks, so a few stray rows must not make a half by themselves.

    Strays have no track where others do, or a correction brought them from the other track.
    """
    if not rows["family"].count():
        return rows
    track = pl.col("family").fill_null(pl.lit(str(tracks[0])))
    return rows.with_columns(track).filter(track.is_in(list(map(str, tracks))))
