"""Recognise an evaluation tool's log among JSON documents, and build its table."""

from typing import NamedTuple

import polars as pl

from misstep.corpus.paths import first_key, is_path
from misstep.corpus.records import table_of
from misstep.corpus.tables import ReadOptions
from misstep.corpus.tools import deepeval, inspect_ai, promptfoo
from misstep.corpus.tools.answers import answer_rows, verdict_rows, within_limit
from misstep.schema.rows import VERDICT_KEY
from misstep.schema.traces import Record

TOOLS = (
    (inspect_ai.records, inspect_ai.answers),
    (promptfoo.records, promptfoo.answers),
    (deepeval.records, deepeval.answers),
)


class Content(NamedTuple):
    table: pl.DataFrame
    is_log: bool = False  # the table has every verdict of a run, the passes too


def read_log(document: Record, options: ReadOptions, notes: list[str]) -> Content | None:
    """The log's table, or None if the document is not a known tool's log."""
    for records_of, answers_of in TOOLS:
        if (records := records_of(document)) is None:
            continue
        if is_path(path := options.explanation):  # a path refers to the tool's raw layout
            if any(first_key(record, path) for record in records):
                return Content(table_of(records))
            if first_key(document, path):
                return Content(table_of([document]))
        answers = list(answers_of(document, records, notes))
        if not options.by_verdict:
            return Content(table_of(within_limit(answer_rows(answers))))
        table = table_of(within_limit(verdict_rows(answers)))
        if table.width:
            table = table.select(*VERDICT_KEY, pl.exclude(VERDICT_KEY))
        return Content(table, is_log=True)
    return None
