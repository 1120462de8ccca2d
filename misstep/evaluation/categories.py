"""misstep's categories against someone else's labels: a user's own, or the judges'."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from misstep.corpus.tables import name_key
from misstep.corpus.traces.cells import Names, has_column, text_of
from misstep.corpus.traces.labels import predicted_category
from misstep.evaluation.agreement import agreement, coded_agreement, is_scored, numbered
from misstep.evaluation.bootstrap import Bootstrap, per_sample
from misstep.evaluation.pairing import NOTHING, Pair
from misstep.evaluation.results import Evaluation
from misstep.schema.arrays import Ints
from misstep.schema.errors import MisstepError
from misstep.schema.traces import Record

GOLD_LABEL = ("gold_category", "error_category", "error_class", "label", "category")
MOST_RESAMPLES = 200  # AMI is slow to compute


@dataclass(frozen=True)
class Comparison:
    """One row's category beside its gold label."""

    id: str
    step_id: int | None
    category: str | None
    gold: str
    step: str
    explanation: str
    trace: str

    @property
    def agrees(self) -> bool:
        return name_key(self.category or "") == name_key(self.gold)


def compare(pairs: Sequence[Pair], gold_column: str | None) -> list[Comparison]:
    names = (gold_column,) if gold_column else GOLD_LABEL
    for name in names:
        rows = [row for pair in pairs for row in _compare(pair, (name,)) if is_scored(row.gold)]
        if rows:
            return rows
    raise MisstepError(f"No gold row has a {names[0]!r}. Name the labels with --gold-column.")


def score_categories(rows: Sequence[Comparison], bootstrap: Bootstrap) -> Evaluation:
    if not any(row.category for row in rows):
        raise MisstepError("No prediction for a gold row has a `category`.")
    categories, labels = [row.category for row in rows], [row.gold for row in rows]
    found, given = numbered(categories), numbered(labels)
    agrees = np.array([row.agrees for row in rows])

    def measure(chosen: Ints) -> dict[str, float]:
        same = {"same_label": float(agrees[chosen].mean())} if agrees.any() else {}
        return coded_agreement(found[chosen], given[chosen]) | same

    bootstrap = replace(bootstrap, resamples=min(bootstrap.resamples, MOST_RESAMPLES))
    whole = agreement(categories, labels)
    confusion = [
        {"category": category, "gold": gold, "rows": count}
        for category, counts in whole.confusion.items()
        for gold, count in counts.items()
    ]
    return Evaluation(
        "labels",
        bootstrap.scores(
            per_sample(measure), [row.trace for row in rows], recentre=("ami", "purity")
        ),
        {"rows": len(rows), "unassigned": sum(row.category is None for row in rows)},
        tables={"confusion": confusion},
    )


def _compare(pair: Pair, names: Names) -> Iterator[Comparison]:
    gold, predicted = pair.gold, pair.predicted
    if predicted is NOTHING:
        return
    is_labels_file = pair.from_labels_file
    units: Sequence[tuple[int | None, str, Record, Record]]
    if any(has_column(step.record, (*names, "explanation")) for step in gold.steps):
        units = [(s.number, s.text, s.record, guess) for s, guess in pair.steps()]
    else:  # a label for the whole row goes with its first step that has a category
        guesses = (
            s.record for s in predicted.steps if predicted_category(s.record, is_labels_file)
        )
        units = [(None, text_of(gold.record, ("step",)), {}, next(guesses, {}))]
    for number, text, own, guess in units:
        own, guess = gold.record | own, predicted.record | guess
        if label := text_of(own, names):
            category = predicted_category(guess, is_labels_file)
            explanation = text_of(guess, ("explanation",))
            # Rows with neither id nor steps are told apart by their text.
            trace = pair.name if gold.id or gold.steps else str(own)
            yield Comparison(gold.id, number, category, label, text, explanation, trace)
