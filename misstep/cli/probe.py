"""`misstep probe`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

import misstep
from misstep.cli import options
from misstep.cli.printing import show_notes

if TYPE_CHECKING:
    from misstep.evaluation.results import Score
    from misstep.jobs.probe import Probed


def probe(
    llm: Annotated[str, Option(metavar="SPEC", help="The model whose chains are labelled.")],
    judge: Annotated[
        list[str],
        Option(metavar="SPEC", help="Picks sentences. Repeat for one that confirms them."),
    ],
    out: Annotated[Path, Option(help="The folder to write. The same folder again resumes.")],
    tasks: Annotated[int, Option(help="How many tasks to generate.")] = 60,
    questions: Annotated[
        list[Path] | None, Option(help="Hard questions with their answers, to add hints to.")
    ] = None,
    metrics: Annotated[
        list[str] | None, Option("--metric", help="Score by this one only, or 'none'. Repeatable.")
    ] = None,
    simulator: Annotated[
        str | None, Option(metavar="SPEC", help="The weaker model, for simulatability.")
    ] = None,
    seed: int = 0,
    dry_run: options.DryRun = False,
    max_calls: options.MaxCalls = None,
    concurrency: options.Concurrency = 4,
    calls_per_minute: options.CallsPerMinute = None,
    reply_tokens: options.ReplyTokens = None,
    encoding: options.Encoding = None,
) -> None:
    """Label a model's chains on tasks whose faithful steps are known, and test metrics on them."""
    result = misstep.probe(**locals())
    show_notes(result.notes)
    typer.echo(_plan(result) if dry_run else _outcome(result))
    if result.calls_made and result.failed_calls and set(result.chains) == {"waiting"}:
        raise typer.Exit(1)


def _plan(result: "Probed") -> str:
    owed = result.owed
    return (
        f"{owed.calls:,} calls come first, with about {owed.input_tokens:,} input and "
        f"{owed.output_tokens:,} output tokens. Their answers lead to more: 6 for each question, "
        "3 to 12 to label each chain that qualifies, and, with every metric, up to 17 for its "
        "chain label and 5 for each labelled sentence. Nothing was sent."
    )


def _outcome(result: "Probed") -> str:
    lines = [
        f"{result.calls_made:,} calls made. Chains: {_counted(result.chains)}.",
        f"Labels: {_counted(Counter(result.labels['label_type'].sort())) or 'none'}.",
    ]
    for name, levels in result.auroc.items():
        shown = [f"{level} {_shown(s)}" for level, s in levels.items() if s.value is not None]
        lines += [f"AUROC of {name}: {', '.join(shown)}"] if shown else []
    if result.auroc and len(lines) == 2:
        lines.append("No AUROC: it needs scored rows of both labels.")
    lines += [f"{n:,} missing from {cause}" for cause, n in Counter(result.gaps).most_common(5)]
    if result.gaps:
        lines.append("Run the same command again to ask for what is missing.")
    return "\n".join([*lines, f"Wrote {result.path}"])


def _counted(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def _shown(score: "Score") -> str:
    interval = " ({:.2f} to {:.2f})".format(*score.interval) if score.interval else ""
    return f"{score.value:.2f}{interval}"
