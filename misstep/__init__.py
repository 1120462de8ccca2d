"""Find what kinds of mistake a pile of reasoning critiques describes."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# These libraries report to their makers unless told not to before they are imported. Every way in
# runs this file first, and child processes inherit the settings.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # ONNX Runtime
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # the hub's client and transformers
os.environ.setdefault("DO_NOT_TRACK", "1")  # Prefect's client
os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false")

if TYPE_CHECKING:
    from misstep.curation.changes import Edited as Edited
    from misstep.curation.ingested import Ingested as Ingested
    from misstep.curation.result import Result as Result
    from misstep.curation.spot_check import SpotCheck as SpotCheck
    from misstep.evaluation.results import Evaluation as Evaluation
    from misstep.flows.serving import serve as serve
    from misstep.jobs.assemble import Assembled as Assembled
    from misstep.jobs.assemble import assemble as assemble
    from misstep.jobs.compare import Comparison as Comparison
    from misstep.jobs.compare import compare as compare
    from misstep.jobs.critique import Critiques as Critiques
    from misstep.jobs.critique import critique as critique
    from misstep.jobs.diff import Diff as Diff
    from misstep.jobs.diff import diff as diff
    from misstep.jobs.discover import discover as discover
    from misstep.jobs.edit import edit as edit
    from misstep.jobs.evaluate import evaluate as evaluate
    from misstep.jobs.export import export as export
    from misstep.jobs.faithfulness_reward import faithfulness_reward as faithfulness_reward
    from misstep.jobs.ingest import ingest as ingest
    from misstep.jobs.label import label as label
    from misstep.jobs.load import load as load
    from misstep.jobs.probe import Probed as Probed
    from misstep.jobs.probe import probe as probe
    from misstep.jobs.refit import refit as refit
    from misstep.jobs.report import report as report
    from misstep.jobs.review import Review as Review
    from misstep.jobs.review import review as review
    from misstep.jobs.score import Scored as Scored
    from misstep.jobs.score import score as score
    from misstep.llm.errors import LlmError as LlmError
    from misstep.reports.report import Report as Report
    from misstep.reports.totals import read_totals as read_totals
    from misstep.schema.errors import MisstepError as MisstepError
    from misstep.schema.rows import Columns as Columns
    from misstep.schema.taxonomy import ReportOptions as ReportOptions
    from misstep.schema.taxonomy import Taxonomy as Taxonomy

# Each name is loaded on first use, so that importing the package costs nothing.
_HOMES = {
    "Assembled": "jobs.assemble",
    "Columns": "schema.rows",
    "Comparison": "jobs.compare",
    "Critiques": "jobs.critique",
    "Diff": "jobs.diff",
    "Edited": "curation.changes",
    "Evaluation": "evaluation.results",
    "Ingested": "curation.ingested",
    "LlmError": "llm.errors",
    "MisstepError": "schema.errors",
    "Probed": "jobs.probe",
    "Report": "reports.report",
    "ReportOptions": "schema.taxonomy",
    "Result": "curation.result",
    "Review": "jobs.review",
    "Scored": "jobs.score",
    "SpotCheck": "curation.spot_check",
    "Taxonomy": "schema.taxonomy",
    "assemble": "jobs.assemble",
    "compare": "jobs.compare",
    "critique": "jobs.critique",
    "diff": "jobs.diff",
    "discover": "jobs.discover",
    "edit": "jobs.edit",
    "evaluate": "jobs.evaluate",
    "export": "jobs.export",
    "faithfulness_reward": "jobs.faithfulness_reward",
    "ingest": "jobs.ingest",
    "label": "jobs.label",
    "load": "jobs.load",
    "probe": "jobs.probe",
    "read_totals": "reports.totals",
    "refit": "jobs.refit",
    "report": "jobs.report",
    "review": "jobs.review",
    "score": "jobs.score",
    "serve": "flows.serving",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'misstep' has no attribute {name!r}")
    return getattr(import_module(f"misstep.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
