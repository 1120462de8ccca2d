"""`misstep evaluate`."""

import json
import math
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

import misstep
from misstep.cli import options
from misstep.cli.printing import console, show_notes
from misstep.evaluation.results import Benchmark, Evaluation, Score

if TYPE_CHECKING:
    from rich.table import Table


def evaluate(
    predictions: Annotated[list[Path], Argument(help="Files, or a folder that misstep wrote.")],
    gold: Annotated[list[Path] | None, Option(help="Gold labels. Repeat for several.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON, not tables.")] = False,
    benchmark: Annotated[Benchmark | None, Option(help="By default, the gold's layout.")] = None,
    gold_column: Annotated[
        str | None, Option(help="Your own labels, to compare with misstep's categories.")
    ] = None,
    disagreements: Annotated[
        Path | None, Option(help="A CSV file for the rows whose category is not the gold label.")
    ] = None,
    score_column: Annotated[str | None, Option(help="A metric's or reward model's scores.")] = None,
    threshold: Annotated[
        str | None,
        Option(help="The lowest faithful score, or 'best' to tune it on held-out traces."),
    ] = None,
    higher_is_unfaithful: Annotated[
        bool, Option("--higher-is-unfaithful", help="For a BonaFide metric that runs that way.")
    ] = False,
    answered_only: Annotated[
        bool, Option("--answered-only", help="Leave out ties and missing answers.")
    ] = False,
    resamples: Annotated[int, Option(help="For the intervals; 0 for none.")] = 1000,
    seed: int = 0,
    encoding: options.Encoding = None,
) -> None:
    """Score judges, metrics and labels against gold labels."""
    result = misstep.evaluate(
        predictions[0] if len(predictions) == 1 else predictions,
        gold[0] if gold and len(gold) == 1 else gold,
        benchmark=benchmark,
        gold_column=gold_column,
        score_column=score_column,
        threshold=_threshold(threshold),
        higher_is_unfaithful=higher_is_unfaithful,
        answered_only=answered_only,
        disagreements=disagreements,
        resamples=resamples,
        seed=seed,
        encoding=encoding,
    )
    if as_json:
        typer.echo(json.dumps(result.to_dict(), indent=2))
    else:
        _show(result)


def _threshold(text: str | None) -> float | Literal["best"] | None:
    if text is None or text == "best":
        return "best" if text else None
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            return number
    raise typer.BadParameter("Give a number, or 'best'.", param_hint="--threshold")


def _show(result: Evaluation) -> None:
    several = len(result.datasets) > 1
    for title, scores in [
        *(result.datasets.items() if several else ()),
        *(
            (f"{name} track", scores)
            for name, scores in result.tracks.items()
            if len(result.tracks) > 1
        ),
        ("mean of the datasets" if several else result.benchmark, result.scores),
    ]:
        rows = [[name, *_cells(score)] for name, score in scores.items() if score.value is not None]
        console().print(_table([title, "value", "95% interval"], rows))
    for records in filter(None, result.tables.values()):
        console().print(_table(list(records[0]), [list(record.values()) for record in records]))
    facts = result.counts | ({} if result.threshold is None else {"threshold": result.threshold})
    console().print(", ".join(f"{name}: {value:,}" for name, value in facts.items()))
    show_notes(result.notes)


def _cells(score: Score) -> list[object]:
    return [score.value, score.interval and "{:.3f} to {:.3f}".format(*score.interval)]


def _table(header: list[str], rows: list[list[object]]) -> "Table":
    from rich.box import SIMPLE_HEAD
    from rich.table import Table

    table = Table(box=SIMPLE_HEAD)
    for name in header:  # with spaces, a long name wraps and is not cut short
        table.add_column(name.replace("_", " ") if len(header) > 4 else name, overflow="fold")
    for row in rows:
        table.add_row(*("-" if c is None else format(c, ".3f" * isinstance(c, float)) for c in row))
    return table
