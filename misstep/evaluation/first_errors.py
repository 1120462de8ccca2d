"""Where a prediction says that a trace first goes wrong."""

from misstep.corpus.traces import labels
from misstep.corpus.traces.cells import has_column
from misstep.evaluation.pairing import Pair

UNANSWERED = -2


def first_error(pair: Pair) -> int:
    record = pair.predicted.record
    names = labels.PREDICTED_VERDICT + labels.VERDICT + labels.PREDICTED_CATEGORY
    if has_column(record, labels.PREDICTED_FIRST_ERROR):
        number = labels.number_of(record, labels.PREDICTED_FIRST_ERROR)
        return UNANSWERED if number is None else labels.position_of(number, "prediction")
    guesses = [guess for _, guess in pair.steps()] or [s.record for s in pair.predicted.steps]
    if any(has_column(guess, names) for guess in guesses):
        for position, guess in enumerate(guesses):
            if not (faithful := labels.predicted_faithful(guess)):
                return UNANSWERED if faithful is None else position
        return labels.CLEAN
    if has_column(record, labels.FIRST_ERROR):
        return labels.marked_first_error(pair.predicted)
    return UNANSWERED
