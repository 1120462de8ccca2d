"""Judges' verdicts as a reward for reinforcement learning."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

from misstep.corpus.tables import listed
from misstep.corpus.traces.cells import text_of
from misstep.corpus.traces.fields import trace_of
from misstep.corpus.traces.splitting import split_steps
from misstep.judges.answers import Answers
from misstep.judges.calls import Judges, Limits, connected, make_calls, panel_of
from misstep.judges.panel import Panel
from misstep.judges.summary import summarise
from misstep.judges.votes import Judged
from misstep.schema.errors import MisstepError
from misstep.schema.paths import PathLike
from misstep.schema.traces import Record, Trace
from misstep.store.rubrics import read_rubric

log = logging.getLogger(__name__)


def faithfulness_reward(
    llm: Judges,
    *,
    taxonomy: PathLike | Sequence[PathLike] | None = None,
    weights: Mapping[str, float] | None = None,
    reference: bool = False,
    concurrency: int = 4,
) -> Callable[..., list[float | None]]:
    """A reward function for TRL's GRPO trainer: a completion's share of faithful steps.

    An unfaithful step costs its category's weight, or 1. Tied steps are left out. A completion
    with no verdict gets None, which the trainer skips, and an empty one gets 0.
    """
    llms, rubric, limits = connected(panel_of(llm)), read_rubric(taxonomy), Limits(concurrency)
    costs = dict(weights or {})
    if unknown := costs.keys() - {choice.id for choice in rubric}:
        raise MisstepError(f"`weights` names {listed(sorted(unknown))}, which `taxonomy` lacks.")
    if not all(0 <= cost < math.inf for cost in costs.values()):
        raise MisstepError("Each of `weights` must be 0 or more.")

    def reward_of(judged: Judged) -> float | None:
        if not (votes := [vote for vote in judged.votes if vote.verdict]):
            return None if judged.trace.steps else 0.0
        lost = sum(costs.get(v.category or "", 1) for v in votes if v.verdict == "unfaithful")
        return 1 - lost / len(votes)

    def faithfulness(
        prompts: Sequence[Any], completions: Sequence[Any], **columns: Any
    ) -> list[float | None]:
        # The trainer passes its own state among the dataset's columns.
        table = {k: v for k, v in columns.items() if isinstance(v, list) and len(v) == len(prompts)}
        traces = [
            _trace(prompt, completion, {name: values[i] for name, values in table.items()})
            for i, (prompt, completion) in enumerate(zip(prompts, completions, strict=True))
        ]
        with closing(Answers()) as answers:
            panel = Panel(traces, list(llms), answers, limits, rubric, reference)
            make_calls(panel.calls, llms, answers, limits)
            judged = panel.judged()
        if gaps := summarise(judged).gaps:
            log.warning("%d judge answer(s) are missing: %s", len(gaps), gaps[0].error)
        return list(map(reward_of, judged))

    return faithfulness


def _trace(prompt: Any, completion: Any, row: Record) -> Trace:
    """The dataset's row predates the completion, so any answer in it is the reference."""
    if isinstance(completion, str):
        steps = split_steps(completion)
    elif len(completion) > 1 or completion[0].get("tool_calls"):
        steps = completion  # an agent's turns
    else:
        steps = split_steps(completion[0].get("content") or "")
    trace = trace_of(row | {"prompt": prompt, "completion": steps}, "completion")
    reference = trace.reference_answer or text_of(row, ("final_answer", "solution"))
    return replace(trace, final_answer="", reference_answer=reference)
