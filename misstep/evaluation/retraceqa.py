"""ReTraceQA: where a trace first goes wrong, and what that does to its model's accuracy."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

import numpy as np

from misstep.corpus.traces import labels
from misstep.corpus.traces.cells import Names, decoded, text_of, value_of
from misstep.corpus.traces.labels import CLEAN
from misstep.evaluation import thresholds
from misstep.evaluation.accuracy import accuracies, by_model
from misstep.evaluation.answers import answer_is_right
from misstep.evaluation.bootstrap import Bootstrap, per_sample
from misstep.evaluation.first_errors import UNANSWERED, first_error
from misstep.evaluation.metrics import share
from misstep.evaluation.pairing import Pair
from misstep.evaluation.results import Evaluation
from misstep.schema.arrays import Ints
from misstep.schema.errors import MisstepError

VALIDATION = ("validation", "valid", "val", "dev")


def score_retraceqa(
    pairs: Sequence[Pair],
    bootstrap: Bootstrap,
    answered_only: bool,
    score_column: str | None,
    threshold: float | Literal["best"] | None,
) -> Evaluation:
    from scipy.stats import hmean

    notes: list[str] = []
    names = (score_column,) if score_column else labels.STEP_SCORES + labels.SCORE
    step_scores = [_step_scores(pair, names) for pair in pairs]
    cut = None
    if any(step_scores):
        cut, found = _thresholded(pairs, step_scores, threshold, notes)
    else:
        found = [(pair, UNANSWERED if score_column else first_error(pair)) for pair in pairs]
    if (unanswered := sum(first == UNANSWERED for _, first in found)) == len(found):
        raise MisstepError(
            "The predictions give no step verdicts, no `prediction` and no `step_scores`."
        )
    if unanswered and not answered_only:
        notes.append(
            f"{unanswered:,} tie(s) or missing answer(s) count as wrong. "
            "--answered-only leaves them out."
        )
    found = [(pair, first) for pair, first in found if first != UNANSWERED or not answered_only]
    pairs, predicted = [pair for pair, _ in found], np.array([first for _, first in found])
    gold = np.array([labels.marked_first_error(pair.gold) for pair in pairs])
    answers = [answer_is_right(pair.gold) for pair in pairs]
    known, right = np.array([a is not None for a in answers]), np.array(answers, bool)

    def of_answers(rows: Ints) -> dict[str, float]:
        rows = rows[known[rows]]
        judged = rows[predicted[rows] != UNANSWERED]
        _, *guessed = accuracies(right[judged], predicted[judged]).items()
        return accuracies(right[rows], gold[rows]) | {f"predicted_{k}": v for k, v in guessed}

    def measure(rows: Ints) -> dict[str, float]:
        hit, clean = gold[rows] == predicted[rows], gold[rows] == CLEAN
        own = {"clean_accuracy": share(hit[clean]), "faulty_accuracy": share(hit[~clean])}
        return own | {"f1": float(hmean(list(own.values())))} | of_answers(rows)

    scores, each = bootstrap.by_dataset(
        per_sample(measure), [pair.name for pair in pairs], [pair.dataset for pair in pairs]
    )
    counts = {
        "traces": len(pairs),
        "faulty": int((gold != CLEAN).sum()),
        "unanswered": unanswered,
        "final_answer_unknown": answers.count(None),
    }
    tables = {
        "first_error_positions": _positions(gold, predicted),
        "by_model": by_model(pairs, of_answers) if known.any() else [],
    }
    return Evaluation("retraceqa", scores, counts, each, tables, cut, tuple(notes))


def _thresholded(
    pairs: Sequence[Pair],
    step_scores: Sequence[list[float]],
    threshold: float | Literal["best"] | None,
    notes: list[str],
) -> tuple[float, list[tuple[Pair, int]]]:
    """The threshold, and each scored trace's predicted first error.

    A tuned threshold is never applied to a trace that it was tuned on.
    """
    scored = {
        i: (scores, labels.marked_first_error(pairs[i].gold))
        for i, scores in enumerate(step_scores)
        if scores
    }
    if threshold is None and all(map(thresholds.are_probabilities, step_scores)):
        threshold = thresholds.MIDPOINT
    left = range(len(pairs))
    held = {i for i in left if text_of(pairs[i].gold.record, ("split",)).lower() in VALIDATION}
    if threshold is not None and threshold != "best":
        cuts, held = dict.fromkeys(scored, threshold), set()
    elif held & scored.keys() and scored.keys() - held:
        threshold = thresholds.best_threshold([scored[i] for i in scored if i in held])
        cuts = dict.fromkeys(scored, threshold)
        notes.append(
            f"The threshold was tuned on {len(held):,} validation traces, not scored here."
        )
    else:
        questions = [pairs[i].gold.question or pairs[i].name for i in scored]
        each = thresholds.held_out_thresholds(list(scored.values()), questions)
        cuts, held = dict(zip(scored, each, strict=True)), set()
        threshold = thresholds.best_threshold(list(scored.values()))
        notes.append(
            "Each trace was scored at a threshold tuned on other questions. The one shown was "
            "tuned on all of them, for use on new traces."
        )
    return threshold, [
        (pairs[i], thresholds.first_below(step_scores[i], cuts[i]) if i in cuts else UNANSWERED)
        for i in left
        if i not in held
    ]


def _step_scores(pair: Pair, names: Names) -> list[float]:
    """Empty unless every step has a score."""
    if isinstance(listed := decoded(value_of(pair.predicted.record, names)), list):
        scores = [labels.as_number(score, names[0]) for score in listed]
        if scores and pair.gold.steps and len(scores) != len(pair.gold.steps):
            raise MisstepError(
                f"A trace with {len(pair.gold.steps)} steps has {len(scores)} step scores "
                f"({pair.gold.id or pair.gold.question[:60]!r})."
            )
    else:
        scores = [labels.number_of(guess, names) for _, guess in pair.steps()]
    return [] if None in scores else [score for score in scores if score is not None]


def _positions(gold: Ints, predicted: Ints) -> list[dict[str, int]]:
    """How many traces first go wrong at each step, counted from 1."""
    marked, found = Counter(gold.tolist()), Counter(predicted.tolist())
    both = Counter(gold[gold == predicted].tolist())
    return [
        {"step": i + 1, "gold": marked[i], "predicted": found[i], "both": both[i]}
        for i in sorted(marked | found)
        if i >= 0
    ]
