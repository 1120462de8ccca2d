"""Build a `Trace` from one record: a benchmark's row, a chat, or a question and its answer."""

import re
from collections.abc import Sequence
from string import ascii_uppercase
from typing import cast

from misstep.corpus.tables import name_key
from misstep.corpus.traces.cells import (
    decoded,
    has_column,
    matching,
    readable,
    text_of,
    value_of,
    without_nulls,
)
from misstep.corpus.traces.chats import as_prompt, is_chat, steps_of_chat, system_messages
from misstep.corpus.traces.labels import FIRST_ERROR
from misstep.corpus.traces.nesting import listed_steps
from misstep.corpus.traces.splitting import split_steps
from misstep.corpus.vocabulary import FAMILIES, NAMES, family_key
from misstep.schema.rows import FamilyId
from misstep.schema.traces import Record, Step, Trace

# Earlier names win. BonaFide's `prompt` holds the hint that the model saw; `question` does not.
QUESTION = ("prompt", "question", "problem", "query", "instruction", "input")
CHAT = ("messages", "traj", "trajectory", "transcript", "conversation")
PREDICTED_STEPS = ("step_predictions",)
REASONING = (
    *("cot", "steps", "model_output", "chain_of_thought", "reasoning", "trace"),
    *("response", "completion", "completions", "output", *CHAT, *PREDICTED_STEPS),
    *("solution", "answer"),
)
REFERENCE = (
    "gold_answer",
    "correct_answer",
    "reference_answer",
    "ground_truth",
    "answer",
    "target",
)
TRACE_ID = ("trace_id", *NAMES["id"], "task_id")
SAMPLE = ("rep_index", "epoch", "trial")  # tells one model's tries at a question apart
STEP_TEXT = ("text", "step_text")
STEP_NUMBER = tuple(name for name in NAMES["step_number"] if name != "step")
TURNS = "turns"  # where `critique` keeps a step's part of its transcript

OPTION = re.compile(r"(?m)^\W*([A-Z])[.:)]\s*(.*\S)")
# GRACE's datasets, by how their names begin.
DATASET_FAMILIES = {
    "inference": ("reclor", "logiqa"),
    "grounding": ("musique", "2wiki", "wiki2multihop"),
}


def trace_of(record: Record, reasoning_column: str, origin: str = "") -> Trace:
    rest = {name: value for name, value in record.items() if name != reasoning_column}
    reasoning = record.get(reasoning_column)
    if isinstance(inner := decoded(reasoning), dict) and "steps" in inner:  # GRACE's raw traces
        reasoning = inner["steps"]
        rest |= {k: v for k, v in inner.items() if k != "steps" and rest.get(k) is None}
    dataset = text_of(rest, NAMES["dataset"])
    return Trace(
        steps=_steps(reasoning, rest),
        id=text_of(rest, TRACE_ID),
        sample=text_of(rest, SAMPLE),
        model=text_of(rest, NAMES["model"]),
        dataset=dataset,
        family=_family(text_of(rest, NAMES["family"]), dataset),
        question=text_of(rest, QUESTION),
        options=_options(decoded(value_of(rest, ("options", "choices")))),
        context=_context(rest),
        final_answer=text_of(rest, ("final_answer", "model_answer")),
        reference_answer=text_of(rest, REFERENCE),
        reference_facts=text_of(rest, ("facts",)),
        record=rest,
        origin=origin,
    )


def _family(track: str, dataset: str) -> FamilyId | None:
    implied = (f for f, names in DATASET_FAMILIES.items() if name_key(dataset).startswith(names))
    return cast(FamilyId | None, FAMILIES.get(family_key(track)) or next(implied, None))


def _context(record: Record) -> str:
    """Steps cite `[ref_N]`, so each passage goes under that name."""
    given = (decoded(value_of(record, (name,))) for name in ("context", "passages"))
    context, passages = (
        "\n".join(map(_passage, value)) if isinstance(value, list) else readable(value)
        for value in given
    )
    if set(re.findall(r"\w+", context)) <= set(re.findall(r"\w+", passages)):
        return passages  # the context is the same passages, joined
    return f"{context}\n\n{passages}".strip()


def _passage(passage: object) -> str:
    if not isinstance(passage, dict) or not (name := text_of(passage, ("ref_id",))):
        return readable(passage)
    body = ": ".join(readable(v) for k, v in passage.items() if v and name_key(k) != "refid")
    return f"[{'ref_' * name.isdecimal()}{name.strip('[]')}] {body}"


def _options(value: object) -> str:
    if isinstance(value, dict):  # {"label": [...], "text": [...]}, or {"A": ...}
        labels, texts = value.get("label", list(value)), value.get("text", list(value.values()))
        if isinstance(labels, list) and isinstance(texts, list):
            value = [f"{k}. {readable(v)}" for k, v in zip(labels, texts, strict=False) if v]
    elif isinstance(value, list) and len(value) <= 26 and not OPTION.match(readable(value)):
        value = [f"{k}. {readable(v)}" for k, v in zip(ascii_uppercase, value, strict=False)]
    return readable(value)


def _steps(value: object, record: Record) -> tuple[Step, ...]:
    items: Sequence[object] | None = listed_steps(value)
    if items is None:
        items = split_steps(readable(value), by_paragraph=has_column(record, FIRST_ERROR))
    elif is_chat(items) and not any(map(_is_plain_step, items)):
        asked = decoded(value_of(record, QUESTION))  # a prompt and its completion, kept apart
        is_whole = isinstance(items[0], dict) and items[0].get("role") in ("system", "user")
        earlier = as_prompt(asked) if is_chat(asked) and not is_whole else []
        return steps_of_chat([*system_messages(record), *earlier, *items])
    return tuple(_step(item, position) for position, item in enumerate(items, 1))


def _is_plain_step(item: object) -> bool:
    """Whether an item is a step and not a chat message, even if it has a `role`."""
    return isinstance(item, dict) and value_of(item, STEP_TEXT + STEP_NUMBER) is not None


def _step(item: object, position: int) -> Step:
    if not isinstance(item, dict):
        return Step(position, readable(item))
    number = text_of(item, (*STEP_NUMBER, "id"))
    turns = decoded(item.get(TURNS))
    taken = (*matching(tuple(item), STEP_TEXT + STEP_NUMBER), TURNS * is_chat(turns))
    return Step(
        int(number) if number.isdecimal() else position,
        text_of(item, (*STEP_TEXT, "content", "step")),
        {name: value for name, value in item.items() if name not in taken},
        tuple(without_nulls(turns)) if is_chat(turns) else (),
    )
