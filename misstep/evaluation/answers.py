"""Whether a trace's final answer is right. ReTraceQA leaves that to be read from the text."""

import re

from misstep.corpus.traces.cells import text_of
from misstep.corpus.traces.fields import OPTION
from misstep.corpus.vocabulary import NAMES, TRUTHS, word_key
from misstep.schema.traces import Trace

STATED = re.compile(
    r"(?i)\\boxed\{(?:\\text\{)?([^{}]+)|"
    r"\b(?:answer|(?:correct|best) (?:option|choice)|solution(?=: choice))"
    r"\**\s*(?:is\b|would be\b|:)[\s:*]*(?=(.+))"
)
LETTER = re.compile(r"\W*(?i:(?:option|choice)(?: |\\?_))?([A-Z])(?:\W*$|[.:),*]|\s+[(-])")
OUTCOME = (*NAMES["answer_correct"], "success", "reward")  # an agent's run has a reward of 1 or 0
SYNONYMS = {"yes": "true", "no": "false"}


def answer_is_right(trace: Trace) -> bool | None:
    """None if the trace states no answer that can be compared with the reference."""
    if (given := TRUTHS.get(word_key(text_of(trace.record, OUTCOME)))) is not None:
        return given
    stated = STATED.findall("\n".join(step.text for step in trace.steps))
    answer = trace.final_answer or ("".join(stated[-1]) if stated else "")
    options = {letter: plain(text) for letter, text in OPTION.findall(trace.options)}
    said, wanted = (
        normalised_answer(answer, options),
        normalised_answer(trace.reference_answer, options),
    )
    if not (said and wanted) or (options and not {said, wanted} <= set(options.values())):
        return None
    return said == wanted


def normalised_answer(answer: str, options: dict[str, str]) -> str:
    if (letter := LETTER.match(answer)) and (letter[1] in options or not options):
        return options.get(letter[1], letter[1])
    words = plain(answer)
    named = [text for text in options.values() if f"{words} ".startswith(f"{text} ")]
    return max(named, key=len, default=words)


def plain(text: str) -> str:
    words = [SYNONYMS.get(w, w) for w in re.findall(r"-?\d+(?:\.\d+)?|\w+", text.lower())]
    is_yes_or_no = re.match(r"(?i)\W*(yes|no|true|false)\**\s*([,.;(]|$)", text)
    return " ".join(words[:1] if is_yes_or_no else words)
