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
    "trace": _keys("trace_id"),
    "step_number": _keys("step_id step_number step_index step_idx step"),
    "answer_correct": _keys("trace_is_correct is_correct answer_correct"),
}


def word_key(text: str) -> str:
    """A value as the tables below spell it: "Unfaithful_Step" and "1.0" lose their dress."""
    plain = re.sub(r"[.,]0*$", "", unicodedata.normalize("NFKC", text).lower()).rstrip(".")
    return re.sub(r"(\w)[\s_-]+", r"\1 ", plain).strip()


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

# Verdicts that say for themselves whether the step is faithful.
VERDICTS = {
    **dict.fromkeys(["faithful", "faithful step", "faithful cot", "correct"], True),
    **dict.fromkeys(["unfaithful", "unfaithful step", "unfaithful cot", "incorrect"], False),
    "not faithful": False,
}

# How people and spreadsheets write "nothing here". Matches a whole cell.
MISSING = (
    r"(?i)^[\W_]*(n\W{0,3}a|nan|none|null|nil|tbd|todo|unknown|not applicable|not available|empty"
    r"|blank|missing|undefined|no (comments?|explanation)( given| provided)?|无"
    r"|#(ref|value|name|num|div/0|error))?[\W_]*$"
)
# A lone Latin letter says nothing, though a lone Chinese character may.
PLACEHOLDER = rf"{MISSING}|^[\W_]*\p{{Latin}}[\W_]*$|^[\p{{M}}\p{{Cf}}\W]*$"
