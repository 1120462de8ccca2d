"""What the jobs that label rows return."""

import atexit
import datetime
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp

import polars as pl

from misstep.reports import Report, build_report
from misstep.reports.overview import category_table
from misstep.reports.study import prepare
from misstep.schema.errors import MisstepError
from misstep.schema.rows import Corpus, Labelled
from misstep.schema.taxonomy import Change, Delivery, ReportOptions, Taxonomy
from misstep.store.batches import keep_delivery, keep_embeddings, keep_labels
from misstep.store.classifiers import keep_classifier, keep_corrections
from misstep.store.consent import allow_llm
from misstep.store.files import refusing_faults, replace_file
from misstep.store.folder import TAXONOMY, writing_to
from misstep.store.output_checks import check_free_for_taxonomy
from misstep.store.outputs import labels_table, publish
from misstep.taxonomy.labelling.classifier import Classifier
from misstep.taxonomy.labelling.corrections import NO_CORRECTIONS


@dataclass(frozen=True)
class Result:
    """A taxonomy, counted over some rows, and those rows with their labels."""

    taxonomy: Taxonomy = field(repr=False)
    folder: Path | None  # where the files are, if any were written
    notes: tuple[str, ...]  # how the input was read, and anything that went amiss
    rows: Labelled = field(repr=False)
    classifier: Classifier = field(repr=False)
    options: ReportOptions = field(repr=False)
    corrections: pl.DataFrame = field(default_factory=NO_CORRECTIONS.clone, repr=False)
    # Each `explanation` that the encoder read, and its `embedding`. `discover` stores them.
    embeddings: pl.DataFrame = field(default_factory=pl.DataFrame, repr=False)
    is_own: bool = field(default=True, repr=False)  # False from `label`, which adds no batch

    @cached_property
    def labels(self) -> pl.DataFrame:
        """The table in labels.parquet."""
        return labels_table(self.rows)

    @cached_property
    def report(self) -> Report:
        """The report's findings, tables, Plotly figures and page."""
        return build_report(self.taxonomy, self.rows, self.options)

    @cached_property
    def table(self) -> pl.DataFrame:
        """The categories, as a notebook shows them."""
        definitions = {category.id: category.definition for category in self.taxonomy.categories}
        return category_table(prepare(self.taxonomy, self.rows, self.options)).select(
            *("category", "name", "family", "count", pl.col("share").round(3), "stability"),
            definition=pl.col("category").replace_strict(definitions, return_dtype=pl.String),
        )

    def _repr_html_(self) -> str:
        with pl.Config(tbl_rows=-1, fmt_str_lengths=300, tbl_hide_column_data_types=True):
            return self.table._repr_html_()

    def save(self, out: str | os.PathLike[str]) -> Path:
        """Write the folder that `discover` was not given, with any edits made since."""
        if self.folder:
            raise MisstepError(f"This result is saved already, in {self.folder}.")
        home, folder = self.home, Path(out).expanduser()
        check_free_for_taxonomy(folder, overwrite=False)
        with writing_to(folder), refusing_faults(folder):
            check_free_for_taxonomy(folder, overwrite=False)  # another run may have finished
            for path in home.iterdir():  # the private folder's own permissions are not copied
                if path.is_dir():
                    lock = shutil.ignore_patterns(".lock")
                    shutil.copytree(path, folder / path.name, ignore=lock, dirs_exist_ok=True)
            for path in sorted(home.glob("*.*"), key=lambda path: path.name == TAXONOMY):
                replace_file(folder / path.name, path.read_bytes())
        return folder

    @cached_property
    def home(self) -> Path:
        """The folder to edit: the result's own, or a temporary one that is deleted at exit."""
        if not self.is_own:
            raise MisstepError(
                "`label` returned this result, so its rows are no part of the taxonomy. Edit or "
                "save the taxonomy that it was given, or give `label` an `out`."
            )
        if self.folder:
            return self.folder
        folder, rows = Path(mkdtemp(prefix="misstep-")), self.rows
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        corpus = Corpus(rows.table, rows.fields, rows.labels["batch"][0])
        delivery = keep_delivery(folder, corpus, datetime.date.today())
        own = replace(self, taxonomy=self.taxonomy.model_copy(deep=True))
        save_discovery(folder, own, [delivery])
        return folder


def save_discovery(folder: Path, result: Result, deliveries: Sequence[Delivery]) -> None:
    """Write the result's files and record their names in its taxonomy. The caller has the lock."""
    taxonomy, rows = result.taxonomy, result.rows
    taxonomy.labeller = keep_classifier(folder, result.classifier)
    taxonomy.corrections = keep_corrections(folder, result.corrections)
    taxonomy.batches = []
    for delivery in deliveries:
        own = rows.labels["batch"] == delivery.id
        batch = keep_labels(folder, delivery, rows.fields.filter(own), rows.labels.filter(own))
        texts = rows.fields.filter(own)
        batch.embeddings = keep_embeddings(
            folder, result.embeddings.join(texts, "explanation", "semi")
        )
        taxonomy.batches.append(batch)
    summary = f"Found {len(taxonomy.categories)} categories in {taxonomy.rows:,} rows."
    last = deliveries[-1]
    taxonomy.history = [
        Change(version=1, date=last.date, action="discover", summary=summary, batch=last.id)
    ]
    allow_llm(taxonomy.taxonomy_id, taxonomy.made.settings.llm)
    publish(folder, taxonomy, rows, result.report)
