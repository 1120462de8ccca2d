"""Traces as records: in GRACE's layout, and in the stepwise-supervision one."""

from misstep.corpus.tables import name_key
from misstep.corpus.traces import fields, labels
from misstep.corpus.traces.cells import text_of
from misstep.corpus.vocabulary import EXPLANATION_NAMES, NAMES
from misstep.judges.answers import Answer
from misstep.judges.votes import Judged
from misstep.schema.traces import Record, Step, Trace

# Input fields that `discover` or `evaluate` would take for the judges' own.
RESERVED = frozenset(
    name_key(name)
    for names in (
        *EXPLANATION_NAMES,
        *(NAMES[field] for field in ("step", "faithful", "unfaithful", "verdict")),
        *labels.EVERY_LABEL,
        fields.STEP_NUMBER,
        fields.PREDICTED_STEPS,
        ("faithfulness_agreement", "category_agreement", "tier"),
        ("steps", "cot", "vote", "category_tie", "per_judge", "error_sub_flag", "severity"),
    )
    for name in names
)


def grace_record(judged: Judged) -> Record:
    trace = judged.trace
    steps = [
        {
            **_step(step),
            "faithfulness": vote.verdict,
            "explanation": vote.explanation,
            "error_category": vote.category,
            "error_sub_flag": vote.sub_flag,
            "severity": vote.severity,
            "vote": vote.status,
            "tier": vote.tier,
            "faithfulness_agreement": vote.agreement,
            "category_agreement": vote.category_agreement,
            "category_tie": vote.category_tie,
            "per_judge": [_opinion(*pair, i) for pair in judged.answers.items()],
            **_input_fields(step.record),
        }
        for i, (step, vote) in enumerate(zip(trace.steps, judged.votes, strict=True))
    ]
    return _input_fields(trace.record) | _id(trace) | {"steps": steps}


def trace_record(trace: Trace) -> Record:
    """The trace's record as it was read, with the input's own labels."""
    return trace.record | {"steps": [_step(step) | step.record for step in trace.steps]}


def scored_record(trace: Trace, step_scores: list[float] | None) -> Record:
    own = {"steps": list(map(_step, trace.steps)), "step_scores": step_scores}
    return _input_fields(trace.record) | _id(trace) | own


def _id(trace: Trace) -> Record:
    """Add an `id` if the record has none under a name that `discover` recognises."""
    return {} if text_of(trace.record, NAMES["id"]) else {"id": trace.id or trace.content_hash}


def _step(step: Step) -> Record:
    turns = {fields.TURNS: step.turns} if step.turns else {}
    return {"step_id": step.number, "text": step.text} | turns


def stepwise_record(judged: Judged) -> Record | None:
    """None for a transcript or a missing verdict, which the layout cannot represent."""
    trace = judged.trace
    verdicts = [vote.verdict for vote in judged.votes if vote.status != "skipped"]
    if None in verdicts or trace.is_transcript:
        return None
    return {
        "prompt": trace.prompt,
        "completions": [step.text for step in trace.steps[: len(verdicts)]],
        "labels": [verdict == "faithful" for verdict in verdicts],
    }


def _opinion(judge: str, answer: Answer, position: int) -> Record:
    step = answer.steps[position] if answer.steps else None
    return {
        "judge": judge,
        "faithfulness": step and step.verdict,
        "explanation": step and step.explanation,
        "error_category": step and step.category,
        "error_sub_flag": step and step.sub_flag,
        "severity": step and step.severity,
        "error": None if step else answer.error,
    }


def _input_fields(record: Record) -> Record:
    carried = {}
    for name, value in record.items():
        if name_key(name) in RESERVED:
            while (name := f"input_{name}") in record:
                pass
        carried[name] = value
    return carried
