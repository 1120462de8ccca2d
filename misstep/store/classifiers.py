"""Store and load the classifier, and the corrections that it was trained on."""

from pathlib import Path

import numpy as np
import polars as pl

from misstep.embeddings.encoder import Encoder
from misstep.embeddings.features import FeatureSpace
from misstep.embeddings.user_embeddings import ReadySpace
from misstep.schema.errors import MisstepError
from misstep.schema.taxonomy import ClassifierFiles, Taxonomy
from misstep.store.arrays import pack, unpack
from misstep.store.batches import load_frame
from misstep.store.files import keep, stored
from misstep.store.migrations import upgraded_corrections
from misstep.taxonomy.labelling.centroids import Centroids
from misstep.taxonomy.labelling.classifier import Classifier, owners_in
from misstep.taxonomy.labelling.corrections import NO_CORRECTIONS
from misstep.taxonomy.labelling.lessons import CorrectionWeights


def keep_classifier(folder: Path, classifier: Classifier) -> ClassifierFiles:
    adapter, space, lessons = classifier.encoder.adapter, classifier.space, classifier.lessons
    return ClassifierFiles(
        tuning=keep(folder, adapter, "safetensors") if adapter else None,
        view=keep(folder, pack(space.emptied() if isinstance(space, ReadySpace) else space), "npz"),
        centres=keep(folder, pack(classifier.centroids), "npz"),
        lessons=keep(folder, pack(lessons), "npz") if lessons else None,
    )


def load_classifier(folder: Path, taxonomy: Taxonomy) -> Classifier:
    if not (files := taxonomy.labeller):
        raise MisstepError(f"The taxonomy in {folder} names no classifier. Use it as written.")
    adapter = stored(folder, files.tuning).read_bytes() if files.tuning else None
    centroids = unpack(stored(folder, files.centres), Centroids)
    owners = owners_in(taxonomy.families)
    if set(owners) != set(centroids.ids):
        raise MisstepError(f"The patterns in {folder} were changed by hand. Restore taxonomy.json.")
    with np.load(view := stored(folder, files.view)) as arrays:
        kind = ReadySpace if "vectors" in arrays else FeatureSpace
    return Classifier(
        Encoder(taxonomy.made.encoder, taxonomy.made.encoder_revision, adapter),
        unpack(view, kind),
        centroids,
        owners,
        unpack(stored(folder, files.lessons), CorrectionWeights) if files.lessons else None,
    )


def keep_corrections(folder: Path, corrections: pl.DataFrame) -> str | None:
    return keep(folder, corrections, "parquet") if len(corrections) else None


def load_corrections(folder: Path, taxonomy: Taxonomy) -> pl.DataFrame:
    name = taxonomy.corrections
    return upgraded_corrections(load_frame(folder, name)) if name else NO_CORRECTIONS
