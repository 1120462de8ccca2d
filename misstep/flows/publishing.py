"""What Prefect is told about a batch: artifacts for people, and events for automations."""

import re
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import polars as pl
from prefect.artifacts import create_table_artifact
from prefect.events import emit_event

from misstep.curation.ingested import Ingested
from misstep.reports.redaction import shareable, shown_ids
from misstep.schema.taxonomy import Taxonomy


def name_for(folder: Path) -> str:
    """A name that is valid as an artifact key, and unique to the folder's path."""
    path = folder.resolve()
    words = re.findall(r"[a-z0-9]+", path.name.lower())
    return "-".join([*words, sha256(bytes(path)).hexdigest()[:6]])


def publish_batch(result: Ingested) -> None:
    """Under `--no-texts`, categories get the same stand-in ids and names as in the report."""
    result = shareable_result(result)
    if result.status != "added" or not (taxonomy := result.taxonomy):
        return
    folder, about = result.folder, {"batch": result.batch, "version": taxonomy.version}
    names = {category.id: category.name for category in taxonomy.every_category}
    _emit("batch.added", folder, **about, rows=result.rows)
    for event, categories in (("added", result.new_categories), ("proposed", result.pending)):
        for category in categories:
            _emit(f"category.{event}", folder, **about, id=category.id, name=category.name)
    if drift := result.drift:
        findings = drift.sentences(names)
        rows = [
            {"name": names.get(row["category"], row["category"]), **_rounded(row)}
            for row in drift.categories.to_dicts()
        ]
        if drift.alarm:
            changes = [row for row in rows if row["change"]]
            _emit("drift.detected", folder, **about, findings=findings, changes=changes)
        summary = " ".join(findings) or "No category rose or fell."
        _table("drift", folder, rows, f"Batch {result.batch}. {summary}")
    summary = f"Version {taxonomy.version}, over {taxonomy.rows:,} rows."
    _table("distribution", folder, _distribution(taxonomy), summary)


def shareable_result(result: Ingested) -> Ingested:
    """The result without any words of the rows, if its folder is set to `--no-texts`."""
    if not result.taxonomy or result.taxonomy.made.settings.report.texts:
        return result
    ids, taxonomy = shown_ids(result.taxonomy), shareable(result.taxonomy)
    shown = {category.id: category for category in taxonomy.every_category}
    drift = result.drift and replace(
        result.drift,
        categories=result.drift.categories.with_columns(pl.col("category").replace(ids)),
    )
    return replace(
        result,
        taxonomy=taxonomy,
        notes=(),
        drift=drift,
        new_categories=tuple(shown[ids[category.id]] for category in result.new_categories),
        pending=tuple(shown[ids[category.id]] for category in result.pending),
    )


def publish_rejection(folder: Path, file: str, reason: str) -> None:
    _emit("file.rejected", folder, file=file, reason=reason)
    _table("rejected", folder, [{"file": file, "reason": reason}], "A file was not ingested.")


def _distribution(taxonomy: Taxonomy) -> list[dict[str, Any]]:
    labelled = sum(category.count for category in taxonomy.categories)
    return [
        {
            "name": category.name,
            "category": category.id,
            "family": taxonomy.family_of(category.id),
            "count": category.count,
            "share": round(category.count / max(labelled, 1), 4),
        }
        for category in taxonomy.categories
    ]


def _rounded(row: dict[str, Any]) -> dict[str, Any]:
    return {key: float(f"{v:.4g}") if isinstance(v, float) else v for key, v in row.items()}


def _table(kind: str, folder: Path, rows: list[dict[str, Any]], description: str) -> None:
    create_table_artifact(rows, key=f"misstep-{name_for(folder)}-{kind}", description=description)


def _emit(event: str, folder: Path, /, **payload: Any) -> None:
    resource = {
        "prefect.resource.id": f"misstep.taxonomy.{name_for(folder)}",
        "prefect.resource.name": folder.resolve().name,
    }
    emit_event(f"misstep.{event}", resource, payload=payload)
