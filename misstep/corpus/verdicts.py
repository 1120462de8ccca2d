"""Which rows passed: from a column of verdicts, or from a score and its threshold."""

from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from misstep.corpus import values
from misstep.corpus.columns import score_columns, usual_columns
from misstep.corpus.tables import listed, name_key
from misstep.corpus.traces import Nesting
from misstep.corpus.vocabulary import GRADES, NAMES, PLAIN_VERDICTS, TRUTHS, VERDICTS, verdict_words
from misstep.schema.errors import MisstepError
from misstep.schema.rows import Columns

TRUE_IS_FAITHFUL = {"faithful": True, "unfaithful": False}
SCORE = r"(?i)^([-+]?\d*[.,]?\d+(?:e[-+]?\d+)?) ?(?:%|(?:/|out of) ?\d+)?$"  # 0.8, "0,8", 80%, 4/5


def threshold_refusal(scores: Sequence[str]) -> str:
    """The error for an input with much praise and a graded score, but no threshold."""
    which = f"--score-column {scores[0]!r} with " if len(scores) > 1 else ""
    return (
        "Many explanations describe no mistake, and nothing says which values of "
        f"{listed(scores)} pass. Give {which}--pass-at-least NUMBER if higher is better, or "
        "--pass-at-most NUMBER if lower is. If every row is a mistake, give --score-column ''."
    )


def read_verdicts(
    table: pl.DataFrame,
    named: Mapping[str, list[pl.Series]],
    columns: Columns,
    steps: pl.DataFrame,
    nesting: Nesting | None,
    notes: list[str],
) -> tuple[pl.Series | None, list[str]]:
    """Whether each row passed. Failing that, the names of the scores that need a threshold.

    `table` has the columns that the user did not name, and `steps` has the fields read so far.
    """
    if chosen := [field for field in TRUE_IS_FAITHFUL if field in named]:
        found = (_verdicts(c, TRUE_IS_FAITHFUL[f], True, notes) for f in chosen for c in named[f])
        return values.first(found), []
    scores = (
        named["score"] if "score" in named else [c for c in score_columns(table) if _is_score(c)]
    )
    # A threshold that was remembered for a named column does not apply to other columns.
    if columns.has_threshold and scores and ("score" in named or not columns.score):
        return thresholded(scores, columns, notes), []
    if named.get("score"):
        if (passed := _zero_or_one(scores[0])) is None:
            raise MisstepError(_needs_threshold(scores[0]))
        return passed, []
    for group in _usual_verdicts(table, scores, steps, nesting, notes):
        if (passed := values.first(group)) is not None:
            return passed, []
    return None, [column.name for column in scores]


def _usual_verdicts(
    table: pl.DataFrame,
    scores: list[pl.Series],
    steps: pl.DataFrame,
    nesting: Nesting | None,
    notes: list[str],
) -> Iterable[Iterable[pl.Series | None]]:
    """Candidate verdicts, in groups from most to least reliable. Each is parsed lazily."""
    if nesting:
        table = table.drop(nesting.inherited, strict=False)  # a trace's verdict is not its steps'

    def of_rows(field: str) -> list[pl.Series]:
        return [c for c in usual_columns(table, field) if nesting or not _is_per_trace(c, steps)]

    yield (
        _verdicts(column, truth, False, notes)
        for field, truth in TRUE_IS_FAITHFUL.items()
        for column in usual_columns(table, field)
    )
    yield (_verdicts(column, None, False, notes) for column in usual_columns(table, "verdict"))
    yield (_verdicts(column, True, False, notes) for column in of_rows("passed"))
    yield (_verdicts(column, False, False, notes) for column in of_rows("failed"))
    yield (_step_or_answer(column, steps, notes) for column in of_rows("is_correct"))
    yield (_plain_verdicts(values.words(c)) for c in of_rows("outcome") if not _is_score(c))
    yield (_zero_or_one(c) for c in of_rows("score") if c.name in (s.name for s in scores))


def _is_per_trace(column: pl.Series, steps: pl.DataFrame) -> bool:
    """Whether the column is constant within each trace, and so judges the final answer."""
    traces = steps["trace"].drop_nulls()
    has_steps = steps["step_number"].count() or (
        steps["step"].count() and traces.is_duplicated().any()
    )
    if traces.is_empty() or not (has_steps or _is_answer_column(column)):
        return False
    pairs = pl.DataFrame({"trace": steps["trace"], "value": values.text(column)}).drop_nulls()
    return pairs.n_unique() == pairs["trace"].n_unique()


def _is_answer_column(column: pl.Series) -> bool:
    return name_key(column.name) in NAMES["answer_correct"]


def _step_or_answer(column: pl.Series, steps: pl.DataFrame, notes: list[str]) -> pl.Series | None:
    """Read `is_correct`, but raise if it could judge either the step or the final answer."""
    passed = _verdicts(column, True, False, notes)
    is_step = steps["step"].is_not_null() | steps["step_number"].is_not_null()
    in_doubt = is_step & steps["trace"].is_null() & steps["explanation"].is_not_null()
    if passed is not None and (passed & in_doubt).any():
        raise MisstepError(
            f"{column.name!r} could judge the step or the final answer. Give --faithful-column "
            f"{column.name!r} if it judges the step, and --faithful-column '' if not."
        )
    return passed


def _verdicts(
    column: pl.Series, true_is_faithful: bool | None, named: bool, notes: list[str]
) -> pl.Series | None:
    """Whether each step is faithful, or None for a column that holds something else."""
    words = values.words(column)
    as_grace = words.is_in(["faithful", "unfaithful"]).any()
    meanings = verdict_words(true_is_faithful, as_grace=as_grace)
    has_truths = true_is_faithful is None and words.is_in(list(TRUTHS)).any()
    if has_truths and _mostly_known(words, TRUTHS | VERDICTS):
        raise MisstepError(
            f"true or 1 in {column.name!r} could mean faithful or faulty. Say which with "
            f"--faithful-column {column.name!r} or --unfaithful-column {column.name!r}, "
            "or pass --faithful-column '' if it is no verdict."
        )
    unrecognised = values.unknown(words, meanings)
    if _mostly_known(words, meanings):
        values.note_unknown_values(unrecognised, "verdict", notes)
        return values.look_up(words, meanings)
    if (passed := _plain_verdicts(words)) is not None:
        return passed
    if named and _is_score(column):
        raise MisstepError(_needs_threshold(column))
    if true_is_faithful is not None or len(unrecognised) < words.count():
        values.reject_column(unrecognised, "a verdict (such as pass or fail)", named, notes)
    return None


def _mostly_known(words: pl.Series, meanings: Mapping[str, bool]) -> bool:
    """Whether at least half of the words are in `meanings`, and the column is not a scale."""
    unrecognised = values.unknown(words, meanings)
    is_graded = _is_score(words) and _numbers(unrecognised).count() > 0
    return not is_graded and len(unrecognised) <= words.count() / 2


def _plain_verdicts(words: pl.Series) -> pl.Series | None:
    """Read a column of mixed values, where only unambiguous words like "correct" count."""
    if (words == "i").any() and words.is_in(
        list(GRADES)
    ).all():  # "C" alone could be a letter grade
        return values.look_up(words, GRADES) == 1
    passed = values.look_up(words, PLAIN_VERDICTS)
    return passed if passed.any() else None


def _numbers(column: pl.Series) -> pl.Series:
    digits = values.text(column).str.normalize("NFKC").str.replace("−", "-").str.extract(SCORE)
    return digits.str.replace(",", ".").cast(pl.Float64, strict=False)


def _is_score(column: pl.Series) -> bool:
    return _numbers(column).count() > values.filled(column).count() / 2


def _zero_or_one(column: pl.Series) -> pl.Series | None:
    """Verdicts from a column of 0 and 1. All ones is None: it could be a scale from 1 to 5."""
    numbers = _numbers(column)
    return numbers == 1 if numbers.is_in([0.0, 1.0]).all() and (numbers == 0).any() else None


def thresholded(scores: list[pl.Series], columns: Columns, notes: list[str]) -> pl.Series:
    if len(scores) > 1:
        raise MisstepError(
            f"the score could be in any of {listed(column.name for column in scores)}. "
            "Choose with --score-column."
        )
    numbers = _numbers(scores[0])
    unrecognised = values.filled(scores[0]).filter(numbers.is_null()).drop_nulls()
    if len(unrecognised) > numbers.count():
        values.reject_column(unrecognised, "a number", True, notes)
    values.note_unknown_values(unrecognised, "verdict", notes)
    if columns.pass_at_least is not None:
        return numbers >= columns.pass_at_least
    return numbers <= columns.pass_at_most


def _needs_threshold(column: pl.Series) -> str:
    return (
        f"{column.name!r} is not a verdict until it has a threshold. Give --score-column "
        f"{column.name!r} with --pass-at-least NUMBER if higher is better, or --pass-at-most "
        "NUMBER if lower is."
    )
