"""One state of a folder, as the page shows it. Each part is worked out when first asked for."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Any, get_args

import polars as pl

from misstep.curation.undo import latest_standing
from misstep.reports.contents import count_contents
from misstep.reports.page import Controls, packed_json, render_page
from misstep.reports.sample import page_columns, rows_numbered, sampled_rows
from misstep.reports.sections import Sections, lookups, page_charts, render_sections
from misstep.reports.study import Study, prepare
from misstep.schema.errors import MisstepError
from misstep.schema.taxonomy import Severity, Taxonomy
from misstep.store.batches import load_rows
from misstep.store.classifiers import load_corrections


def stamp_of(taxonomy: Taxonomy) -> str:
    """A hash of the taxonomy. Unlike its version, it changes with a new batch or a hand edit."""
    return sha256(taxonomy.model_dump_json().encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Snapshot:
    stamp: str
    study: Study
    table: pl.DataFrame  # the input's own columns
    listed: pl.DataFrame  # the rows that the page holds
    columns: pl.DataFrame  # what it holds of them

    @cached_property
    def sections(self) -> Sections:
        contents = count_contents(self.study, self.table)
        return render_sections(contents, page_charts(contents), self.listed)

    def html(self) -> str:
        styles, markup, *scripts = (
            files(__package__).joinpath("assets", name).read_text("utf-8")
            for name in (
                *("review.css", "controls.html"),
                *("dialogs.js", "updates.js", "edits.js", "controls.js", "keys.js"),
            )
        )
        markup += f'<script id="packed-state" type="text/plain">{packed_json(self.state)}</script>'
        rows = packed_json(self.columns.to_dict(as_series=False))
        controls = Controls(styles, markup, "\n".join(scripts))
        return render_page(self.study, self.sections, rows, len(self.listed), controls)

    @property
    def state(self) -> dict[str, Any]:
        """What the controls show."""
        taxonomy = self.study.taxonomy
        return {
            "stamp": self.stamp,
            "version": taxonomy.version,
            "undoes": latest_standing(taxonomy),
            "severities": get_args(Severity),
            "categories": [
                category.model_dump() | {"family": taxonomy.family_of(category.id)}
                for category in self.study.categories.values()
            ],
            "pending": len(taxonomy.pending),
            "successors": {retired.category.id: retired.successor for retired in taxonomy.retired},
            "uncategorised": self.study.listable - len(self.study.assigned),
        }

    def update_from(self, shown: "Snapshot | None") -> dict[str, Any]:
        """What a page that shows another snapshot needs. Unchanged columns are not sent."""
        old = shown.columns.to_dict() if shown else {}
        return {
            "state": self.state,
            "lookups": lookups(self.study, len(self.listed)),
            "columns": {
                column.name: column.to_list()
                for column in self.columns
                if column.name not in old or not column.equals(old[column.name])
            },
        }

    def explanations(self, numbers: list[int]) -> list[str]:
        """The whole texts of some rows, which the page may hold only the start of."""
        rows = self.study.rows.filter(pl.col("row").is_in(numbers))
        if len(rows) < len(set(numbers)):
            raise MisstepError("The folder has no row with one of those numbers.")
        return rows["explanation"].drop_nulls().unique(maintain_order=True).to_list()


def take_snapshot(folder: Path, taxonomy: Taxonomy, earlier: Snapshot | None) -> Snapshot:
    """A new snapshot, which keeps the `earlier` one's rows and order unless batches changed."""
    rows = load_rows(folder, taxonomy)
    # Nobody can check a label without its text, and this page is not one to share.
    options = taxonomy.made.settings.report.model_copy(update={"texts": True})
    study = prepare(taxonomy, rows, options)
    if earlier and _inputs(earlier.study.taxonomy) == _inputs(taxonomy):
        listed = rows_numbered(study, earlier.listed["row"])
    else:
        listed = sampled_rows(study)
    checked = load_corrections(folder, taxonomy)["explanation"].implode()
    is_checked = study.rows["explanation"].gather(listed["row"] - 1).is_in(checked)
    columns = page_columns(study, listed).with_columns(checked=is_checked)
    return Snapshot(stamp_of(taxonomy), study, rows.table, listed, columns)


def _inputs(taxonomy: Taxonomy) -> list[str]:
    return [batch.fields for batch in taxonomy.batches]
