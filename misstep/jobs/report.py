"""Draw a folder's report again, from its stored batches."""

import os
from pathlib import Path

from misstep.curation.changes import changing
from misstep.reports import Report, build_report
from misstep.reports.options import check_options, overlaid
from misstep.schema.errors import MisstepError
from misstep.schema.rows import Labelled
from misstep.schema.taxonomy import ReportOptions, Taxonomy
from misstep.store.batches import load_rows
from misstep.store.files import STORE, replace_file
from misstep.store.folder import TAXONOMY, open_taxonomy
from misstep.store.output_checks import check_free
from misstep.store.outputs import LABELS_FILE, publish


def report(
    folder: str | os.PathLike[str],
    options: ReportOptions | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
) -> Report:
    """Rebuild the labels, the page and the statistics in a taxonomy's folder.

    Each option that is set replaces the one that the folder remembers. With `out`, only the page
    is written, to that file, and the folder is left as it is.
    """
    home = Path(folder).expanduser()
    _check_not_labelled(home)
    if out is not None:
        _check_page(page := Path(out).expanduser(), overwrite)
        _, drawn = _draw(home, open_taxonomy(home), options)
        replace_file(page, drawn.html().encode())
        return drawn
    with changing(home) as taxonomy:
        rows, drawn = _draw(home, taxonomy, options)
        publish(home, taxonomy, rows, drawn)
    return drawn


def _draw(home: Path, taxonomy: Taxonomy, given: ReportOptions | None) -> tuple[Labelled, Report]:
    """Build the report, and record the given options in the taxonomy's settings."""
    rows, settings = load_rows(home, taxonomy), taxonomy.made.settings
    options = overlaid(settings.report, given)
    if options != settings.report:
        check_options(options, rows.table)
    settings.report = options
    return rows, build_report(taxonomy, rows, options)


def _check_not_labelled(home: Path) -> None:
    if (home / LABELS_FILE).exists() and not any((home / n).exists() for n in (TAXONOMY, STORE)):
        raise MisstepError(
            f"{home} holds labels but no taxonomy to draw a report from. If `misstep label` wrote "
            "it, run that command again with --overwrite and any of --by, --totals and --no-texts."
        )


def _check_page(page: Path, overwrite: bool) -> None:
    if page.suffix.lower() not in (".html", ".htm"):
        raise MisstepError(f"--out names the page to write, such as shared.html, and not {page}.")
    check_free(page.parent, [page.name], overwrite)
