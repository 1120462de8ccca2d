"""Which prediction belongs to which gold trace."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from misstep.corpus.traces.cells import text_of
from misstep.corpus.vocabulary import EXPLANATION_NAMES
from misstep.schema.errors import MisstepError
from misstep.schema.traces import Record, Step, Trace, digest

NOTHING = Trace(steps=())
EXPLANATION = tuple(name for names in EXPLANATION_NAMES for name in names)

# Keys to pair on, most specific first, as ids may repeat across models and files.
Key = Callable[[Trace], tuple[str, ...]]
ID_KEYS: tuple[Key, ...] = (
    lambda t: (_id(t), t.model, t.dataset),
    lambda t: (_id(t), t.model),
    lambda t: (_id(t), t.content_hash),
    lambda t: (_id(t), t.dataset),
    lambda t: (_id(t),),
)


@dataclass(frozen=True)
class Pair:
    gold: Trace
    predicted: Trace  # NOTHING if there is no prediction
    dataset: str

    @cached_property
    def name(self) -> str:
        """The trace's identity, by which the bootstrap groups rows."""
        gold = self.gold
        return digest(gold.id, gold.sample, gold.model, gold.dataset, gold.content_hash)

    @property
    def from_labels_file(self) -> bool:
        """Whether the prediction is a row that `discover` or `label` wrote."""
        return "taxonomy_version" in self.predicted.record

    def steps(self) -> list[tuple[Step, Record]]:
        """Each gold step, and what was predicted for it."""
        gold, predicted = self.gold.steps, self.predicted.steps
        by_number = {step.number: step.record for step in predicted}
        if len(by_number) < len(predicted):
            raise MisstepError(f"Trace {self.gold.id!r} has two predictions for one step.")
        numbers = {step.number for step in gold}
        shift = 0  # for when one side counts from 0
        if 0 in by_number and 0 not in numbers:
            shift = -1
        elif 0 in numbers and by_number.keys() == {number + 1 for number in numbers}:
            shift = 1
        return [(step, by_number.get(step.number + shift, {})) for step in gold]


def pair_up(predicted: Sequence[Trace], gold: Sequence[Trace], notes: list[str]) -> list[Pair]:
    """Pair by whichever key or text matches the most rows, and never by position alone."""
    keys = list(ID_KEYS)
    if any(t.sample for t in predicted) and any(t.sample for t in gold):
        keys = [partial(_with_sample, key) for key in keys]
    if {t.model for t in predicted} & {t.model for t in gold} - {""}:
        keys = keys[:3]  # the predictions name the traces' models, and not their own judge
    tries = [_match(predicted, gold, key, gold_may_repeat=False) for key in keys]
    tries.append(_match(predicted, gold, lambda t: (_text(t),), gold_may_repeat=True))
    found = max(tries, key=lambda matches: sum(match is not NOTHING for match in matches))
    if all(match is NOTHING for match in found):
        # With repeated texts, position is safe only if the texts agree row for row.
        if not all(map(_text, gold)) or list(map(_text, predicted)) != list(map(_text, gold)):
            raise MisstepError(
                f"Cannot pair {len(predicted):,} predictions with {len(gold):,} gold rows. "
                "Give both the same ids, with none repeated."
            )
        found = list(predicted)
    if reworded := sum(map(_reworded, found, gold)):
        notes.append(f"{reworded:,} prediction(s) have other steps than their gold row.")
    return paired(found, len(predicted), gold, notes)


def paired(
    found: Sequence[Trace], predictions: int, gold: Sequence[Trace], notes: list[str]
) -> list[Pair]:
    if spare := predictions - len({id(match) for match in found if match is not NOTHING}):
        notes.append(f"{spare:,} prediction(s) have no gold row, and were not scored.")
    if absent := sum(match is NOTHING for match in found):
        notes.append(f"{absent:,} gold row(s) have no prediction.")
    several_files = len({trace.origin for trace in gold}) > 1
    return [
        Pair(trace, match, trace.dataset or (Path(trace.origin).stem if several_files else "all"))
        for trace, match in zip(gold, found, strict=True)
    ]


def plain_id(text: str) -> str:
    """pandas writes 7.0 for 7 once a column has a gap."""
    return re.sub(r"^(\d+)\.0$", r"\1", text)


def _id(trace: Trace) -> str:
    """ReTraceQA has only a `dataset_index`."""
    return plain_id(trace.id or text_of(trace.record, ("dataset_index",)))


def _with_sample(key: Key, trace: Trace) -> tuple[str, ...]:
    return *key(trace), plain_id(trace.sample) or "0"


def _text(trace: Trace) -> str:
    return trace.content_hash or text_of(trace.record, EXPLANATION)


def _reworded(predicted: Trace, gold: Trace) -> bool:
    """Whether the predicted steps differ from the gold's, as when two models share an id."""
    ours, theirs = ({step.text for step in t.steps if step.text} for t in (predicted, gold))
    return bool(theirs) and not ours <= theirs


def _match(
    predicted: Sequence[Trace], gold: Sequence[Trace], key: Key, *, gold_may_repeat: bool
) -> list[Trace]:
    keyed = [(k, trace) for trace in predicted if (k := key(trace))[0]]
    wanted = list(map(key, gold)) if keyed else []
    repeats = any(count > 1 for k, count in Counter(wanted).items() if k[0])
    if len(by_key := dict(keyed)) < len(keyed) or (repeats and not gold_may_repeat):
        return []
    return [by_key.get(k, NOTHING) for k in wanted]
