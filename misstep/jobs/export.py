"""Write a folder's taxonomy and labels in forms that other tools read."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from misstep.corpus.formats.spreadsheet import as_csv
from misstep.corpus.tables import cell_text
from misstep.judges.prompts import question_about
from misstep.judges.rubric import Choice
from misstep.reports.guide import annotation_guide
from misstep.reports.redaction import shareable
from misstep.schema.errors import MisstepError
from misstep.schema.rows import Labelled
from misstep.schema.taxonomy import Family, Taxonomy
from misstep.schema.traces import Step, Trace
from misstep.stats.cases import case_rows, with_cases
from misstep.store.exports import EXPORT, FILES, REGRESSION, regression_files
from misstep.store.files import first_present, replace_file
from misstep.store.folder import load_rows, open_taxonomy
from misstep.store.output_checks import check_free
from misstep.store.outputs import labels_table

FORMATS = tuple(FILES)
GRACE_FIELDS: dict[str, Any] = {
    "id": True,
    "name": True,
    "annotator_question": True,
    "definition": True,
    "sub_flags": {"__all__": {"id", "name"}},
}


def export(
    folder: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    formats: str | Sequence[str] | None = None,
    overwrite: bool = False,
) -> list[Path]:
    """Write GRACE track files, an annotation guide, a judge prompt, the labels and failing cases.

    They go to `out`, or else to `export` in the folder, where they replace an earlier export.
    `formats` chooses among grace, guide, prompt, csv, jsonl and regression. Returns their files.
    """
    formats = [formats] if isinstance(formats, str) else formats or FORMATS
    if unknown := [name for name in formats if name not in FORMATS]:
        raise MisstepError(f"--format is one of {', '.join(FORMATS)}, and not {unknown[0]!r}.")
    home = Path(folder).expanduser()
    target = home / EXPORT if out is None else Path(out).expanduser()
    # The folder's own export never mixes versions: what else it holds is brought up to date.
    present = [name for name in FORMATS if out is None and first_present(target, FILES[name])]
    contents = _contents(home, [*formats, *present])
    if out is None:  # a category may be no more
        contents = dict.fromkeys(regression_files(target)) | contents
    check_free(target, contents, overwrite or out is None)
    for name, content in contents.items():
        if content is None:
            (target / name).unlink(missing_ok=True)
        else:
            replace_file(target / name, content)
    asked = {file for name in formats for file in FILES[name]}
    written = (Path(name) for name, content in contents.items() if content)
    return [target / path for path in written if path.parts[0] in asked]


def _contents(home: Path, formats: Sequence[str]) -> dict[str, bytes | None]:
    """All from one reading of taxonomy.json, so the files agree while a writer is at work."""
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
    """A line for each case. Ids may start again in each batch, so no case spans two."""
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
    """What `critique` sends, and in words the shapes that it enforces with a schema."""
    rubric = [Choice(**c.model_dump()) for family in taxonomy.families for c in family.categories]
    sample = Trace((Step(1, "..."), Step(2, "...")), context="...", question="...")
    question = question_about(sample, rubric, with_reference=False)
    opinion = {"explanation": "...", "verdict": "faithful or unfaithful", "category": "..."}
    reply = json.dumps({f"step_{step.number}": opinion for step in sample.steps})
    return (
        f"{question.system}\n\nThe trace has this shape:\n{question.prompt}\n\n"
        f"Reply with only a JSON object that has one entry for each step:\n{reply}\n"
    )


def _as_lines(table: pl.DataFrame) -> bytes:
    # Polars' own writer cannot write bytes, which a Parquet input may hold at any depth.
    return "".join(f"{cell_text(row)}\n" for row in table.iter_rows(named=True)).encode()
