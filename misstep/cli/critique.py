"""`misstep critique`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from misstep.cli import options
from misstep.cli.printing import show_notes
from misstep.cli.running import run_job

if TYPE_CHECKING:
    from misstep.jobs.critique import Critiques


def critique(
    traces: Annotated[
        list[Path], Argument(help="Files or folders of reasoning traces or transcripts.")
    ],
    llm: Annotated[
        list[str], Option(metavar="SPEC", help="A judge, such as openai:MODEL. Repeat for a panel.")
    ],
    out: Annotated[Path, Option(help="The folder to write. The same folder again resumes.")],
    taxonomy: Annotated[
        list[Path] | None,
        Option(help="A misstep folder, a codebook or a GRACE track file, to choose from."),
    ] = None,
    reference: Annotated[bool, Option(help="Show the judges the reference answer.")] = False,
    first_error: Annotated[
        bool, Option("--first-error", help="Ask only for the first faulty step.")
    ] = False,
    dry_run: options.DryRun = False,
    max_calls: options.MaxCalls = None,
    concurrency: options.Concurrency = 4,
    calls_per_minute: options.CallsPerMinute = None,
    context_tokens: Annotated[
        int | None, Option(help="Judge longer runs in parts, and report longer traces.")
    ] = None,
    reply_tokens: options.ReplyTokens = None,
    trace_column: options.TraceColumn = None,
    encoding: options.Encoding = None,
) -> None:
    """Have LLMs judge and explain each step of raw traces."""
    result: Critiques = run_job("critique", **locals())
    show_notes(result.notes)
    typer.echo(_plan(result) if dry_run else _outcome(result))
    steps = result.summary.steps
    if result.calls_made and steps["missing"] == sum(steps.values()):
        raise typer.Exit(1)


def _plan(result: "Critiques") -> str:
    owed, summary = result.owed, result.summary
    too_long = {gap.trace for gap in summary.gaps if gap.kind == "too_long"}
    return (
        f"{summary.traces:,} traces need {owed.calls:,} calls, with about {owed.input_tokens:,} "
        f"input and {owed.output_tokens:,} output tokens. Nothing was sent."
    ) + (f"\n{len(too_long):,} trace(s) are too long." if too_long else "")


def _outcome(result: "Critiques") -> str:
    summary = result.summary
    steps = ", ".join(f"{count:,} {name}" for name, count in summary.steps.items())
    lines = [f"{summary.traces:,} traces, {result.calls_made:,} calls made. Steps: {steps}."]
    for name, kappa in (("verdicts", summary.kappa), ("categories", summary.category_kappa)):
        if kappa is not None:
            lines.append(f"Fleiss' kappa on {name}: {kappa:.2f}")
    if summary.tiers:
        lines.append("Agreement: " + ", ".join(f"{n:,} {t}" for t, n in summary.tiers.items()))
    examples = {(gap.judge, gap.kind): gap for gap in summary.gaps}
    for key, count in Counter((gap.judge, gap.kind) for gap in summary.gaps).items():
        gap = examples[key]
        lines.append(f"{gap.judge}: {count:,} missing, such as {gap.trace!r}: {gap.error}")
    if summary.gaps:
        lines.append("Run the same command again to ask for what is missing.")
    return "\n".join([*lines, f"Wrote {result.path}"])
