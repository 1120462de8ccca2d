"""Whole reasoning traces, as judges and scorers see them."""

import json
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from misstep.schema.rows import FamilyId

Record = dict[str, Any]
# One message: `role`, and any of `content`, `thinking` and `tool_calls`. A tool's result also has
# `name`, `call_id` and `error`.
Turn = Record
ASSISTANT = "assistant"


@dataclass(frozen=True)
class Step:
    number: int  # as the input counts them, or else from 1
    text: str
    record: Record = field(default_factory=dict)  # the input's other fields for this step
    turns: tuple[Turn, ...] = ()  # in a transcript: the assistant's turn, and the others around it


@dataclass(frozen=True)
class Trace:
    """Text that the input does not give is empty."""

    steps: tuple[Step, ...]
    id: str = ""
    sample: str = ""  # which of several tries at the question it is
    model: str = ""
    dataset: str = ""
    family: FamilyId | None = None
    question: str = ""
    options: str = ""  # one a line
    context: str = ""
    final_answer: str = ""
    reference_answer: str = ""
    reference_facts: str = ""
    record: Record = field(default_factory=dict)  # the input's row, without the steps
    origin: str = ""

    @property
    def prompt(self) -> str:
        return "\n\n".join(filter(None, (self.context, self.question, self.options)))

    @property
    def is_transcript(self) -> bool:
        return any(step.turns for step in self.steps)

    @property
    def content_hash(self) -> str:
        """A hash that is independent of the input's layout. Empty if there is no step text."""
        texts = [step.text for step in self.steps]
        turns = [turn.get("content") for step in self.steps for turn in step.turns]
        return digest(self.model, self.question, texts + turns)[:16] if any(texts) else ""


def digest(*parts: object) -> str:
    return sha256(json.dumps(parts).encode()).hexdigest()
