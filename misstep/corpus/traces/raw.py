"""Read the traces that a judge or a reward model is to assess."""

from dataclasses import replace

from misstep.corpus.sources import Source
from misstep.corpus.tables import listed
from misstep.corpus.traces.read import read_traces
from misstep.schema.errors import BadTracesError, MisstepError
from misstep.schema.traces import Trace


def read_raw_traces(
    source: Source, trace_column: str | None, encoding: str | None, reference: bool
) -> tuple[list[Trace], list[str]]:
    notes: list[str] = []
    try:
        every = read_traces(
            source,
            notes,
            reasoning_column=trace_column,
            encoding=encoding,
            by_chat=not trace_column,
        )
    except MisstepError as error:
        raise BadTracesError(str(error)) from error.__cause__
    traces = [trace for trace in merge_labelled_sentences(every) if trace.content_hash]
    if not traces:
        raise BadTracesError(
            f"{every[0].origin}: no reasoning to judge among {listed(every[0].record, 30)}. "
            "Name its column with --trace-column."
        )
    counted = {
        "row(s) have no reasoning, and were left out": [not t.content_hash for t in every],
        "trace(s) have no `question`": [not (t.question or t.is_transcript) for t in traces],
        "trace(s) have no reference answer": [reference and not t.reference_answer for t in traces],
    }
    return traces, notes + [
        f"{sum(marks):,} {what}." for what, marks in counted.items() if any(marks)
    ]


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
