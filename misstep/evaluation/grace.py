"""GRACE: which steps are unfaithful, and in which way."""

import math
from collections.abc import Sequence

import numpy as np

from misstep.corpus.tables import name_key
from misstep.corpus.trace_labels import PREDICTED_VERDICT, VERDICT, category_of, is_faithful
from misstep.evaluation.bootstrap import Bootstrap
from misstep.evaluation.metrics import binary_f1, macro_f1
from misstep.evaluation.pairing import Pair
from misstep.evaluation.results import Evaluation
from misstep.schema.arrays import Ints
from misstep.schema.errors import MisstepError


def score_grace(pairs: Sequence[Pair], bootstrap: Bootstrap, answered_only: bool) -> Evaluation:
    codes: dict[str, int] = {}

    def code(category: str | None) -> int:
        return codes.setdefault(name_key(category), len(codes)) if category else -1

    steps, traces, datasets, unanswered = [], [], [], 0
    for pair in pairs:
        name = pair.name
        for step, guess in pair.steps():
            if (truth := is_faithful(step.record)) is None:
                continue
            said = is_faithful(guess, PREDICTED_VERDICT + VERDICT)
            unanswered += said is None
            if said is None and answered_only:
                continue
            guessed = category_of(guess, pair.from_labels_file)
            # No verdict is a wrong one. It never passes for "faithful".
            flagged = truth if said is None else not said
            steps.append((not truth, flagged, code(category_of(step.record)), code(guessed)))
            traces.append(name)
            datasets.append(pair.dataset)
    if not steps or (unanswered == len(steps) and not answered_only):
        raise MisstepError("No step has a `faithfulness` in both the predictions and the gold.")
    table = np.array(steps)
    gold, predicted, gold_kind, predicted_kind = *table.T[:2].astype(bool), *table.T[2:]

    def measure(rows: Ints) -> dict[str, float]:
        categorised = rows[gold[rows] & (gold_kind[rows] >= 0)]
        both = categorised[predicted[categorised]]
        none_shared = 0.0 if len(categorised) else math.nan  # flagging nothing earns nothing
        return {
            "step_f1": binary_f1(gold[rows], predicted[rows]),
            "category_f1": (
                macro_f1(gold_kind[both], predicted_kind[both]) if len(both) else none_shared
            ),
        }

    scores, each = bootstrap.by_dataset(measure, traces, datasets)
    counts = {"traces": len(set(traces)), "steps": len(steps), "unanswered": unanswered}
    notes = []
    if (gold_kind >= 0).any() and not np.isin(predicted_kind, gold_kind[gold_kind >= 0]).any():
        notes.append("No predicted category has a gold category's id. See `critique --taxonomy`.")
    return Evaluation("grace", scores, counts, each, notes=tuple(notes))
