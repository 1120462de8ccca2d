"""Predictions and gold labels in; scores with intervals out."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, get_args

import polars as pl

from misstep.corpus import Source
from misstep.corpus.raw_traces import read_traces
from misstep.corpus.spreadsheet import as_csv
from misstep.corpus.tables import listed
from misstep.corpus.trace_labels import FIRST_ERROR, VERDICT, has_column, unknown_verdicts
from misstep.evaluation.bonafide import LABEL, score_bonafide
from misstep.evaluation.bootstrap import Bootstrap
from misstep.evaluation.categories import Comparison, compare, score_categories
from misstep.evaluation.grace import score_grace
from misstep.evaluation.pairing import Pair, pair_up
from misstep.evaluation.results import Benchmark, Evaluation
from misstep.evaluation.retraceqa import score_retraceqa
from misstep.schema.errors import MisstepError
from misstep.schema.traces import Trace
from misstep.store.files import replace_file
from misstep.store.views import LABELS_FILE


def evaluate(
    predictions: Source,
    gold: Source | None = None,
    *,
    benchmark: Benchmark | None = None,
    gold_column: str | None = None,
    score_column: str | None = None,
    threshold: float | Literal["best"] | None = None,
    higher_is_unfaithful: bool = False,
    answered_only: bool = False,
    disagreements: str | os.PathLike[str] | None = None,
    resamples: int = 1000,
    seed: int = 0,
    encoding: str | None = None,
) -> Evaluation:
    """Score judges, a metric or a taxonomy's labels. The gold's layout decides the `benchmark`.

    With no `gold`, the `gold_column` of the predictions is used. `disagreements` names a CSV file
    for the rows whose category differs from the gold label.
    """
    if gold is None and not gold_column:
        raise MisstepError("Give --gold, or a --gold-column that the predictions hold.")
    if min(resamples, seed) < 0:
        raise MisstepError("--resamples and --seed must be 0 or more.")
    notes: list[str] = []
    predicted = read_traces(_labels_in(predictions), notes, encoding=encoding)
    if gold is None:
        pairs = [Pair(trace, trace, "all") for trace in predicted]
    else:
        pairs = pair_up(predicted, read_traces(_labels_in(gold), notes, encoding=encoding), notes)
    by_labels = gold_column or disagreements
    benchmark = benchmark or ("labels" if by_labels else _layout([pair.gold for pair in pairs]))
    for option, is_given, suits in (
        ("--gold-column or --disagreements", by_labels, ["labels"]),
        ("--score-column", score_column, ["retraceqa", "bonafide"]),
        ("--threshold", threshold is not None, ["retraceqa", "bonafide"]),
        ("--threshold best", threshold == "best", ["retraceqa"]),
        ("--higher-is-unfaithful", higher_is_unfaithful, ["bonafide"]),
    ):
        if is_given and benchmark not in suits:
            raise MisstepError(f"{option} does not apply to {benchmark}.")

    bootstrap = Bootstrap(resamples, seed)
    match benchmark:
        case "grace":
            result = score_grace(pairs, bootstrap, answered_only)
        case "retraceqa":
            result = score_retraceqa(pairs, bootstrap, answered_only, score_column, threshold)
        case "bonafide":
            assert threshold != "best"
            result = score_bonafide(pairs, bootstrap, score_column, threshold, higher_is_unfaithful)
        case "labels":
            rows = compare(pairs, gold_column)
            result = score_categories(rows, bootstrap)
            if disagreements:
                _write_disagreements(Path(disagreements).expanduser(), rows)
        case _:
            raise MisstepError(f"The benchmark must be one of {', '.join(get_args(Benchmark))}.")
    paired = (trace for pair in pairs for trace in (pair.gold, pair.predicted))
    if benchmark != "labels" and (unknown := unknown_verdicts(paired)):
        notes.append(f"These are not verdicts, and were read as gaps: {listed(unknown)}.")
    if result.counts.get("unanswered") and not answered_only:
        notes.append("Ties and missing answers count as wrong. --answered-only leaves them out.")
    return replace(result, notes=(*notes, *result.notes))


def _labels_in(source: Source) -> Source:
    """A folder that `discover` or `label` wrote stands for its labels."""
    if not isinstance(source, str | os.PathLike):
        return source
    labels = Path(source, LABELS_FILE).expanduser()
    return labels if labels.is_file() else source


def _layout(gold: Sequence[Trace]) -> Benchmark:
    if has_column(gold[0].record, LABEL):
        return "bonafide"
    if any(has_column(step.record, VERDICT) for trace in gold for step in trace.steps):
        return "grace"
    return "retraceqa" if has_column(gold[0].record, FIRST_ERROR) else "labels"


def _write_disagreements(path: Path, rows: Sequence[Comparison]) -> None:
    table = pl.DataFrame(rows, infer_schema_length=None).drop("trace")
    differing = table.filter(pl.Series([not row.agrees for row in rows]))
    replace_file(path, as_csv(differing))
