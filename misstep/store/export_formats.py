"""The content of each file that `export` writes."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from misstep.corpus.formats.json_files import json_lines
from misstep.corpus.formats.spreadsheet import as_csv
from misstep.judges.prompts import question_about
from misstep.judges.rubric import rubric_of
from misstep.reports.guide import annotation_guide
from misstep.reports.redaction import shareable
from misstep.schema.rows import Labelled
from misstep.schema.taxonomy import Family, Taxonomy
from misstep.schema.traces import Step, Trace
from misstep.stats.cases import case_rows, with_cases
from misstep.store.batches import load_rows
from misstep.store.exports import REGRESSION
from misstep.store.folder import open_taxonomy
from misstep.store.outputs import labels_table

GRACE_FIELDS: dict[str, Any] = {
    "id": True,
    "name": True,
    "annotator_question": True,
    "definition": True,
    "sub_flags": {"__all__": {"id", "name"}},
}


def export_contents(home: Path, formats: Sequence[str]) -> dict[str, bytes | None]:
    """Each file's content by name, or None for a file that should not exist.

    taxonomy.json is read once, so the files agree even if an ingest runs meanwhile.
    """
    taxonomy = open_taxonomy(home)
    shown = shareable(taxonomy)
    files: dict[str, bytes | None] = {}
    if "grace" in formats:
        files |= {f"taxonomy_{family.id}.json": _track(family) for family in shown.families}
    if "guide" in formats:
        files["annotation_guide.md"] = annotation_guide(taxonomy).encode()
    if "prompt" in formats:
        files["judge_prompt.txt"] = _judge_prompt(shown).encode()
    writers = {name: w for name, w in (("csv", as_csv), ("jsonl", _as_lines)) if name in formats}
    if writers or "regression" in formats:
        labels = labels_table(rows := load_rows(home, taxonomy))
        files |= {f"labels.{name}": write(labels) for name, write in writers.items()}
        if "regression" in formats:
            files |= _regression_sets(taxonomy, rows, labels)
    return files


def _regression_sets(
    taxonomy: Taxonomy, rows: Labelled, labels: pl.DataFrame
) -> dict[str, bytes | None]:
    """Each category's failing cases, one a line. Ids may repeat, so cases are per batch."""
    cases = with_cases(case_rows(rows).with_columns(rows.labels["batch"]), "batch")
    is_first = pl.struct("batch", "case", "category").is_first_distinct()
    firsts = labels.filter(cases.select(is_first).to_series())
    return {
        f"{REGRESSION}/{category.id}.jsonl": _as_lines(firsts.filter(category=category.id)) or None
        for category in taxonomy.every_category
    }


def _track(family: Family) -> bytes | None:
    """A family with no categories has no track file."""
    categories = [c.model_dump(include=GRACE_FIELDS) for c in family.categories]
    track = {"track": family.id, "total_categories": len(categories), "categories": categories}
    return json.dumps(track, indent=2, ensure_ascii=False).encode() + b"\n" if categories else None


def _judge_prompt(taxonomy: Taxonomy) -> str:
    """The prompt that `critique` sends, plus a description of the reply's format."""
    sample = Trace((Step(1, "..."), Step(2, "...")), context="...", question="...")
    question = question_about(sample, rubric_of(taxonomy), with_reference=False)
    opinion = {"explanation": "...", "verdict": "faithful or unfaithful", "category": "..."}
    reply = json.dumps({f"step_{step.number}": opinion for step in sample.steps})
    return (
        f"{question.system}\n\nThe trace has this shape:\n{question.prompt}\n\n"
        f"Reply with only a JSON object that has one entry for each step:\n{reply}\n"
    )


def _as_lines(table: pl.DataFrame) -> bytes:
    # polars' write_ndjson fails on binary values, which a Parquet input may hold.
    return json_lines(table.iter_rows(named=True))
