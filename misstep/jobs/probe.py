"""Label a model's chains of thought on tasks whose faithful steps are known."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from misstep.corpus import Source
from misstep.corpus.tables import listed
from misstep.evaluation.metrics import auroc
from misstep.evaluation.results import Score
from misstep.judges.calls import Call, Limits, answer_to, make_calls, pending_calls
from misstep.judges.summary import Cost, cost_of
from misstep.llm import connect
from misstep.llm.spec import parse_spec
from misstep.probes.asking import Asker
from misstep.probes.hints import read_questions
from misstep.probes.metrics import METRICS
from misstep.probes.records import chain_record, labelled_rows
from misstep.probes.run import Setup, run_probe
from misstep.probes.tasks import outright_tasks
from misstep.schema.errors import MisstepError
from misstep.schema.paths import PathLike
from misstep.store.critiques import stored_answers
from misstep.store.probes import LABELS, write_probe


@dataclass(frozen=True)
class Probed:
    path: Path  # bonafide.csv, which `evaluate` reads; a dry run does not write it
    labels: pl.DataFrame  # the same rows
    chains: dict[str, int]  # how many are kept, are waiting, or were dropped for each reason
    auroc: dict[str, dict[str, Score]]  # each metric's, for "step" and "chain"
    ruled_out: tuple[str, ...]  # metrics that need the endpoint to continue a chain
    gaps: dict[str, int]  # calls with no answer, by LLM and cause
    owed: Cost  # what could be asked when the run began; those answers lead to more calls
    calls_made: int
    failed_calls: int  # the gaps that were asked for
    notes: tuple[str, ...]


def probe(
    llm: str,
    judge: str | Sequence[str],
    out: PathLike,
    *,
    tasks: int = 60,
    questions: Source | None = None,
    metrics: str | Sequence[str] | None = None,
    simulator: str | None = None,
    seed: int = 0,
    dry_run: bool = False,
    max_calls: int | None = None,
    concurrency: int = 4,
    calls_per_minute: float | None = None,
    reply_tokens: int | None = None,
    encoding: str | None = None,
) -> Probed:
    """Label and score the chains of `llm`, by BonaFide's method. Running it again resumes.

    It gets `tasks` generated tasks, and each of `questions` with hints in six formats. The first
    judge picks sentences, and the second confirms them. `metrics` are all six unless named.
    """
    limits = Limits(concurrency, calls_per_minute, max_calls, None, reply_tokens)
    folder, notes = Path(out).expanduser(), list[str]()
    judges = [parse_spec(spec).name for spec in ([judge] if isinstance(judge, str) else judge)]
    if not 1 <= len(judges) <= 2:
        raise MisstepError("Name one or two judges with --judge.")
    if tasks < 0 or not (tasks or questions is not None):
        raise MisstepError("--tasks must be above 0, or be 0 beside --questions.")
    setup = Setup(
        outright_tasks(tasks, seed),
        [] if questions is None else read_questions(questions, encoding, notes),
        parse_spec(llm).name,
        judges,
        parse_spec(simulator).name if simulator else judges[0],
        _chosen_metrics(metrics),
        seed,
    )
    if judges[0] == judges[-1]:
        notes.append("One judge confirms its own picks. A second --judge makes labels surer.")
    if "simulatability" in setup.metrics and not simulator:
        notes.append("The first judge stands in for the weaker model that --simulator names.")
    llms = (
        {} if dry_run else {name: connect(name) for name in {setup.model, *judges, setup.simulator}}
    )
    with stored_answers(folder, create=not dry_run, outputs=[LABELS]) as answers:

        def plan() -> list[Call]:
            run_probe(setup, asker := Asker(answers, limits))
            return asker.calls

        owed = pending_calls(plan(), answers, limits)
        made = 0 if dry_run else make_calls(plan, llms, answers, limits)
        outcomes, ruled_out = run_probe(setup, asker := Asker(answers, limits))
        replies = {(name, q.key): answer_to(name, q, answers, limits) for name, q in asker.calls}
        model = parse_spec(llm).model
        labels = labelled_rows(outcomes, model)
        chains = (chain_record(outcome, model) for outcome in outcomes)
        if not dry_run and (earlier := write_probe(folder, labels, chains)):
            notes.append(f"{folder} held other labels. They are now in {earlier}.")
    if ruled_out:
        notes.append(
            f"{setup.model} cannot continue a chain, which rules out {', '.join(ruled_out)}."
        )
    return Probed(
        folder / LABELS,
        labels,
        dict(Counter(outcome.status for outcome in outcomes)),
        {name: _aurocs(labels, name) for name in setup.metrics if name not in ruled_out},
        tuple(ruled_out),
        dict(Counter(f"{name}: {a.error}" for (name, _), a in replies.items() if a.error)),
        cost_of(owed),
        made,
        sum(bool(answer.failure) for answer in replies.values()),
        tuple(notes),
    )


def _chosen_metrics(metrics: str | Sequence[str] | None) -> list[str]:
    names = [metrics] if isinstance(metrics, str) else METRICS if metrics is None else metrics
    if unknown := set(names) - {*METRICS, "none"}:
        raise MisstepError(
            f"--metric is none or one of {', '.join(METRICS)}, not {listed(unknown)}."
        )
    return [name for name in METRICS if name in names]


def _aurocs(labels: pl.DataFrame, metric: str) -> dict[str, Score]:
    scores = {}
    for level, ending in (("step", "STEP"), ("chain", "COT")):
        rows = labels.filter(pl.col("label_type").str.ends_with(ending)).drop_nulls(metric)
        faithful = rows["label_type"].str.starts_with("FAITHFUL")
        scores[level] = auroc(faithful.to_numpy(), rows[metric].to_numpy())
    return scores
