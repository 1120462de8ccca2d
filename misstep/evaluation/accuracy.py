"""Each model's accuracy by its answers alone, and when a faulty step also makes an answer wrong."""

from collections.abc import Callable, Sequence

import numpy as np

from misstep.corpus.traces.labels import CLEAN
from misstep.evaluation.answers import answer_is_right
from misstep.evaluation.bootstrap import Bootstrap, per_sample
from misstep.evaluation.first_errors import UNANSWERED, first_error
from misstep.evaluation.metrics import share
from misstep.evaluation.pairing import Pair
from misstep.evaluation.results import Evaluation
from misstep.schema.arrays import Bools, Ints
from misstep.schema.errors import MisstepError
from misstep.schema.traces import Record


def accuracies(right: Bools, first_errors: Ints) -> dict[str, float]:
    clean = first_errors == CLEAN
    return {
        "answer_accuracy": share(right),
        "reasoning_aware_accuracy": share(right & clean),
        "process_error_rate": share(right & ~clean),
    }


def by_model(pairs: Sequence[Pair], measure: Callable[[Ints], dict[str, float]]) -> list[Record]:
    """Each score is a mean over the model's datasets."""
    table = []
    for model in sorted({pair.gold.model for pair in pairs}):
        own = [i for i, pair in enumerate(pairs) if pair.gold.model == model]
        among = np.isin(np.arange(len(pairs)), own)
        names, datasets = [p.name for p in pairs], [p.dataset for p in pairs]
        scores, _ = Bootstrap(0, 0).by_dataset(per_sample(measure), names, datasets, among)
        values = {name: score.value for name, score in scores.items()}
        table.append({"model": model or None, "traces": len(own)} | values)
    return table


def score_accuracy(pairs: Sequence[Pair], bootstrap: Bootstrap) -> Evaluation:
    """From a judge's verdicts, with no gold. Both accuracies are of the same traces."""
    answers = [answer_is_right(pair.gold) for pair in pairs]
    firsts = np.array(list(map(first_error, pairs)))
    kept = np.flatnonzero([a is not None for a in answers] & (firsts != UNANSWERED)).tolist()
    if not kept:
        raise MisstepError(
            "Give --gold, or a --gold-column that the predictions hold. Without one, traces need "
            "step verdicts, and `is_correct` or an answer to compare with a reference."
        )
    counts = {
        "traces": len(kept),
        "unanswered": int((firsts == UNANSWERED).sum()),
        "final_answer_unknown": answers.count(None),
    }
    pairs, right, firsts = [pairs[i] for i in kept], np.array(answers, bool)[kept], firsts[kept]

    def measure(rows: Ints) -> dict[str, float]:
        return accuracies(right[rows], firsts[rows])

    scores, each = bootstrap.by_dataset(
        per_sample(measure), [pair.name for pair in pairs], [pair.dataset for pair in pairs]
    )
    return Evaluation("accuracy", scores, counts, each, {"by_model": by_model(pairs, measure)})
