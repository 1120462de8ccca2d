"""What several commands end with: a table of categories, or a change."""

from typing import TYPE_CHECKING

from typer import echo

from misstep.cli.printing import console, show_notes

if TYPE_CHECKING:
    from misstep.curation.changes import Edited
    from misstep.curation.result import Result


def show(result: "Result") -> None:
    from rich.table import Column, Table

    from misstep.reports.findings import disputed_sentence
    from misstep.reports.words import reasons_for
    from misstep.store.folder import TAXONOMY
    from misstep.store.outputs import LABELS_FILE, REPORT_FILE

    taxonomy = result.taxonomy
    labelled = sum(category.count for category in taxonomy.categories)
    numbers = (Column(name, justify="right") for name in ("Rows", "Share", "Stability"))
    has_families = result.report.families_fit
    table = Table("Category", *["Family"] * has_families, *numbers, box=None, pad_edge=False)
    for category in (category for category in taxonomy.categories if category.count):
        table.add_row(
            category.name,
            *[taxonomy.family_of(category.id).capitalize()] * has_families,
            f"{category.count:,}",
            f"{category.count / labelled:.1%}",
            "" if category.stability is None else f"{category.stability:.2f}",
        )
    if labelled:
        console().print("", table, "")
    echo(f"{labelled:,} of {taxonomy.rows:,} rows have a category.")
    reasons = reasons_for(result.report.unit)
    for reason, count in taxonomy.unassigned.items():
        echo(f"{count:,} left out: {reasons[reason]}.")
    if "disputed" in result.report.tables:
        echo(f"{disputed_sentence(len(result.report.tables['disputed']))} The report shows them.")
    show_notes([*result.notes, *result.report.notes])
    if result.folder:
        paths = (result.folder / name for name in (TAXONOMY, LABELS_FILE, REPORT_FILE))
        echo(f"Wrote {', '.join(str(path) for path in paths if path.exists())}")


def show_change(edited: "Edited") -> None:
    show_notes(edited.notes)
    change = edited.change
    echo(f"Version {change.version}: {change.summary}")
    if change.rows_moved:
        echo(f"{change.rows_moved:,} rows changed category.")
    if change.action == "correct":
        echo(f"The classifier learnt from that, and moved {change.rows_followed:,} other rows.")
    for category in (c for c in edited.taxonomy.categories if c.id in change.categories):
        echo(f"  {category.id}: {category.name} ({category.count:,} rows)")
