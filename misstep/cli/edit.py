"""`misstep edit DIR VERB`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option, Typer, echo

from misstep.cli import options
from misstep.cli.summary import show_change
from misstep.schema.errors import MisstepError

if TYPE_CHECKING:
    from misstep.jobs.edit import Editor

Id = Annotated[str, Argument(metavar="ID", help="A category's id or name.")]
PatternId = Annotated[str, Argument(metavar="PATTERN", help="A pattern's id or name.")]
Pending = Annotated[list[str] | None, Argument(metavar="[ID]...", help="By default, all.")]
Name = Annotated[str | None, Option(help="A name for the category that results.")]
Question = Annotated[str | None, Option(help="The yes-or-no question that annotators ask.")]
Sheet = Annotated[Path, Argument(help="An .xlsx or .csv file.")]

edit = Typer(name="edit", no_args_is_help=True)


@edit.callback()
def _open(context: Context, folder: options.Folder) -> None:
    """Curate a taxonomy. Each edit makes a version, and can be undone."""
    context.obj = folder


def _editor(context: Context) -> "Editor":
    from misstep.jobs.edit import Editor

    return Editor(context.obj)


@edit.command()
def rename(
    context: Context,
    category: Annotated[str | None, Argument(metavar="[ID]", help="Its id or name.")] = None,
    name: Annotated[str | None, Argument(help="Its new name.")] = None,
    llm: Annotated[str | None, Option(metavar="SPEC", help="Have this LLM rename all.")] = None,
) -> None:
    """Rename one category, or have an LLM rename all that no person has named."""
    if llm and category is None:
        show_change(_editor(context).rename_all(llm))
    elif category is not None and name is not None and not llm:
        show_change(_editor(context).rename(category, name))
    else:
        raise MisstepError("Give a category's id and its new name, or else --llm alone.")


@edit.command()
def redefine(
    context: Context,
    category: Id,
    definition: Annotated[str | None, Argument(help="Its new definition.")] = None,
    question: Question = None,
) -> None:
    """Reword a category's definition or question. No row moves."""
    show_change(_editor(context).redefine(category, definition, question=question))


@edit.command()
def merge(
    context: Context,
    category: Id,
    others: Annotated[list[str], Argument(help="The categories that join it.")],
    name: Name = None,
) -> None:
    """Merge categories into the first, which keeps its id."""
    show_change(_editor(context).merge(category, *others, name=name))


@edit.command()
def split(
    context: Context,
    category: Id,
    patterns: Annotated[
        list[str] | None, Argument(help="Those that leave. By default, the least like the rest.")
    ] = None,
    name: Name = None,
) -> None:
    """Make some of a category's patterns a new category."""
    show_change(_editor(context).split(category, *patterns or (), name=name))


@edit.command()
def move(
    context: Context, category: Id, family: Annotated[str, Argument(help="inference or grounding.")]
) -> None:
    """File a category under the other family."""
    show_change(_editor(context).move(category, family))


@edit.command()
@options.with_options("reading", options.reading)
def add(
    context: Context,
    name: Annotated[str, Argument(help="The new category's name.")],
    files: Annotated[list[Path] | None, Argument(help="Files of example rows.")] = None,
    example: Annotated[list[str] | None, Option(help="An explanation. Repeat it.")] = None,
    definition: Annotated[str | None, Option(help="One sentence.")] = None,
    question: Question = None,
    family: Annotated[str | None, Option(help="By default, as the examples suggest.")] = None,
    *,
    reading: options.Keywords,
) -> None:
    """Add a category from a definition, or from three or more examples. Rows like them join."""
    from misstep.corpus import read_corpus
    from misstep.store.folder import open_taxonomy

    examples = example or []
    if files:
        remembered = open_taxonomy(context.obj).made.settings.columns
        fields = read_corpus(files, **reading, remembered=remembered).fields
        examples += fields.filter(fields["left_out"].is_null())["explanation"].to_list()
    editor = _editor(context)
    show_change(editor.add(name, examples, definition=definition, question=question, family=family))


@edit.command()
def delete(context: Context, category: Id) -> None:
    """Remove a category. Its rows go to their next best category, or to none."""
    show_change(_editor(context).delete(category))


@edit.command()
def move_pattern(context: Context, pattern: PatternId, category: Id) -> None:
    """File a pattern, with its rows, under another category."""
    show_change(_editor(context).move_pattern(pattern, category))


@edit.command()
def rename_pattern(
    context: Context, pattern: PatternId, name: Annotated[str, Argument(help="Its new name.")]
) -> None:
    """Give a pattern another name."""
    show_change(_editor(context).rename_pattern(pattern, name))


@edit.command()
def triage(
    context: Context,
    category: Id,
    severity: Annotated[str | None, Option(help="low, medium, high, critical or none.")] = None,
    remedy: Annotated[str | None, Option(help="How to fix it. An empty text clears it.")] = None,
) -> None:
    """Give a category a severity and a note on its remedy."""
    show_change(_editor(context).triage(category, severity, remedy))


@edit.command()
def assign(
    context: Context,
    category: Annotated[str, Argument(metavar="ID", help="A category's id or name, or none.")],
    explanations: Annotated[list[str], Argument(help="Whole explanations.")],
) -> None:
    """Put explanations in a category. Rows like them may follow."""
    show_change(_editor(context).assign(explanations, None if category == "none" else category))


@edit.command()
def approve(context: Context, categories: Pending = None) -> None:
    """Accept new categories that wait for approval."""
    show_change(_editor(context).approve(*categories or ()))


@edit.command()
def reject(context: Context, categories: Pending = None) -> None:
    """Turn down new categories that wait for approval."""
    show_change(_editor(context).reject(*categories or ()))


@edit.command()
def sample(
    context: Context,
    sheet: Sheet,
    per_category: Annotated[int, Option(help="How many rows of each.")] = 20,
    seed: Annotated[int, Option(help="Another seed draws other rows.")] = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """Write some rows of each category to a spreadsheet, for a spot check."""
    rows = _editor(context).sample(sheet, per_category=per_category, seed=seed, overwrite=overwrite)
    echo(f"Wrote {rows:,} rows to {sheet}. Fill in is_right and, for a no, right_category.")
    echo(f"Then run: misstep edit {context.obj} correct {sheet}")


@edit.command()
def correct(
    context: Context,
    sheet: Sheet,
    dry_run: Annotated[bool, Option("--dry-run", help="Only measure; change no label.")] = False,
    encoding: options.Encoding = None,
) -> None:
    """Read a spot check or the report's CSV back: show precision, and learn from the answers."""
    from misstep.curation.changes import Edited

    check = _editor(context).correct(sheet, encoding=encoding, dry_run=dry_run)
    for row in check.precision.to_dicts():
        echo(
            f"{row['precision']:>5.0%}  {row['name']}: {row['right']} of {row['checked']} right "
            f"(95% interval {row['low']:.0%} to {row['high']:.0%})"
        )
    if whole := check.overall:
        echo(f"{whole.estimate:>5.0%}  in all (95% interval {whole.low:.0%} to {whole.high:.0%})")
    if check.change:
        show_change(Edited(check.change, check.taxonomy))
    else:
        echo("No label was changed.")


@edit.command()
def undo(context: Context) -> None:
    """Take back the latest change that still stands. Batches stay."""
    show_change(_editor(context).undo())
