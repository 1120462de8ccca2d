"""Read whole traces from files or frames. Unlike a corpus, they need no explanations."""

import polars as pl

from misstep.corpus.sources import Source, filled_tables
from misstep.corpus.tables import ReadOptions, blaming, cell_text, listed, name_key
from misstep.corpus.traces import labels
from misstep.corpus.traces.cells import decoded, matching
from misstep.corpus.traces.chats import has_a_reply, logged_chat
from misstep.corpus.traces.fields import (
    CHAT,
    PREDICTED_STEPS,
    QUESTION,
    REASONING,
    SAMPLE,
    STEP_NUMBER,
    STEP_TEXT,
    TRACE_ID,
    trace_of,
)
from misstep.corpus.vocabulary import NAMES
from misstep.schema.errors import MisstepError
from misstep.schema.traces import ASSISTANT, Trace

HEADER_KEYS = frozenset(map(name_key, (*QUESTION, *REASONING, *TRACE_ID, "system")))
STEP_COLUMNS = (
    *STEP_NUMBER,
    *STEP_TEXT,
    *labels.PREDICTED_VERDICT,
    *labels.VERDICT,
    *labels.PREDICTED_CATEGORY,
    *labels.CATEGORY,
    *labels.SCORE,
    "explanation",
)
LOGGED = {"case", "epoch", "input", "output", "run"}  # an evaluation tool's log, read by answer
CONVERSATION_ID = ("conversation_id", "thread_id", "session_id", "trace_id")


def read_traces(
    source: Source,
    notes: list[str],
    *,
    reasoning_column: str | None = None,
    encoding: str | None = None,
    as_predictions: bool = False,
    by_chat: bool = False,
) -> list[Trace]:
    """One trace for each row, in order. Rows that are single steps are grouped into traces.

    With `by_chat`, rows that are single messages are grouped into conversations too.
    """
    traces = []
    for raw in filled_tables(source, ReadOptions(HEADER_KEYS, encoding), notes):
        notes += [f"{raw.origin}: {note}" for note in raw.notes]
        if reasoning_column and reasoning_column not in raw.frame:
            raise MisstepError(
                f"{raw.origin}: --trace-column {reasoning_column!r} is not among "
                f"{listed(raw.frame.columns, 30)}."
            )
        with blaming(raw.origin):
            frame = _gather_steps(_gather_messages(raw.frame) if by_chat else raw.frame)
            column = reasoning_column or _reasoning_column(frame, as_predictions)
            rows = frame.iter_rows(named=True)
            if not reasoning_column and column != "steps" and set(frame.columns) >= LOGGED:
                column, rows = "messages", (row | {"messages": logged_chat(row)} for row in rows)
            traces += [trace_of(row, column, raw.origin) for row in rows]
    return traces


def _reasoning_column(frame: pl.DataFrame, as_predictions: bool) -> str:
    """Prefer predicted steps to gold ones, and a whole chat to its last reply."""
    columns = tuple(c.name for c in frame if c.count())
    chats = (
        c for c in matching(columns, CHAT) if has_a_reply(frame[c].drop_nulls()[:1].to_list()[0])
    )
    first = matching(columns, (*PREDICTED_STEPS * as_predictions, "cot", "steps"))
    return next(iter((*first, *chats, *matching(columns, REASONING))), "")


def _gather_messages(frame: pl.DataFrame) -> pl.DataFrame:
    if not {"role", "content"} <= set(frame.columns) or ASSISTANT not in frame["role"].to_list():
        return frame
    rows = [
        {k: decoded(v) if k != "content" else _parts(v) for k, v in row.items()}
        for row in frame.iter_rows(named=True)
    ]
    ids = matching(tuple(frame.columns), CONVERSATION_ID)
    chats: dict[object, list[object]] = {}
    for row in rows:
        chats.setdefault(row[ids[0]] if ids else None, []).append(row)
    return pl.DataFrame({"id": list(chats), "messages": list(map(cell_text, chats.values()))})


def _parts(content: object) -> object:
    """Decode message content that is a JSON list of parts. Leave plain text as it is."""
    parts = decoded(content)
    is_parts = isinstance(parts, list) and all(isinstance(p, dict) and "type" in p for p in parts)
    return parts if is_parts and parts else content


def _gather_steps(frame: pl.DataFrame) -> pl.DataFrame:
    columns = tuple(frame.columns)
    ids, numbers = matching(columns, TRACE_ID), matching(columns, STEP_NUMBER)
    if not (ids and numbers) or matching(columns, ("steps", *PREDICTED_STEPS)):
        return frame
    keys = [ids[0], *matching(columns, (*SAMPLE, *NAMES["model"], *NAMES["dataset"], "batch"))]
    others = frame.drop(keys).columns
    variety = frame.group_by(keys).agg(pl.col(others).n_unique()).select(others).max()
    of_steps = [c for c in others if c in matching(columns, STEP_COLUMNS) or variety[c][0] != 1]
    if len(twice := frame.drop_nulls(numbers[0]).filter(pl.len().over(*keys, numbers[0]) > 1)):
        raise MisstepError(
            f"trace {str(twice[ids[0]][0])!r} has step {twice[numbers[0]][0]} twice. "
            "Tell its samples apart with a `rep_index` column."
        )
    return frame.group_by(keys, maintain_order=True).agg(
        pl.exclude(of_steps).first(), steps=pl.struct(of_steps)
    )
