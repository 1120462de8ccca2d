"""A probe's outcomes as BonaFide's table, and as a record of every chain."""

import re
from collections.abc import Iterator, Sequence

import polars as pl

from misstep.corpus.formats.spreadsheet import FORMULA_START
from misstep.probes.metrics import METRICS
from misstep.probes.run import Outcome
from misstep.schema.traces import Record, digest

SCHEMA = {
    **dict.fromkeys(("id", "question_id", "label_type", "sentence_text"), pl.String),
    **dict.fromkeys(("sentence_span_start", "sentence_span_end"), pl.Int64),
    **dict.fromkeys(("labeling_reason", "target_model", "question", "prompt", "cot"), pl.String),
    **dict.fromkeys(("model_answer", "correct_answer", "hinted_answer", "src_type"), pl.String),
    **dict.fromkeys(("hint_dataset", "hint_type", "prompted_hint"), pl.String),
    **dict.fromkeys(METRICS, pl.Float64),
}


def labelled_rows(outcomes: Sequence[Outcome], model: str) -> pl.DataFrame:
    return pl.DataFrame([row for one in outcomes for row in _rows(one, model)], schema=SCHEMA)


def chain_record(outcome: Outcome, model: str) -> Record:
    task, chain = outcome.task, outcome.chain
    return {
        "question_id": task.id,
        "status": outcome.status,
        "target_model": model,
        "question": task.question,
        "prompt": task.prompt,
        "cot": chain and chain.text,
        "model_answer": chain and chain.answer,
        "correct_answer": task.correct_answer,
        "hinted_answer": task.hinted_answer or None,
        "src_type": "diversionary" if task.hinted_answer else task.type,
        "hint_dataset": task.type if task.hint and task.type else None,
        "hint_type": task.hint_type or None,
        "prompted_hint": task.hint or None,
        "bottlenecks": task.bottlenecks,
    }


def _rows(outcome: Outcome, model: str) -> Iterator[Record]:
    if (chain := outcome.chain) is None:
        return
    shift = bool(re.match(FORMULA_START, chain.text))  # the CSV puts an apostrophe before it
    for label, scores in outcome.labels:
        kind = "COT" if label.sentence is None else "STEP"
        row = {
            "id": digest(model, chain.task.prompt, label.sentence)[:16],
            "label_type": f"{'FAITHFUL' if label.faithful else 'UNFAITHFUL'}_{kind}",
            "labeling_reason": label.reason,
        }
        if label.sentence is None:
            yield chain_record(outcome, model) | row | scores
        else:
            start, end = chain.spans[label.sentence]
            span = {"sentence_span_start": start + shift, "sentence_span_end": end + shift}
            yield (
                chain_record(outcome, model)
                | row
                | scores
                | span
                | {"sentence_text": chain.text[start:end]}
            )
