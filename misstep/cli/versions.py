"""`misstep diff` and `misstep history`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, echo

import misstep
from misstep.cli.options import Folder

if TYPE_CHECKING:
    from misstep.schema.taxonomy import Change


def diff(
    folder: Folder,
    old: Annotated[int | None, Argument(help="By default, the one before NEW.")] = None,
    new: Annotated[int | None, Argument(help="By default, the latest version.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print it as JSON.")] = False,
) -> None:
    """Show what changed between two versions of a taxonomy."""
    found = misstep.diff(folder, old, new)
    if as_json:
        echo(found.model_dump_json(indent=2))
        return
    echo(f"From version {found.old_version} to version {found.new_version}")
    for change in found.changes:
        echo(_line(change))
    for entry in found.added:
        echo(f"+ {entry.id}: {entry.name} ({entry.family}, {entry.count:,} rows)")
    for entry in found.removed:
        echo(f"- {entry.id}: {entry.name}" + f", now in {entry.successor}" * bool(entry.successor))
    for field in found.changed:
        echo(f"~ {field.id}: {field.field} was {field.old!r}, is {field.new!r}")
    moved = sum(move.rows for move in found.moves)
    echo(f"{moved:,} of the {found.rows_compared:,} rows that both have changed category.")
    for move in found.moves:
        echo(f"  {move.rows:>7,}  {move.old or '(unassigned)'} -> {move.new or '(unassigned)'}")
    for verb, batches in (("added", found.batches_added), ("removed", found.batches_removed)):
        if batches:
            echo(f"Batches {verb}: {', '.join(batches)}")


def history(folder: Folder) -> None:
    """List a taxonomy's versions, its batches, and the categories that wait for approval."""
    from misstep.store.folder import open_taxonomy

    taxonomy = open_taxonomy(folder)
    echo("Versions")
    for change in taxonomy.history:
        echo(_line(change))
    echo("Batches")
    for batch in taxonomy.batches:
        corrected = (f"replaces {old}" for old, new in taxonomy.replaced.items() if new == batch.id)
        about = ", ".join([f"{batch.rows:,} rows", *batch.files, *corrected])
        echo(f"  {batch.id}  {batch.date}  {about}")
    for category in (proposal.category for proposal in taxonomy.pending):
        echo(f"Waiting for approval: {category.id}, {category.name}. {category.definition}")
        for example in category.examples:
            echo(f"  {example[:200]!r}")


def _line(change: "Change") -> str:
    return f"  {change.version:>3}  {change.date}  {change.summary}"
