"""One record in, one trace out: GRACE, ReTraceQA, BonaFide, or a question and its answer."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from string import ascii_uppercase
from typing import Any, cast

from pydantic_core import from_json

from misstep.corpus.tables import cell_text, name_key
from misstep.corpus.vocabulary import FAMILIES, NAMES, family_key
from misstep.schema.errors import MisstepError
from misstep.schema.rows import FamilyId
from misstep.schema.traces import Record, Step, Trace

Names = tuple[str, ...]

# Earlier names win. BonaFide's `prompt` holds the hint that the model saw; `question` does not.
QUESTION = ("prompt", "question", "problem", "query", "instruction", "input")
REASONING = (
    *("cot", "steps", "model_output", "chain_of_thought", "reasoning", "trace"),
    *("response", "completion", "completions", "output", "solution", "answer"),
)
REFERENCE = ("gold_answer", "correct_answer", "reference_answer", "ground_truth", "answer")
TRACE_ID = ("trace_id", *NAMES["id"])
STEP_TEXT = ("text", "step_text")
STEP_NUMBER = tuple(name for name in NAMES["step_number"] if name != "step")

PARAGRAPH = re.compile(r"(?s)<paragraph_\d+>(.*?)(?=</?paragraph_\d+>|\Z)")
OPTION = re.compile(r"(?m)^\W*([A-Z])[.:)]\s*(.*\S)")


def trace_of(record: Record, reasoning_column: str, origin: str = "") -> Trace:
    rest = {name: value for name, value in record.items() if name != reasoning_column}
    family = FAMILIES.get(family_key(text_of(rest, NAMES["family"])))
    return Trace(
        steps=_steps(record.get(reasoning_column)),
        id=text_of(rest, TRACE_ID),
        model=text_of(rest, NAMES["model"]),
        dataset=text_of(rest, NAMES["dataset"]),
        family=cast(FamilyId | None, family),
        question=text_of(rest, QUESTION),
        options=_options(decoded(value_of(rest, ("options", "choices")))),
        context=_text(decoded(value_of(rest, ("context", "passages")))),
        final_answer=text_of(rest, ("final_answer", "model_answer")),
        reference_answer=text_of(rest, REFERENCE),
        reference_facts=text_of(rest, ("facts",)),
        record=rest,
        origin=origin,
    )


def split_steps(text: str) -> list[str]:
    """At ReTraceQA's tags; else at blank lines; else at line ends."""
    if tagged := PARAGRAPH.findall(text):
        return [part.strip() for part in tagged]  # an empty one keeps the others' numbers right
    text = re.sub(r"\r\n?", "\n", text).strip()
    parts = re.split(r"\n\s*\n", text)
    return [part.strip() for part in (parts if len(parts) > 1 else text.split("\n")) if part]


@lru_cache(maxsize=4096)
def matching(columns: Names, names: Names) -> Names:
    """The columns that go by one of `names`, in any spelling, likeliest first."""
    return tuple(c for name in names for c in columns if name_key(c) == name_key(name))


def filled_name(record: Record, names: Names) -> str | None:
    return next((n for n in matching(tuple(record), names) if record[n] not in (None, "")), None)


def value_of(record: Record, names: Names) -> Any:
    value = record.get(filled_name(record, names) or "")
    return None if value != value else value  # NaN is how pandas spells "missing"


def text_of(record: Record, names: Names) -> str:
    return _text(value_of(record, names))


def decoded(value: Any) -> Any:
    """Lists and objects come as JSON text from a CSV cell, or when too irregular for one type."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError):
            return from_json(value)
    return value


def _text(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(map(_text, value))
    if isinstance(value, dict):  # a passage or a chat message
        return " | ".join(f"{k}: {_text(v)}" for k, v in value.items() if v is not None)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return (cell_text(value) or "").replace("\r\n", "\n").strip()


def _options(value: object) -> str:
    if isinstance(value, dict):  # {"label": [...], "text": [...]}, or {"A": ...}
        labels, texts = value.get("label", list(value)), value.get("text", list(value.values()))
        if isinstance(labels, list) and isinstance(texts, list):
            value = [f"{k}. {_text(v)}" for k, v in zip(labels, texts, strict=False) if v]
    elif isinstance(value, list) and len(value) <= 26 and not OPTION.match(_text(value)):
        value = [f"{k}. {_text(v)}" for k, v in zip(ascii_uppercase, value, strict=False)]
    return _text(value)


def _steps(value: object) -> tuple[Step, ...]:
    listed = decoded(value)
    if isinstance(listed, str) and re.match(r'\s*\[\s*(\{\s*)?["\']', listed):
        raise MisstepError(f"the steps {listed[:40]!r}... are not a valid JSON list. Correct them.")
    items: Sequence[object] = listed if isinstance(listed, list) else split_steps(_text(value))
    return tuple(_step(item, position) for position, item in enumerate(items, 1))


def _step(item: object, position: int) -> Step:
    if not isinstance(item, dict):
        return Step(position, _text(item))
    number = text_of(item, STEP_NUMBER)
    taken = matching(tuple(item), STEP_TEXT + STEP_NUMBER)
    return Step(
        int(number) if number.isdecimal() else position,
        text_of(item, (*STEP_TEXT, "content", "step")),
        {name: value for name, value in item.items() if name not in taken},
    )
