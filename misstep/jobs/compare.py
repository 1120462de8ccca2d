"""What got better or worse between two runs of an evaluation."""

import logging
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from misstep.corpus import Source, read_corpus
from misstep.corpus.sources import file_names
from misstep.curation.result import Result
from misstep.embeddings.user_encoders import TextEncoder
from misstep.jobs.discover import discover
from misstep.jobs.label import label
from misstep.reports.compare import summary
from misstep.reports.compare.changes import case_table, find_changes
from misstep.reports.compare.model import Changes
from misstep.reports.compare.page import render_comparison
from misstep.reports.redaction import unquoted, unquoted_labels
from misstep.schema.errors import MisstepError, NoReasonsError, TooFewRowsError
from misstep.schema.rows import LABELS, Columns, Corpus, Labelled
from misstep.stats.matching import RUNS, match_runs
from misstep.store.files import Content, replace_file
from misstep.store.output_checks import check_free

log = logging.getLogger(__name__)

Keywords = dict[str, Any]

FILES = ("comparison.html", "comparison.json", "comparison.md", "cases.parquet")
FOUND_TAXONOMY = "taxonomy"
NO_VERDICT = pl.col("faithful").is_null() & pl.col("left_out").is_null()


@dataclass(frozen=True)
class Comparison:
    """Two runs under one taxonomy."""

    changes: Changes = field(repr=False)  # the model of comparison.json
    cases: pl.DataFrame = field(repr=False)  # the table in cases.parquet
    paths: tuple[Path, ...]  # what was written
    notes: tuple[str, ...]  # how the input was read, and anything that went amiss

    @property
    def better(self) -> list[str]:
        return self.changes.better

    @property
    def worse(self) -> list[str]:
        return self.changes.worse

    @property
    def regressed(self) -> bool:
        return self.changes.regressed

    def html(self) -> str:
        return render_comparison(self.changes)

    def json(self) -> str:
        return self.changes.model_dump_json(indent=2)

    def markdown(self) -> str:
        return summary.markdown(self.changes)

    def _repr_markdown_(self) -> str:
        return self.markdown()


def compare(
    before: Source,
    after: Source,
    out: str | os.PathLike[str] | None = None,
    *,
    taxonomy: str | os.PathLike[str] | Result | None = None,
    paired: bool | None = None,
    seed: int = 0,
    categories: int | None = None,
    llm: str | None = None,
    encoder: str | TextEncoder | None = None,
    columns: Columns | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    overwrite: bool = False,
) -> Comparison:
    """Label two runs with one taxonomy, and test each category for a change.

    With no `taxonomy`, one is found in both runs together. With `out`, write the page, the JSON,
    the Markdown summary, the cases and any taxonomy that was found there.
    """
    finding: Keywords = {"seed": seed, "categories": categories, "llm": llm, "encoder": encoder}
    if taxonomy is not None and (given := [name for name in finding if finding[name]]):
        raise MisstepError(f"--{given[0]} is for finding a taxonomy. Leave it or --taxonomy out.")
    reading: Keywords = {"columns": columns or Columns(), "encoding": encoding, "sheet": sheet}
    folder = None if out is None else Path(out).expanduser()
    if folder:
        check_free(folder, FILES, overwrite)

    notes: list[str] = []
    texts = True
    paths = [folder / name for name in FILES] if folder else []
    try:
        if taxonomy is None:
            both = [*_as_list(before), *_as_list(after)]
            home = folder and folder / FOUND_TAXONOMY
            taxonomy = discover(both, home, overwrite=overwrite, **finding, **reading)
            notes += taxonomy.taxonomy.made.warnings
            paths += [home] if home else []
    except (TooFewRowsError, NoReasonsError):
        corpora = [read_corpus(run, needs_reasons=False, **reading) for run in (before, after)]
        # Rows with no verdict need a taxonomy's labels to separate failures from passes.
        if any(c.fields.filter(NO_VERDICT).height for c in corpora):
            raise
        used, runs = None, [_unlabelled(corpus) for corpus in corpora]
        notes += [note for corpus in corpora for note in corpus.notes]
    else:
        results = [label(source, taxonomy, **reading) for source in (before, after)]
        used, runs = results[0].taxonomy, [result.rows for result in results]
        notes += [note for result in results for note in result.notes]
        if not (texts := results[0].options.texts):
            runs = [replace(run, labels=unquoted_labels(run.labels, used)) for run in runs]
            used = unquoted(used)

    log.info("Comparing")
    matched = match_runs(runs[0], runs[1], paired)
    cases = case_table(matched)
    changes = find_changes(matched, cases, used, _names(before, after), texts)
    if not texts:  # a case's id may be its question
        cases = cases.with_columns(pl.col("case").rank("dense").cast(pl.String))
    comparison = Comparison(changes, cases, tuple(paths), tuple(dict.fromkeys(notes)))
    if folder:
        pages = (comparison.html(), comparison.json() + "\n", comparison.markdown())
        contents: list[Content] = [*map(str.encode, pages), cases]
        for name, content in zip(FILES, contents, strict=True):
            replace_file(folder / name, content)
    return comparison


def _as_list(source: Source) -> list[Any]:
    return list(source) if isinstance(source, list | tuple) else [source]


def _unlabelled(corpus: Corpus) -> Labelled:
    labels = pl.DataFrame(schema=LABELS).clear(len(corpus.fields))
    reasons = corpus.fields["left_out"]
    return Labelled(corpus.table, corpus.fields, labels.with_columns(unassigned_reason=reasons))


def _names(before: Source, after: Source) -> list[str]:
    """The runs' file names, or "before" and "after" if those are missing or equal."""
    names = [", ".join(file_names(source)) for source in (before, after)]
    return names if all(names) and names[0] != names[1] else list(RUNS)
