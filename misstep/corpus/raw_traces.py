"""Files and frames in, whole traces out. Unlike a corpus, they need no explanations."""

from dataclasses import replace

import polars as pl

from misstep.corpus.sources import Source, filled_tables
from misstep.corpus.tables import ReadOptions, blaming, listed, name_key
from misstep.corpus.trace_fields import (
    QUESTION,
    REASONING,
    STEP_NUMBER,
    STEP_TEXT,
    TRACE_ID,
    matching,
    trace_of,
)
from misstep.corpus.trace_labels import CATEGORY, PREDICTED_VERDICT, SCORE, VERDICT
from misstep.corpus.vocabulary import NAMES
from misstep.schema.errors import MisstepError
from misstep.schema.traces import Trace

LANDMARKS = frozenset(map(name_key, QUESTION + REASONING + TRACE_ID))
STEP_COLUMNS = (
    *STEP_NUMBER,
    *STEP_TEXT,
    *PREDICTED_VERDICT,
    *VERDICT,
    *CATEGORY,
    *SCORE,
    "explanation",
)


def read_traces(
    source: Source,
    notes: list[str],
    *,
    reasoning_column: str | None = None,
    encoding: str | None = None,
) -> list[Trace]:
    """One trace for each row, in order. Rows that are single steps are gathered into traces."""
    traces = []
    for raw in filled_tables(source, ReadOptions(LANDMARKS, encoding), notes):
        notes += [f"{raw.origin}: {note}" for note in raw.notes]
        if reasoning_column and reasoning_column not in raw.frame:
            raise MisstepError(
                f"{raw.origin}: --trace-column {reasoning_column!r} is not among "
                f"{listed(raw.frame.columns, 30)}."
            )
        frame = _gather_steps(raw.frame)
        usual = (name for name in matching(tuple(frame.columns), REASONING) if frame[name].count())
        column = reasoning_column or next(usual, "")
        with blaming(raw.origin):
            traces += [trace_of(row, column, raw.origin) for row in frame.iter_rows(named=True)]
    return traces


def _gather_steps(frame: pl.DataFrame) -> pl.DataFrame:
    columns = tuple(frame.columns)
    ids = matching(columns, TRACE_ID)
    if not (ids and matching(columns, STEP_NUMBER)) or matching(columns, ("steps",)):
        return frame
    keys = [ids[0], *matching(columns, (*NAMES["model"], *NAMES["dataset"], "batch"))]
    others = frame.drop(keys).columns
    variety = frame.group_by(keys).agg(pl.col(others).n_unique()).select(others).max()
    of_steps = [c for c in others if c in matching(columns, STEP_COLUMNS) or variety[c][0] != 1]
    return frame.group_by(keys, maintain_order=True).agg(
        pl.exclude(of_steps).first(), steps=pl.struct(of_steps)
    )


def merge_labelled_sentences(traces: list[Trace]) -> list[Trace]:
    """BonaFide repeats a chain for each labelled sentence. Keep it once, with what rows share."""
    merged: dict[object, Trace] = {}
    for position, trace in enumerate(traces):
        key = trace.content_hash if "label_type" in trace.record else position
        if first := merged.get(key):
            shared = {k: v for k, v in first.record.items() if trace.record.get(k) == v}
            trace = replace(first, id="", record=shared)
        merged[key] = trace
    return list(merged.values())
