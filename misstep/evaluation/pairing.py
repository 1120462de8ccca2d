"""Which prediction belongs to which gold trace."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from misstep.corpus.trace_fields import text_of
from misstep.schema.errors import MisstepError
from misstep.schema.traces import Record, Step, Trace, digest

NOTHING = Trace(steps=())

# A key's first part must be there. Ids alone may repeat from model to model, or file to file.
Key = Callable[[Trace], tuple[str, ...]]
ID_KEYS: tuple[Key, ...] = (
    lambda t: (_id(t),),
    lambda t: (_id(t), t.model),
    lambda t: (_id(t), t.dataset),
    lambda t: (_id(t), t.model, t.dataset),
    lambda t: (_id(t), t.content_hash),
)


@dataclass(frozen=True)
class Pair:
    gold: Trace
    predicted: Trace  # NOTHING if there is no prediction
    dataset: str

    @property
    def name(self) -> str:
        """What a bootstrap resamples."""
        gold = self.gold
        return digest(gold.id, gold.model, gold.dataset, gold.content_hash)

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
        if len(gold) == len(predicted) and by_number.keys() != {step.number for step in gold}:
            # One side counts from 0.
            return list(zip(gold, (by_number[n] for n in sorted(by_number)), strict=True))
        return [(step, by_number.get(step.number, {})) for step in gold]


def pair_up(predicted: Sequence[Trace], gold: Sequence[Trace], notes: list[str]) -> list[Pair]:
    """By whichever of id and text pairs the most rows; by position only if nothing else can."""
    tries = [_match(predicted, gold, key, gold_may_repeat=False) for key in ID_KEYS]
    tries.append(_match(predicted, gold, lambda t: (t.content_hash,), gold_may_repeat=True))
    found = max(tries, key=lambda matches: sum(match is not NOTHING for match in matches))
    if all(match is NOTHING for match in found):
        found = _by_position(predicted, gold)
        notes.append("No id or text tells the rows apart, so they were paired by position.")
    if spare := len(predicted) - len({id(match) for match in found if match is not NOTHING}):
        notes.append(f"{spare:,} prediction(s) have no gold row, and were not scored.")
    if absent := sum(match is NOTHING for match in found):
        notes.append(f"{absent:,} gold row(s) have no prediction.")
    if reworded := sum(map(_reworded, found, gold)):
        notes.append(f"{reworded:,} prediction(s) have other steps than their gold row.")
    several_files = len({trace.origin for trace in gold}) > 1
    return [
        Pair(trace, match, trace.dataset or (Path(trace.origin).stem if several_files else "all"))
        for trace, match in zip(gold, found, strict=True)
    ]


def _id(trace: Trace) -> str:
    """ReTraceQA has only a `dataset_index`. pandas writes 7.0 for 7 once a column has a gap."""
    return re.sub(r"^(\d+)\.0$", r"\1", trace.id or text_of(trace.record, ("dataset_index",)))


def _reworded(predicted: Trace, gold: Trace) -> bool:
    """The same id on another trace, as when two models answered one question."""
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


def _by_position(predicted: Sequence[Trace], gold: Sequence[Trace]) -> list[Trace]:
    def differ(a: str, b: str) -> bool:
        return bool(a and b and a != b)

    if len(predicted) != len(gold) or any(
        differ(_id(p), _id(g)) or differ(p.content_hash, g.content_hash)
        for p, g in zip(predicted, gold, strict=True)
    ):
        raise MisstepError(
            f"Cannot pair {len(predicted):,} predictions with {len(gold):,} gold rows. "
            "Give both the same ids, with none repeated."
        )
    return list(predicted)
