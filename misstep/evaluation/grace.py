"""GRACE: which steps are unfaithful, and in which way."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from misstep.corpus.tables import name_key
from misstep.corpus.traces import labels
from misstep.evaluation.bootstrap import Bootstrap, Draws
from misstep.evaluation.metrics import class_scores
from misstep.evaluation.pairing import Pair
from misstep.evaluation.results import Evaluation
from misstep.schema.arrays import Ints
from misstep.schema.errors import MisstepError
from misstep.schema.traces import Record

VERDICTS = ("faithful", "unfaithful")


@dataclass(frozen=True)
class _Step:
    pair: Pair
    gold: bool  # whether it is unfaithful
    predicted: bool | None
    gold_category: str | None
    predicted_category: str | None


def score_grace(pairs: Sequence[Pair], bootstrap: Bootstrap, answered_only: bool) -> Evaluation:
    steps = [step for pair in pairs for step in _steps(pair)]
    answered = [step for step in steps if step.predicted is not None]
    if not answered:
        raise MisstepError("No step has a `faithfulness` in both the predictions and the gold.")
    unanswered = len(steps) - len(answered)
    steps = answered if answered_only else steps
    # Only gold categories are classes. Any other prediction gets one extra code, and is a miss.
    names = {name_key(c): c for c in sorted({s.gold_category for s in steps if s.gold_category})}
    codes = {key: code for code, key in enumerate(names)}
    gold, predicted, gold_kind, predicted_kind = np.array(
        [
            (
                step.gold,
                bool(step.predicted),  # no verdict counts as faithful
                codes.get(name_key(step.gold_category or ""), len(codes)),
                codes.get(name_key(step.predicted_category or ""), len(codes)),
            )
            for step in steps
        ]
    ).T
    both = (gold & predicted).astype(bool) & (gold_kind < len(codes))

    def kinds(rows: Ints) -> Ints:
        rows = rows[both[rows]]
        return _confusion(gold_kind[rows], predicted_kind[rows], len(codes) + 1)

    def measure(samples: Iterable[Ints]) -> Draws:
        matrices = [(_confusion(gold[rows], predicted[rows], 2), kinds(rows)) for rows in samples]
        verdicts, categories = map(np.array, zip(*matrices, strict=True))
        precision, recall, f1 = (scores[:, 1] for scores in class_scores(verdicts))
        in_gold = categories.sum(axis=2) > 0
        with np.errstate(invalid="ignore"):
            macro = class_scores(categories)[2].sum(axis=1, where=in_gold) / in_gold.sum(axis=1)
        return {
            "step_f1": f1,
            "category_f1": macro,
            "step_precision": np.where(np.isnan(precision), f1, precision),  # 0 if none is flagged
            "step_recall": recall,
            "step_accuracy": verdicts.trace(axis1=1, axis2=2) / verdicts.sum(axis=(1, 2)),
        }

    traces, datasets = [s.pair.name for s in steps], [s.pair.dataset for s in steps]
    scores, each = bootstrap.by_dataset(measure, traces, datasets)
    families = np.array([step.pair.gold.family or "" for step in steps])
    tracks = {
        track: bootstrap.by_dataset(measure, traces, datasets, families == track)[0]
        for track in sorted(set(families.tolist()) - {""})
    }
    verdict_counts = _confusion(gold, predicted, 2)
    kind_counts = Counter(
        (names[name_key(s.gold_category or "")], names.get(name_key(c or ""), c))
        for s, is_scored in zip(steps, both, strict=True)
        for c in [s.predicted_category]
        if is_scored
    )
    tables = {
        "by_category": _by_category(list(names.values()), kinds(np.arange(len(steps)))),
        "step_confusion": [
            {"gold": VERDICTS[g], "predicted": VERDICTS[p], "steps": int(count)}
            for (g, p), count in np.ndenumerate(verdict_counts)
        ],
        "category_confusion": [
            {"gold": g, "predicted": p, "steps": count}
            for (g, p), count in sorted(kind_counts.items(), key=str)
        ],
    }
    notes = []
    if unanswered and not answered_only:
        notes.append(
            f"{unanswered:,} verdict(s) are missing or tied, and count as faithful, as in GRACE. "
            "--answered-only leaves them out."
        )
    if codes and (predicted_kind == len(codes)).all():
        notes.append("No predicted category has a gold category's id. See `critique --taxonomy`.")
    counts = {"traces": len(set(traces)), "steps": len(steps), "unanswered": unanswered}
    return Evaluation("grace", scores, counts, each, tables, notes=tuple(notes), tracks=tracks)


def _steps(pair: Pair) -> Iterator[_Step]:
    for step, guess in pair.steps():
        if (truth := labels.is_faithful(step.record)) is not None:
            said = labels.predicted_faithful(guess)
            yield _Step(
                pair,
                not truth,
                None if said is None else not said,
                None if truth else labels.category_of(step.record),
                labels.predicted_category(guess, pair.from_labels_file),
            )


def _confusion(gold: Ints, predicted: Ints, classes: int) -> Ints:
    return np.bincount(gold * classes + predicted, minlength=classes**2).reshape(classes, classes)


def _by_category(names: Sequence[str], confusion: Ints) -> list[Record]:
    precision, recall, f1 = (scores[0].tolist() for scores in class_scores(confusion[None]))
    return [
        {
            "category": name,
            "precision": 0.0 if math.isnan(precision[i]) else precision[i],
            "recall": recall[i],
            "f1": f1[i],
            "steps": int(confusion[i].sum()),
        }
        for i, name in enumerate(names)
        if confusion[i].any()
    ]
