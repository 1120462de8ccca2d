"""The usual names of columns, and the usual spellings of their values."""

import re
import unicodedata

from misstep.corpus.tables import name_key


def _keys(names: str) -> tuple[str, ...]:
    return tuple(map(name_key, names.split()))


# The first group with a match decides. Two matches in that group are ambiguous.
EXPLANATION_NAMES = (
    _keys("explanation explanations critique critiques error_explanation error_description"),
    _keys("reason error_reason labeling_reason rationale justification feedback"),
    _keys("comment comments note notes"),
    _keys("reasoning"),  # last, as it may be the model's own
)

# For the other fields, earlier names win. A trace's column starts with "trace_" when its steps
# have one of the same name.
NAMES = {
    "step": _keys("step_text step faulty_step reasoning_step sentence_text text"),
    "id": _keys("id row_id uid uuid example_id sample_id item_id trace_id"),
    "model": _keys("trace_model model model_name target_model model_id generator"),
    "dataset": _keys("dataset dataset_name benchmark trace_dataset"),
    "family": _keys("family track error_family input_family trace_track"),
    "faithful": _keys("faithfulness faithful is_faithful"),
    "unfaithful": _keys("unfaithful is_unfaithful is_error has_error"),
    "verdict": _keys("verdict label_type label judgement judgment"),  # true could mean either
    # These judge the row, unless it is a step and they are about its trace's answer.
    "passed": _keys("passed pass is_pass is_passed passes success is_success correct"),
    "failed": _keys("failed fail is_failure incorrect is_incorrect is_wrong hallucinated"),
    "is_correct": _keys("is_correct"),
    "outcome": _keys("pass_fail result outcome status grade correctness score value"),  # in words
    "score": _keys("score reward grade"),  # if it holds only 0 and 1, then 1 passes
    "trace": _keys("trace_id"),
    "step_number": _keys("step_id step_number step_index step_idx step"),
    "answer_correct": _keys("trace_is_correct is_correct answer_correct"),
}
FROM_ZERO_NAMES = _keys("step_index step_idx")
# Columns of numbers under these names, or under one that ends so, may be graded scores.
SCORE_NAMES = _keys("score reward grade rating faithfulness correctness accuracy")


def word_key(text: str) -> str:
    """Normalise a value for lookup: "Unfaithful_Step" to "unfaithful step", "1.0" to "1"."""
    plain = re.sub(r"[.,]0*$", "", unicodedata.normalize("NFKC", text).lower()).rstrip(".")
    if marked := re.match(r"([✓✔✅✗✘❌])\W*(.*)", plain):
        plain = marked[2] or ("pass" if marked[1] in "✓✔✅" else "fail")
    return re.sub(r"(\w)(?!-\d+$)[\s_-]+", r"\1 ", plain).strip()


def family_key(text: str) -> str:
    return word_key(text).removeprefix("grace ").removesuffix(" track")


FAMILIES = {
    "inference": "inference",
    "logic": "inference",
    "grounding": "grounding",
    "evidence": "grounding",
}

TRUTHS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "wahr", "vrai", "verdadero"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "falsch", "faux", "falso"], False),
}


def _verdicts(passing: str, failing: str) -> dict[str, bool]:
    return dict.fromkeys(passing.split(", "), True) | dict.fromkeys(failing.split(", "), False)


# Words that are verdicts in any column.
PLAIN_VERDICTS = _verdicts(
    "faithful, faithful step, faithful cot, correct, pass, passed, passing, no error, no errors, "
    "no mistake",
    "unfaithful, unfaithful step, unfaithful cot, not faithful, incorrect, not correct, "
    "partially correct, fail, failed, failing",
)
# The others count only in a verdict column: elsewhere "success" could describe the grader's call.
VERDICTS = PLAIN_VERDICTS | _verdicts(
    "ok, okay, good, right, success, successful, valid, accurate, supported, grounded, factual, "
    "consistent, acceptable",
    "not ok, bad, wrong, failure, invalid, inaccurate, unsupported, not supported, ungrounded, "
    "hallucinated, inconsistent, unacceptable, partial",
)
# Inspect's grades: correct, partly correct, incorrect and no answer.
GRADES = {"c": 1.0, "p": 0.5, "i": 0.0, "n": 0.0}

# How people and spreadsheets write "nothing here". Matches a whole cell.
MISSING = (
    r"(?i)^[\W_]*(n\W{0,3}a|nan|none|null|nil|tbd|todo|unknown|not applicable|not available|empty"
    r"|blank|missing|undefined|no (comments?|explanation)( given| provided)?|无"
    r"|#(ref|value|name|num|div/0|error))?[\W_]*$"
)
NUMBER = r"[-+]?[$€£]?\d[\d.,' ]*%?"
TOTAL = r"((grand |sub-?)?totals?|sum|average|avg|mean|count|summe|gesamt|totale|合计|总计)"
FENCE = r"^(```+|~~~+)\w*[ \t]*$"  # around a table that was pasted from a chat
# What stands in for an explanation. A lone Latin letter says nothing, though a lone Chinese
# character may.
PLACEHOLDER = (
    rf"{MISSING}|^[\p{{M}}\p{{Cf}}\W]*$|{FENCE}|^[\W_]*(\p{{Latin}}|{NUMBER}|{TOTAL}(\W+{NUMBER})?"
    r"|skip(ped)?|pending|later|wip|test|xx+|ditto|idem|same|(see|as|same as) (above|below|before)"
    r"|duplicate|deleted|removed|redacted|object object)[\W_]*$"
)


def verdict_words(true_is_faithful: bool | None, *, as_grace: bool = True) -> dict[str, bool]:
    """Map each verdict word to whether it means faithful. In GRACE, `neutral` does."""
    truths = {} if true_is_faithful is None else TRUTHS
    return (
        VERDICTS
        | ({"neutral": True} if as_grace else {})
        | {word: truth == true_is_faithful for word, truth in truths.items()}
    )
