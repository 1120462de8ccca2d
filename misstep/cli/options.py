"""The options that several commands share."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Command = Callable[..., None]
Keywords = dict[str, Any]  # for a job

Inputs = Annotated[
    list[Path], Argument(help="Files or folders of explanations, or evaluation logs.")
]
Folder = Annotated[Path, Argument(help="A taxonomy's folder.")]
Out = Annotated[Path, Option(help="The folder to write.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what an earlier run wrote there.")]
Seed = Annotated[int | None, Option(help="The same rows and seed give the same categories.")]
Categories = Annotated[int | None, Option(help="How many. By default the data decides.")]
Llm = Annotated[
    str | None, Option(metavar="SPEC", help="An LLM to merge and name them, such as openai:MODEL.")
]
Restate = Annotated[
    int | None,
    Option(metavar="N", help="Have the LLM restate up to N explanations, and cluster those."),
]
RememberedLlm = Annotated[
    str | None,
    Option(metavar="SPEC", help="An LLM to name new categories. Remembered; 'none' forgets it."),
]
Approval = Annotated[bool | None, Option(help="Whether new categories wait for you. Remembered.")]
Encoding = Annotated[str | None, Option(help="Of text files, if not UTF-8.")]
Encoder = Annotated[str | None, Option(help="english, multilingual, a hub model or a folder.")]
Dask = Annotated[
    str | None, Option(metavar="ADDRESS", help="Embed and label on this Dask scheduler's workers.")
]
DryRun = Annotated[bool, Option("--dry-run", help="Count the calls and tokens, and send nothing.")]
MaxCalls = Annotated[int | None, Option(help="Stop after this many calls.")]
Concurrency = Annotated[int, Option(help="Calls under way at one time.")]
CallsPerMinute = Annotated[float | None, Option(help="For all LLMs together.")]
ReplyTokens = Annotated[int | None, Option(help="The most tokens in one reply.")]
TraceColumn = Annotated[str | None, Option(help="The column with the reasoning.")]


def with_options(name: str, group: Callable[..., Any]) -> Callable[[Command], Command]:
    """Give a command the parameters of `group`, and pass what that returns to it as `name`."""
    shared = signature(group).parameters

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> None:
            gathered = group(**{key: given.pop(key) for key in shared})
            command(**given, **{name: gathered})

        own = signature(command)
        kept = [parameter for key, parameter in own.parameters.items() if key != name]
        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*kept, *shared.values())]
        run.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _input(help: str, metavar: str = "NAME", **limits: Any) -> Any:
    return Option(help=help, rich_help_panel="Reading the input", metavar=metavar, **limits)


def reading(
    explanation_column: Annotated[
        str | None, _input("Why it is wrong. Any column may be a path: a.b[].c")
    ] = None,
    step_column: Annotated[str | None, _input("The faulty step's text.")] = None,
    id_column: Annotated[str | None, _input("The row's id.")] = None,
    model_column: Annotated[str | None, _input("The model that wrote the step.")] = None,
    dataset_column: Annotated[str | None, _input("The dataset that it came from.")] = None,
    family_column: Annotated[str | None, _input("Its track: inference or grounding.")] = None,
    faithful_column: Annotated[str | None, _input("Pass or fail; true where it is right.")] = None,
    unfaithful_column: Annotated[str | None, _input("True where the step is faulty.")] = None,
    score_column: Annotated[str | None, _input("A graded score, in place of a verdict.")] = None,
    pass_at_least: Annotated[float | None, _input("The lowest score that passes.", "X")] = None,
    pass_at_most: Annotated[float | None, _input("The highest, if lower is better.", "X")] = None,
    first_step: Annotated[
        int | None, _input("The number of a trace's first step.", "0|1", min=0, max=1)
    ] = None,
    where: Annotated[
        list[str] | None, _input("Read only such rows; != for the others.", "NAME=VALUE")
    ] = None,
    encoding: Annotated[str | None, _input("Of text files, if not UTF-8.")] = None,
    sheet: Annotated[str | None, _input("The workbook's sheet.")] = None,
) -> Keywords:
    from misstep.schema.rows import Columns

    columns = Columns(
        explanation=explanation_column,
        step=step_column,
        id=id_column,
        model=model_column,
        dataset=dataset_column,
        family=family_column,
        faithful=faithful_column,
        unfaithful=unfaithful_column,
        score=score_column,
        pass_at_least=pass_at_least,
        pass_at_most=pass_at_most,
        first_step=first_step,
        where=tuple(filter(None, where)) if where else None,
    )
    return {"columns": columns, "encoding": encoding, "sheet": sheet}


def _report(*names: str, help: str, metavar: str | None = None) -> Any:
    return Option(*names, help=help, rich_help_panel="The report", metavar=metavar)


def reporting(
    by: Annotated[
        list[str] | None, _report(help="A column to compare by. '' for none.", metavar="NAME")
    ] = None,
    totals: Annotated[
        str | None, _report(help="Steps checked per group, for rates. '' for none.", metavar="FILE")
    ] = None,
    texts: Annotated[
        bool | None, _report("--texts/--no-texts", help="Whether it quotes the rows.")
    ] = None,
) -> Keywords:
    from misstep.reports.totals import read_totals
    from misstep.schema.taxonomy import ReportOptions

    given: Keywords = {}
    if by:
        given["by"] = list(dict.fromkeys(filter(None, by)))
    if totals is not None:
        given["totals"] = read_totals(totals) if totals else []
    if texts is not None:
        given["texts"] = texts
    return {"report": ReportOptions(**given) if given else None}
