"""Load a folder's latest or an earlier version."""

import os
from pathlib import Path

from misstep.curation.result import Result
from misstep.store.batches import load_rows
from misstep.store.classifiers import load_classifier, load_corrections
from misstep.store.folder import open_taxonomy
from misstep.store.history import load_version


def load(folder: str | os.PathLike[str], version: int | None = None) -> Result:
    """A folder's taxonomy and labels: the latest, or as an earlier version last had them."""
    home = Path(folder).expanduser()
    taxonomy = open_taxonomy(home)
    if version is not None:
        taxonomy = load_version(home, taxonomy, version)
    rows, classifier = load_rows(home, taxonomy), load_classifier(home, taxonomy)
    options, corrections = taxonomy.made.settings.report, load_corrections(home, taxonomy)
    return Result(taxonomy, home, (), rows, classifier, options, corrections)
