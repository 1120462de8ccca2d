"""Score predictions against gold labels, with confidence intervals."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, get_args

import polars as pl

from misstep.corpus import Source
from misstep.corpus.formats.spreadsheet import as_csv
from misstep.corpus.tables import listed
from misstep.corpus.traces.cells import has_column
from misstep.corpus.traces.labels import FIRST_ERROR, SCORE, VERDICT, unknown_verdicts
from misstep.corpus.traces.read import read_traces
from misstep.evaluation.accuracy import score_accuracy
from misstep.evaluation.bonafide import score_bonafide
from misstep.evaluation.bonafide_pairing import LABEL, pair_rows
from misstep.evaluation.bootstrap import Bootstrap
from misstep.evaluation.categories import Comparison, compare, score_categories
from misstep.evaluation.grace import score_grace
from misstep.evaluation.pairing import pair_up, paired
from misstep.evaluation.results import Benchmark, Evaluation
from misstep.evaluation.retraceqa import score_retraceqa
from misstep.schema.errors import MisstepError
from misstep.schema.traces import Trace
from misstep.store.files import replace_file
from misstep.store.outputs import LABELS_FILE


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

    With no `gold`, the predictions' own `gold_column` or `label_type` is used. Failing those, it
    gives each model's accuracy with and without its judged steps. `disagreements` names a CSV file
    for the rows whose category differs from the gold label.
    """
    if min(resamples, seed) < 0:
        raise MisstepError("--resamples and --seed must be 0 or more.")
    notes: list[str] = []
    predicted = read_traces(
        _labels_file_or_source(predictions), notes, encoding=encoding, as_predictions=True
    )
    truth = (
        predicted
        if gold is None
        else read_traces(_labels_file_or_source(gold), notes, encoding=encoding)
    )
    by_labels = gold_column or disagreements
    if not benchmark:
        benchmark = "labels" if by_labels else _detect_benchmark(truth, has_gold=gold is not None)
    elif gold is None and benchmark in ("grace", "retraceqa"):
        raise MisstepError(f"Give --gold to score {benchmark}.")
    score_names = (score_column,) if score_column else SCORE
    if gold is None:
        pairs = paired(predicted, len(predicted), predicted, notes)
    elif benchmark == "bonafide":
        pairs = pair_rows(predicted, truth, score_names, notes)
    else:
        pairs = pair_up(predicted, truth, notes)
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
            result = score_bonafide(pairs, score_names, threshold, higher_is_unfaithful)
        case "accuracy":
            result = score_accuracy(pairs, bootstrap)
        case "labels":
            rows = compare(pairs, gold_column)
            result = score_categories(rows, bootstrap)
            if disagreements:
                _write_disagreements(Path(disagreements).expanduser(), rows)
        case _:
            raise MisstepError(f"The benchmark must be one of {', '.join(get_args(Benchmark))}.")
    traces = (trace for pair in pairs for trace in (pair.gold, pair.predicted))
    if benchmark != "labels" and (unknown := unknown_verdicts(traces)):
        notes.append(f"These are not verdicts, and were read as gaps: {listed(unknown)}.")
    return replace(result, notes=(*notes, *result.notes))


def _labels_file_or_source(source: Source) -> Source:
    """A folder that `discover` or `label` wrote stands for its labels."""
    if not isinstance(source, str | os.PathLike):
        return source
    labels = Path(source, LABELS_FILE).expanduser()
    return labels if labels.is_file() else source


def _detect_benchmark(gold: Sequence[Trace], has_gold: bool) -> Benchmark:
    if has_column(gold[0].record, LABEL):
        return "bonafide"
    if not has_gold:
        return "accuracy"
    if any(has_column(step.record, VERDICT) for trace in gold for step in trace.steps):
        return "grace"
    return "retraceqa" if has_column(gold[0].record, FIRST_ERROR) else "labels"


def _write_disagreements(path: Path, rows: Sequence[Comparison]) -> None:
    table = pl.DataFrame(rows, infer_schema_length=None).drop("trace")
    differing = table.filter(pl.Series([not row.agrees for row in rows]))
    replace_file(path, as_csv(differing))
